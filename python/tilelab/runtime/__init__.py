"""Compiles kernels when they are first launched, and hands their arguments to the engine."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tilelab.runtime.decorator import jit
    from tilelab.runtime.kernel import Kernel

__all__ = ["Kernel", "jit"]


def __getattr__(name: str) -> Any:
    # Imported lazily: `make generate` imports tilelab before the generated language exists.
    if name in __all__:
        from tilelab.runtime import decorator

        return getattr(decorator, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
