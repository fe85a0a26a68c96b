"""Backward passes over NPU tensors, and over the host tensors that were mixed with them.

They run on the thread that asks for them, as the CPU's do. torch would start a thread for device 0
alone, which would leave the other indices without one and forbid a backward pass after a fork.
"""

from __future__ import annotations

import contextlib
import ctypes
import threading
from collections.abc import Iterator
from typing import Any

import torch
from torch.utils import _pytree as pytree

_TRANSFERS = ("ToCopyBackward0", "torch::autograd::CopyBackwards")
# ctypes raises the error that is set when a function of Python's C API returns.
_raise_pending_error = ctypes.pythonapi.PyErr_Occurred


class DeviceGuard(torch._C._acc.DeviceGuard):  # type: ignore[misc]
    """torch calls this while it unwinds from a failed hook, and aborts if an error is still set."""

    taken = threading.local()

    def type_(self) -> Any:
        try:
            _raise_pending_error()
        except BaseException as error:
            self.taken.error = error
        return torch._C._autograd.DeviceType.PrivateUse1


class _Unchecked(torch.Tensor):  # type: ignore[misc]
    """A gradient that may lie on either device, since the engine does not check a subclass's."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    @classmethod
    def __torch_dispatch__(
        cls, func: Any, types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        with torch._C._DisableTorchDispatch():
            result = func(*_as(torch.Tensor, args), **_as(torch.Tensor, kwargs or {}))
        return _as(cls, result)


def _as(kind: type, values: Any) -> Any:
    """New tensors of class `kind` over the same elements."""
    with torch._C._DisableTorchDispatch():
        return pytree.tree_map_only(torch.Tensor, lambda tensor: tensor.as_subclass(kind), values)


def _nodes(roots: tuple[Any, ...]) -> Iterator[Any]:
    pending = [root.grad_fn if isinstance(root, torch.Tensor) else root.node for root in roots]
    seen = set()
    while pending:
        if (node := pending.pop()) is not None and node not in seen:
            seen.add(node)
            pending += (following for following, _ in node.next_functions)
            yield node


def _operands(node: Any) -> list[Any]:
    """The shape and device of each operand of the forward call, or None if it needs no gradient."""
    return [source and source._input_metadata[index] for source, index in node.next_functions]


def _mixes_devices(node: Any) -> bool:
    """The engine itself moves the gradient of a tensor without dimensions."""
    operands = [each for each in _operands(node) if each and (each.is_nested_tensor or each.shape)]
    devices = {each.device for each in (*operands, *node._input_metadata)}
    return len(devices) > 1 and node.name() not in _TRANSFERS


def _deliver_gradients(node: Any, undo: contextlib.ExitStack) -> None:
    """Get the node's gradients past the engine's check, and then move each to its operand."""

    def move(gradients: Any, _: object) -> None:
        for gradient, operand in zip(gradients, _operands(node), strict=True):
            if gradient is not None and operand and gradient.device != operand.device:
                gradient.data = gradient.data.to(operand.device)

    if isinstance(node, torch.autograd.function.BackwardCFunction):
        backward = node.apply
        node.apply = lambda *gradients: _as(_Unchecked, backward(*gradients))
        undo.callback(delattr, node, "apply")
    else:
        undo.enter_context(node.register_prehook(lambda gradients: _as(_Unchecked, gradients)))
    # A hook may not return a tensor on another device, so it moves aliases in place.
    undo.enter_context(node.register_hook(lambda gradients, _: _as(torch.Tensor, gradients)))
    undo.enter_context(node.register_hook(move))


def _beside(root: Any, gradient: Any) -> Any:
    both = isinstance(root, torch.Tensor) and isinstance(gradient, torch.Tensor)
    crosses = both and {root.device.type, gradient.device.type} == {"cpu", "npu"}
    return gradient.to(root.device) if crosses else gradient


class _Engine:
    def __init__(self, engine: Any) -> None:
        self._engine = engine

    def __getattr__(self, name: str) -> Any:
        return getattr(self._engine, name)

    def run_backward(
        self, tensors: tuple[Any, ...], grad_tensors: tuple[Any, ...], *args: Any, **kwargs: Any
    ) -> Any:
        with torch.autograd.set_multithreading_enabled(False), contextlib.ExitStack() as undo:
            if not torch.compiler.is_compiling():
                for node in filter(_mixes_devices, _nodes(tensors)):
                    _deliver_gradients(node, undo)
            gradients = tuple(map(_beside, tensors, grad_tensors))
            try:
                return self._engine.run_backward(tensors, gradients, *args, **kwargs)
            except Exception as error:
                failure = vars(DeviceGuard.taken).pop("error", error)
        raise failure


def install() -> None:
    """The engine counts devices once, in its first pass, so this one leaves it without threads."""
    variable = torch.autograd.Variable
    with torch.inference_mode(False):
        torch.zeros((), device="cpu", requires_grad=True).backward()
    variable._execution_engine = _Engine(variable._execution_engine)
