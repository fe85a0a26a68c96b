"""Communication between devices, which tilelab does not model. Every use says so."""

from __future__ import annotations

from typing import NoReturn

from tilelab.errors import NotSupported


class Unsupported:
    """Can be imported and named in an annotation, so that a module's other kernels still run."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __call__(self, *args: object, **keywords: object) -> NoReturn:
        raise NotSupported(f"{self._name} is not supported: tilelab models one device")

    def __getattr__(self, name: str) -> Unsupported:
        if name.startswith("_"):
            raise AttributeError(name)
        return Unsupported(f"{self._name}.{name}")


__getattr__ = Unsupported("pypto_pro.language.distribute").__getattr__
