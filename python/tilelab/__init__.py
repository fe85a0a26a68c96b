"""Runs PyPTO Pro kernels, written for the Ascend 950, on an ordinary CPU."""

from tilelab import _engine
from tilelab.errors import Finding, FindingError, FindingWarning, Place, PyptoProError
from tilelab.runtime.settings import Settings, available_isas, options, settings

__version__ = _engine.version()

__all__ = [
    "Finding",
    "FindingError",
    "FindingWarning",
    "Place",
    "PyptoProError",
    "Settings",
    "available_isas",
    "options",
    "settings",
]
