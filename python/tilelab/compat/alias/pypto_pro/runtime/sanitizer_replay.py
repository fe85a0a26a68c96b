"""The error of the device's sanitizer. Here, findings raise it under `check="error"`."""

from tilelab.errors import FindingError as SanitizerReplayError

__all__ = ["SanitizerReplayError"]
