"""The names of the architectures that PyPTO compiles for."""

from __future__ import annotations

import enum
import os
import warnings

from tilelab.errors import InvalidVal
from tilelab.runtime.settings import settings


class NpuArch(enum.IntEnum):
    """An architecture, which prints as its number. Kernels run only for `DAV_3510`, the 950's."""

    DAV_1001 = 1001
    DAV_2201 = 2201
    DAV_3003 = 3003
    DAV_3113 = 3113
    DAV_3510 = 3510
    DAV_9201 = 9201
    DAV_UNKNOWN = -1

    @classmethod
    def _missing_(cls, value: object) -> NpuArch | None:
        return cls.DAV_UNKNOWN if isinstance(value, int) else None

    def __str__(self) -> str:
        return str(self.value)


_BY_SPELLING = {
    spelling: arch
    for arch in NpuArch
    if arch is not NpuArch.DAV_UNKNOWN
    for spelling in (str(arch), arch.name.lower())
} | {"a5": NpuArch.DAV_3510}


def known_arch(value: object) -> NpuArch | None:
    return value if isinstance(value, NpuArch) else _BY_SPELLING.get(str(value).strip().lower())


def warn_if_deprecated(arch: object) -> None:
    """The warning names the line that called the caller."""
    if isinstance(arch, str) and arch.strip().lower() == "a5" and settings().api != "2026-08":
        warnings.warn("arch 'a5' is deprecated; use arch=\"3510\"", DeprecationWarning, 3)


def normalize_arch(value: str | NpuArch) -> NpuArch:
    """The architecture that a name such as "3510" stands for."""
    if (arch := known_arch(value)) is None:
        raise InvalidVal(f"unknown arch {value!r}", hint='the Ascend 950 is "3510"')
    warn_if_deprecated(value)
    return arch


def get_current_arch() -> NpuArch:
    """The architecture that PYPTOPRO_JIT_ARCH names, or else the Ascend 950's."""
    return normalize_arch(os.environ.get("PYPTOPRO_JIT_ARCH") or NpuArch.DAV_3510)
