"""Show the version, the settings in effect and the modelled device."""

from __future__ import annotations

import argparse
import os
import sys

import tilelab


def declare(parser: argparse.ArgumentParser) -> None:
    """This command has no options beyond the flags for settings."""


def _version_of(package: str) -> str:
    from importlib import metadata

    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"


def execute(parsed: argparse.Namespace) -> int:
    from tilelab.compat.platform import get_platform_info

    settings, device = tilelab.settings(), get_platform_info()
    rows = {
        "tilelab": f"{tilelab.__version__} in {os.path.dirname(tilelab.__file__)}",
        "python": f"{sys.version.split()[0]} at {sys.executable}",
        **{package: _version_of(package) for package in ("numpy", "ml_dtypes", "torch")},
        "check": settings.check,
        "ignore": os.environ.get("TILELAB_IGNORE") or "nothing",
        "assume": os.environ.get("TILELAB_ASSUME") or "the defaults",
        "threads": settings.threads or "one per CPU",
        "isa": f"{settings.isa} (this CPU runs {', '.join(tilelab.available_isas())})",
        "api": settings.api,
        "device": f"Ascend {settings.device} ({device.soc_version}), "
        f"{device.cube_core_num} cube and {device.vector_core_num} vector cores",
    }
    for name, value in rows.items():
        print(f"{name:10} {value}")
    return 0
