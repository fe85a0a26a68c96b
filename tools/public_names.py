"""Prints the reference's table of public names, by looking each one up in the package."""

from __future__ import annotations

import sys
from pathlib import Path

import pypto_pro.language as pl

from tilelab.language.distribute import Unsupported

NAMES = Path(__file__).with_suffix(".txt")
_PATHS = {"pl": "", "vf": "Vf", "pld": "distribute"}
_INTRODUCTION = f"""# Public names

<!-- Written by `make generate` from tools/{NAMES.name}. -->

The names of the 2026-08 and 2026-12 releases, each looked up in tilelab. `vf` is `pl.Vf`,
and `pld` is `pypto_pro.language.distribute`. A supported call may still refuse some operands: the
[reference](README.md) has those that it takes.
"""


def listed_names() -> dict[str, list[str]]:
    namespaces: dict[str, list[str]] = {}
    for line in NAMES.read_text().splitlines():
        if not line.startswith("#"):
            namespace, *names = line.split()
            namespaces.setdefault(namespace, []).extend(names)
    return namespaces


def is_supported(namespace: str, name: str) -> bool:
    root, *rest = namespace.split(".")
    found: object = pl
    for part in filter(None, (_PATHS[root], *rest, name)):
        found = getattr(found, part, None)
    return found is not None and not isinstance(found, Unsupported)


def page() -> str:
    summary = ["| Namespace | Supported | Not supported |", "|---|---|---|"]
    tables = []
    for namespace, names in listed_names().items():
        ordered = sorted(names, key=lambda name: (name.lower(), name))
        missing = [name for name in ordered if not is_supported(namespace, name)]
        spelled = " ".join(f"`{name}`" for name in missing) or "none"
        summary.append(
            f"| `{namespace}` | {len(names) - len(missing)} of {len(names)} | {spelled} |"
        )
        tables += ["", f"## {namespace}", "", "| Name | Supported |", "|---|---|"]
        tables += [f"| `{namespace}.{n}` | {'no' if n in missing else 'yes'} |" for n in ordered]
    return "\n".join([_INTRODUCTION, *summary, *tables, ""])


if __name__ == "__main__":
    sys.stdout.write(page())
