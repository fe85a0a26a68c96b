"""PyPTO Pro's other path to `pl.pipeline`."""

from tilelab.language.pipeline import PipelineConfig, stage

__all__ = ["PipelineConfig", "stage"]
