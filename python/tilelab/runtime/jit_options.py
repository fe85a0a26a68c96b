"""What `jit` was told."""

from __future__ import annotations

import dataclasses

from tilelab.errors import InvalidArgument, InvalidType, InvalidVal, NotSupported
from tilelab.language.pipeline import PipelineConfig


@dataclasses.dataclass(frozen=True)
class JitOptions:
    """The options of `jit` that mean something on a CPU."""

    arch: str | None = None
    auto_mutex: bool = True
    name: str | None = None
    mode: str | None = None
    max_threads: int | None = None
    pipeline: object = None
    tiling_key: object = None
    datatype: object = None

    def over(self, inner: JitOptions) -> JitOptions:
        """`inner`, with the options that are not at their default here."""
        defaults = vars(JitOptions())
        given = {name: value for name, value in vars(self).items() if value is not defaults[name]}
        return dataclasses.replace(inner, **given)

    def check(self) -> None:
        """Refuse what is wrong or not built. The engine judges the value of `arch`."""
        for option in ("arch", "name"):
            if not isinstance(value := getattr(self, option), str | None):
                raise InvalidType(f"pl.jit({option}=...) must be a string, not {value!r}")
        if self.mode in ("simt", "aicpu_kernel"):
            raise NotSupported(f"pl.jit(mode={self.mode!r}) is not supported")
        if self.mode not in (None, "simd"):
            raise InvalidVal(
                f"pl.jit has no mode {self.mode!r}", hint='use "simd", "simt" or "aicpu_kernel"'
            )
        if self.max_threads is not None:
            raise InvalidArgument('pl.jit(max_threads=...) belongs to mode="simt" only')
        if not isinstance(self.pipeline, PipelineConfig | None):
            raise InvalidType(
                f"pl.jit(pipeline=...) must be a pl.pipeline.PipelineConfig, not {self.pipeline!r}"
            )
