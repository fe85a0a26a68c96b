"""tilelab's stand-in for `pypto`, of which PyPTO Pro's host code uses only `options`."""

from typing import Any, TypeVar

_Target = TypeVar("_Target")


class options:
    """Settings of the device's compiler, without effect here. A decorator or a `with` block."""

    def __init__(self, *args: object, **settings: object) -> None:
        pass

    def __call__(self, target: _Target) -> _Target:
        return target

    def __enter__(self) -> "options":
        return self

    def __exit__(self, *error: object) -> None:
        pass


def __getattr__(name: str) -> Any:
    raise AttributeError(f"pypto.{name} is not supported: tilelab runs pypto_pro kernels only")
