"""Runs backward passes on the thread that asks for them, as the CPU's are run.

torch would start a thread for device 0 alone, which would leave the other indices without one and
forbid a backward pass after a fork.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import torch
from torch.utils import _pytree as pytree

_MIXED = "_mixed_with_npu"


class _Unchecked(torch.Tensor):  # type: ignore[misc]
    """A gradient that may lie on either device, since the engine does not check a subclass's."""

    in_use = False
    __torch_function__ = torch._C._disabled_torch_function_impl

    @classmethod
    def __torch_dispatch__(
        cls, func: Any, types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = func(*_as(torch.Tensor, args), **_as(torch.Tensor, kwargs or {}))
        return _as(cls, result)


def _as(kind: type, values: Any) -> Any:
    def convert(tensor: torch.Tensor) -> Any:
        if type(tensor) not in (torch.Tensor, _Unchecked) or type(tensor) is kind:
            return tensor
        with torch._C._DisableTorchDispatch():
            return torch.Tensor._make_subclass(kind, tensor)

    return pytree.tree_map_only(torch.Tensor, convert, values)


def note_mixed(tensors: list[torch.Tensor]) -> None:
    """These host tensors met NPU tensors in an operator, so their gradients arrive on the NPU."""
    _Unchecked.in_use = True
    for tensor in tensors:
        (tensor.grad_fn.metadata if tensor.grad_fn else vars(tensor))[_MIXED] = True


def _nodes(roots: tuple[Any, ...]) -> Iterator[Any]:
    pending = [root.grad_fn if isinstance(root, torch.Tensor) else root.node for root in roots]
    seen = set()
    while pending:
        if (node := pending.pop()) is not None and node not in seen:
            seen.add(node)
            pending += (following for following, _ in node.next_functions)
            yield node


def _settled(gradient: Any, tensor: Any) -> Any:
    """A plain gradient on the device of its tensor."""
    if isinstance(gradient, _Unchecked):
        gradient = _as(torch.Tensor, gradient)
    if gradient is None or not isinstance(tensor, torch.Tensor):
        return gradient
    return gradient.to(tensor.device)


class _Engine:
    def __init__(self, engine: Any) -> None:
        self._engine = engine

    def __getattr__(self, name: str) -> Any:
        return getattr(self._engine, name)

    def run_backward(self, roots: tuple[Any, ...], *args: Any, **kwargs: Any) -> Any:
        with torch.autograd.set_multithreading_enabled(False):
            if _Unchecked.in_use:
                nodes = list(_nodes(roots))
                leaves = [node.variable for node in nodes if hasattr(node, "variable")]
                marks = [*(node.metadata for node in nodes), *map(vars, leaves)]
                if any(_MIXED in mark for mark in marks):
                    return self._run_mixed(leaves, roots, *args, **kwargs)
            return self._engine.run_backward(roots, *args, **kwargs)

    def _run_mixed(
        self, leaves: list[Any], roots: tuple[Any, ...], gradients: Any, *args: Any, **kwargs: Any
    ) -> Any:
        """`args` ends with the tensors whose gradients are asked for."""
        results = self._engine.run_backward(roots, _as(_Unchecked, gradients), *args, **kwargs)
        for leaf in leaves:
            leaf.grad = _settled(leaf.grad, leaf)
        return results and tuple(map(_settled, results, args[-1]))


def install() -> None:
    """The engine counts devices once, in its first pass, so this one leaves it without threads."""
    variable = torch.autograd.Variable
    with torch.inference_mode(False):
        torch.zeros((), device="cpu", requires_grad=True).backward()
    variable._execution_engine = _Engine(variable._execution_engine)
