"""Runs PyPTO Pro kernels, written for the Ascend 950, on an ordinary CPU.

PYTEST_DONT_REWRITE: pytest would warn when this package, a plugin's, is imported before it starts.
"""

from typing import TYPE_CHECKING

from tilelab import _engine
from tilelab.errors import Assumption, Finding, FindingError, FindingWarning, Place, PyptoProError
from tilelab.runtime.findings import check
from tilelab.runtime.report import Report, load_findings
from tilelab.runtime.settings import Settings, available_isas, options, settings

if TYPE_CHECKING:
    from tilelab.inspector.recording import Record, record
else:

    def __getattr__(name: str) -> object:
        """The inspector needs NumPy, which the command would otherwise wait for."""
        if name not in ("Record", "record"):
            raise AttributeError(f"module 'tilelab' has no attribute {name!r}")
        from tilelab.inspector import recording

        return getattr(recording, name)


__version__ = _engine.version()
FINDING_CODES = _engine.finding_codes()

__all__ = [
    "FINDING_CODES",
    "Assumption",
    "Finding",
    "FindingError",
    "FindingWarning",
    "Place",
    "PyptoProError",
    "Record",
    "Report",
    "Settings",
    "available_isas",
    "check",
    "load_findings",
    "options",
    "record",
    "settings",
]
