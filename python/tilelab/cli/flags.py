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
    "assume": ("NAME=CHOICE|FILE", "a choice for an assumption, or a file of choices"),
}
_REPEATABLE = ("ignore", "assume")
_INHERITED = os.environ.get("TILELAB_ASSUME", "")  # Before `export` replaces it.


def declare(add_argument: Callable[..., object], prefix: str = "") -> None:
    for name, (values, meaning) in _SETTINGS.items():
        add_argument(
            f"--{prefix}{name}",
            dest=f"tilelab_{name}",
            metavar=values,
            action="append" if name in _REPEATABLE else "store",
            help=f"{meaning} (sets TILELAB_{name.upper()})",
        )


def given(parsed: object) -> dict[str, str]:
    values = {name: getattr(parsed, f"tilelab_{name}", None) for name in _SETTINGS}
    return {
        name: ",".join(value) if name in _REPEATABLE else value
        for name, value in values.items()
        if value is not None
    }


def _assumed(parsed: object) -> list[str]:
    return getattr(parsed, "tilelab_assume", None) or []


def inputs(parsed: object) -> list[str]:
    """The flags' values that may name a file, which no output may replace."""
    return [*_assumed(parsed), _INHERITED]


def _choices(sources: list[str]) -> str:
    """The choices spelt out, so that no launch has to read a file. Later sources win."""
    overlay = None
    for source in sources:
        overlay = _engine.overlay_setting(overlay, "assume", os.fsencode(source))
    return ",".join(f"{name}={choice}" for name, choice in _engine.choices_in(overlay).items())


def _choices_of_the_environment() -> str:
    try:
        return _choices([os.environ.get("TILELAB_ASSUME", "")])
    except tilelab.PyptoProError:
        tilelab.settings()  # Its error names the variable, where this one would name the flag.
        raise


def export(parsed: object) -> None:
    """Put the flags in the environment, which threads and children see. Refuses bad settings."""
    values = given(parsed)
    if "assume" in values or os.environ.get("TILELAB_ASSUME"):
        values["assume"] = _choices([_choices_of_the_environment(), *_assumed(parsed)])
    tilelab.options(**values)  # type: ignore[arg-type]
    if "ignore" in values:
        codes = f"{os.environ.get('TILELAB_IGNORE', '')},{values['ignore']}".split(",")
        values["ignore"] = ",".join(dict.fromkeys(filter(None, codes)))
    os.environ.update({f"TILELAB_{name.upper()}": value for name, value in values.items()})
    tilelab.settings()
