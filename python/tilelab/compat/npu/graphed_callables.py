"""Functions and modules whose forward and backward passes are replays of graphs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.utils import _pytree as pytree

from tilelab.compat.npu.graphs import NPUGraph, graph


def _refill(buffers: Sequence[Any], values: Sequence[Any]) -> None:
    for buffer, value in zip(buffers, values, strict=True):
        if buffer is not None and buffer.data_ptr() != value.data_ptr():
            buffer.copy_(value)


class _Passes:
    """The two graphs of one callable, and the tensors that they read and write."""

    def __init__(self, function: Any, sample: Any, warm_ups: int, allow_unused: bool) -> None:
        self.inputs = pytree.tree_leaves(tuple(sample))
        if not all(isinstance(each, torch.Tensor) for each in self.inputs):
            raise RuntimeError("sample_args must contain only Tensors")
        is_module = isinstance(function, torch.nn.Module)
        self.parameters = list(function.parameters()) if is_module else []
        self._allow_unused = allow_unused
        for _ in range(warm_ups):
            self._differentiate(pytree.tree_leaves(function(*sample)))
        self.forward, self.backward = NPUGraph(), NPUGraph()
        with graph(self.forward):
            self.outputs, self.structure = pytree.tree_flatten(function(*sample))
        self.output_grads: list[Any] = []
        self.input_grads: list[Any] = []
        if any(output.requires_grad for output in self.outputs):
            with graph(self.backward):
                self._differentiate(self.outputs)

    def _differentiate(self, outputs: list[Any]) -> None:
        self.output_grads = [torch.empty_like(o) if o.requires_grad else None for o in outputs]
        if ends := [output for output in outputs if output.requires_grad]:
            sources = [*self.inputs, *self.parameters]
            grads = torch.autograd.grad(
                ends,
                [source for source in sources if source.requires_grad],
                [grad for grad in self.output_grads if grad is not None],
                allow_unused=self._allow_unused,
            )
            found = iter(grads)
            self.input_grads = [next(found) if each.requires_grad else None for each in sources]

    def __call__(self, *args: Any) -> Any:
        outputs = _Replay.apply(self, *pytree.tree_leaves(args), *self.parameters)
        return pytree.tree_unflatten(outputs, self.structure)


class _Replay(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, passes: _Passes, *sources: Any) -> tuple[Any, ...]:
        context.passes = passes
        _refill(passes.inputs, sources[: len(sources) - len(passes.parameters)])
        passes.forward.replay()
        return tuple(output.detach() for output in passes.outputs)

    @staticmethod
    def backward(context: Any, *grads: Any) -> tuple[Any, ...]:
        passes = context.passes
        _refill(passes.output_grads, grads)
        passes.backward.replay()
        return None, *(None if grad is None else grad.detach() for grad in passes.input_grads)


def _graphed(function: Any, passes: _Passes) -> Any:
    if not isinstance(function, torch.nn.Module):
        return passes
    eager, captured_mode = function.forward, function.training
    function.forward = lambda *args: (passes if function.training == captured_mode else eager)(
        *args
    )
    return function


def make_graphed_callables(
    callables: Callable[..., Any] | tuple[Callable[..., Any], ...],
    sample_args: Any,
    num_warmup_iters: int = 3,
    allow_unused_input: bool = False,
    pool: object = None,
) -> Any:
    """Graphed versions of a function or module, or of a tuple of them with a sample for each."""
    if not isinstance(callables, tuple):
        return make_graphed_callables(
            (callables,), (sample_args,), num_warmup_iters, allow_unused_input
        )[0]
    return tuple(
        _graphed(function, _Passes(function, sample, num_warmup_iters, allow_unused_input))
        for function, sample in zip(callables, sample_args, strict=True)
    )
