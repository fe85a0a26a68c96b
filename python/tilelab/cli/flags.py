"""The settings as flags, for the command and the pytest plugin alike."""

from __future__ import annotations

import os
from collections.abc import Callable

import tilelab
from tilelab import _engine

_SETTINGS = {
    "check": ("warn|error|off", "what to do about findings"),
    "threads": ("N", "how many threads share the blocks of a launch"),
    "isa": ("baseline|avx2|avx512", "the instruction set"),
    "api": ("2026-12|2026-08", "the PyPTO release whose defaults apply"),
    "device": ("CHIP", f"the chip: {', '.join(name for name, *_ in _engine.chips())}"),
    "ignore": ("CODE,...", "findings to drop"),
}


def declare(add_argument: Callable[..., object], prefix: str = "") -> None:
    for name, (values, meaning) in _SETTINGS.items():
        add_argument(
            f"--{prefix}{name}",
            dest=f"tilelab_{name}",
            metavar=values,
            action="append" if name == "ignore" else "store",
            help=f"{meaning} (sets TILELAB_{name.upper()})",
        )


def given(parsed: object) -> dict[str, str]:
    values = {name: getattr(parsed, f"tilelab_{name}", None) for name in _SETTINGS}
    if values["ignore"]:
        values["ignore"] = ",".join(values["ignore"])
    return {name: value for name, value in values.items() if value is not None}


def export(parsed: object) -> None:
    """Put the flags in the environment, which threads and children see. Refuses bad settings."""
    values = given(parsed)
    tilelab.options(**values)  # type: ignore[arg-type]
    if "ignore" in values:
        codes = f"{os.environ.get('TILELAB_IGNORE', '')},{values['ignore']}".split(",")
        values["ignore"] = ",".join(dict.fromkeys(filter(None, codes)))
    os.environ.update({f"TILELAB_{name.upper()}": value for name, value in values.items()})
    tilelab.settings()
