"""Makes a Python process, and those that it starts, look like the host of an NPU."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_HERE = os.path.dirname(os.path.abspath(__file__))
_FIRST_ON_PATH = [os.path.join(_HERE, "alias"), os.path.join(_HERE, "standins")]
_STARTUP = os.path.join(_HERE, "startup")
_REPLACED = ("pypto_pro", "pypto", "torch_npu")


def activate() -> None:
    """Put the alias and the stand-ins first, and give torch an NPU if it is ever imported."""
    for name in _REPLACED:
        origin = getattr(sys.modules.get(name), "__file__", None)
        if origin and not os.path.realpath(origin).startswith(os.path.realpath(_HERE)):
            raise RuntimeError(f"tilelab cannot stand in for {name}: {origin} is imported already")
    sys.path[:] = _FIRST_ON_PATH + [entry for entry in sys.path if entry not in _FIRST_ON_PATH]
    # Otherwise torch would load the backend of a real torch_npu that is installed.
    os.environ["TORCH_DEVICE_BACKEND_AUTOLOAD"] = "0"
    if "torch" in sys.modules:
        _give_torch_an_npu()
    elif not any(isinstance(finder, _TorchFinder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _TorchFinder())


def activate_in_children() -> None:
    """Have each Python that this process starts call `activate` before it runs anything."""
    entries = os.environ.get("PYTHONPATH", "")
    if entries.split(os.pathsep)[0] != _STARTUP:
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, (_STARTUP, entries)))


def _give_torch_an_npu() -> None:
    from tilelab.compat import install_npu

    install_npu.install()


class _TorchFinder:
    """Finds torch as the other finders do, and adds a step to its loading."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != "torch":
            return None
        others = (f for f in sys.meta_path if f is not self and hasattr(f, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is not None and spec.loader is not None:
            spec.loader = _TorchLoader(spec.loader)  # type: ignore[assignment]
        return spec


class _TorchLoader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _give_torch_an_npu()
