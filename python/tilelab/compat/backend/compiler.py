"""`torch.compile` of code that holds NPU tensors."""

from __future__ import annotations

from typing import Any

import torch


def install() -> None:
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
