"""The back end "npugraph_ex" of `torch.compile`, which here runs a traced graph op by op."""

from __future__ import annotations

import functools
from typing import Any

import torch

from tilelab.compat.npu.npugraph_ex import inference, scope

__all__ = ["compile_fx", "inference", "scope"]

_BACK_ENDS = ("npugraph_ex", "npugraphs")


def compile_fx(
    gm: Any, example_inputs: object = None, options: object = None, **tuning: object
) -> Any:
    """The options choose fusions and memory pools on the device, which change no result."""

    def run(*args: Any) -> Any:
        with scope.closed_on_error():
            return gm.forward(*args)

    return run


def _serve_torch_compile() -> None:
    """Registering a back end imports Dynamo, which takes seconds, so it waits for its first use."""
    plain = torch._TorchCompileWrapper.__init__

    @functools.wraps(plain)
    def start(self: object, backend: object, *args: Any, **kwargs: Any) -> None:
        if backend in _BACK_ENDS and backend not in torch.compiler.list_backends(exclude_tags=()):
            torch._dynamo.register_backend(compile_fx, name=backend)
        plain(self, backend, *args, **kwargs)

    torch._TorchCompileWrapper.__init__ = start


_serve_torch_compile()
