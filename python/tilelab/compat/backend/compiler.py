"""`torch.compile` of code that holds NPU tensors."""

from __future__ import annotations

import importlib
import inspect
import sys
from typing import Any

import torch
import torch._functorch.config

from tilelab.compat.backend.operators import never_compiled


def install() -> None:
    torch._functorch.config.fake_tensor_prefer_device_type = "npu"  # Host tensors may be mixed in.
    _hide_launches()
    _bypass_inductor()


def _hide_launches() -> None:
    """A launch breaks the graph, and Dynamo would go on to compile the Python that it calls."""
    for name in ("decorator", "findings"):  # With what they import, the whole of a launch.
        importlib.import_module(f"tilelab.runtime.{name}")
    for name, module in list(sys.modules.items()):
        if name.startswith("tilelab.runtime.") or name == "tilelab.compat.npu.scheduler":
            own = [v for v in vars(module).values() if getattr(v, "__module__", None) == name]
            members = [m for each in own if inspect.isclass(each) for m in vars(each).values()]
            for function in filter(inspect.isfunction, own + members):
                never_compiled(function)


def _bypass_inductor() -> None:
    wrapper = torch._TorchCompileInductorWrapper
    inductor = wrapper.__call__

    def compile_graph(self: object, graph: Any, inputs: Any, **options: Any) -> Any:
        """Inductor cannot generate code for the device, so its graphs run operator by operator."""
        if not _uses_npu(graph):
            return inductor(self, graph, inputs, **options)
        return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)

    wrapper.__call__ = compile_graph


def _uses_npu(graph: Any) -> bool:
    examples = [node.meta.get("example_value") for node in graph.graph.nodes]
    leaves = torch.utils._pytree.tree_leaves(examples)
    return any(isinstance(leaf, torch.Tensor) and leaf.device.type == "npu" for leaf in leaves)
