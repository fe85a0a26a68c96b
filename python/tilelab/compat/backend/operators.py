"""Runs torch's operators on NPU tensors, by running the CPU's on the same memory."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch._C._dynamo import eval_frame

from tilelab.compat.backend import aliases
from tilelab.compat.backend.aliases import CPU, CPU_KEYS
from tilelab.compat.npu.devices import current_device

_Function = Callable[..., Any]

_COMPOSITE_KEYS = ("CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional")
_CPU_AUTOCAST = torch._C.DispatchKeySet(torch._C.DispatchKey.AutocastCPU)
_GLOO_TYPES = {1: torch.uint8, 2: torch.float16, 4: torch.int32, 8: torch.int64}
_ONE_TENSOR_FOR_ALL_RANKS = ("c10d::_allgather_base_", "c10d::_reduce_scatter_base_")
_UNIFORM = ("aten::rand", "aten::rand_like")
# These touch only sizes, strides and the choice of storage, though their schemas show no view.
_WITHOUT_ELEMENTS = """
    _has_same_storage_numel _unsafe_view as_strided_ detach_ is_same_size is_set_to lift set_
    squeeze_ t_ transpose_ unsafe_split unsafe_split_with_sizes unsqueeze_
    """
# These decompose by device, into other arithmetic than the CPU's or into kernels that it lacks.
_DECOMPOSED_BY_DEVICE = """
    dropout gru.data gru.input gru_cell lstm.data lstm.input lstm_cell rms_norm rnn_relu.data
    rnn_relu.input rnn_tanh.data rnn_tanh.input scaled_dot_product_attention
    """

# A registration lasts as long as its library.
ATEN = torch.library.Library("aten", "IMPL")
_COLLECTIVES = torch.library.Library("c10d", "IMPL")
ANY_NAMESPACE = torch.library.Library("_", "IMPL")


def register() -> None:
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    without_elements = {f"aten::{name}" for name in _WITHOUT_ELEMENTS.split()}
    special = {
        "aten::set_": _clear,
        "aten::_efficientzerotensor": torch.ops.aten.zeros.default,
        "aten::_has_compatible_shallow_copy_type": _both_dense,
    }
    for name in torch._C._dispatch_get_all_op_names():
        if not name.startswith("aten::") or name in special:
            continue
        on_cpu = has_kernel(name, "CPU")
        if not (on_cpu or any(has_kernel(name, key) for key in _COMPOSITE_KEYS)):
            continue
        base, _, overload = name.partition(".")
        results = torch._C._get_schema(base, overload).returns
        aliased = results[0].alias_info if results else None
        if base not in without_elements and (not aliased or aliased.is_write):
            runner = _draw_uniform if base in _UNIFORM else run_named
            ATEN.impl(name, functools.partial(runner, name), "PrivateUse1")
        elif on_cpu:
            kernel = torch.library.get_kernel(name, "CPU")
            ATEN.impl(name, functools.partial(kernel.call_boxed, CPU_KEYS), "PrivateUse1")
    for name, function in special.items():
        ATEN.impl(name, function, "PrivateUse1")
    for name in _DECOMPOSED_BY_DEVICE.split():
        for key in ("AutogradPrivateUse1", "PrivateUse1"):
            ATEN.impl(name, functools.partial(_run_on_copies, f"aten::{name}"), key)
    _register_collectives()
    # Operators of other libraries that have only a CPU kernel, and layouts that stay on the host.
    for layout in ("", "Sparse", "SparseCsr", "Quantized"):
        ANY_NAMESPACE.fallback(run, f"{layout}PrivateUse1")


def _register_collectives() -> None:
    """torch has its own NPU kernels for these, so they are caught one step earlier."""
    for name in torch._C._dispatch_get_registrations_for_dispatch_key("PrivateUse1"):
        if name.startswith("c10d::"):
            kernel = functools.partial(_run_collective, name)
            _COLLECTIVES.impl(name, kernel, "BackendSelect", with_keyset=True)


def never_compiled(function: _Function) -> _Function:
    """As `torch.compiler.disable`, which would take seconds to import and slow every call."""
    skip = eval_frame._FrameAction.SKIP
    eval_frame.set_code_exec_strategy(function.__code__, eval_frame._FrameExecStrategy(skip, skip))
    return function


@functools.cache
def operator_named(name: str) -> Any:
    """The overload with a name such as "aten::add.Tensor"."""
    namespace, _, rest = name.partition("::")
    base, _, overload = rest.partition(".")
    return getattr(getattr(getattr(torch.ops, namespace), base), overload or "default")


@never_compiled
def run_named(name: str, /, *args: Any, **kwargs: Any) -> Any:
    return run(operator_named(name), *args, **kwargs)


@never_compiled
def _draw_uniform(name: str, /, *args: Any, **kwargs: Any) -> Any:
    """The NPU draws FP16 in steps of 2**-10, so never a subnormal, which pl.div reads as 0."""
    drawn = run_named(name, *args, **kwargs)
    if drawn.dtype is torch.float16:
        host = aliases.on_host(drawn)
        host.masked_fill_(host < torch.finfo(torch.float16).smallest_normal, 0)
    return drawn


@never_compiled
def run(operator: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Call the operator's CPU kernel. New tensors lie on the device that was named or used."""
    if torch.is_autocast_enabled("cpu"):
        with torch._C._ExcludeDispatchKeyGuard(_CPU_AUTOCAST):
            return run(operator, *args, **kwargs)
    call = _Call()
    host_args = call.to_host(args)
    if kwargs:
        kwargs = dict(zip(kwargs, call.to_host(kwargs.values()), strict=True))
        if (device := kwargs.get("device")) is not None:
            call.device = device
            if device.type == "npu":
                call.device = (
                    torch.device("npu", current_device()) if device.index is None else device
                )
                kwargs["device"] = CPU
        if "pin_memory" in kwargs:
            kwargs["pin_memory"] = False
    try:
        result = operator._op(*host_args, **kwargs)
    finally:
        if operator._schema.is_mutable:
            call.follow_resizes()
    return call.to_device(result)


class _Call:
    """Carries one operator's tensors to the host, and its results back."""

    __slots__ = ("device", "pairs")

    def __init__(self) -> None:
        self.device: Any = None
        self.pairs: list[tuple[torch.Tensor, torch.Tensor]] = []

    def to_host(self, values: Any) -> list[Any]:
        moved = []
        for value in values:
            if isinstance(value, torch.Tensor):
                value = self._alias_of(value)
            elif type(value) is list:
                value = self.to_host(value)
            moved.append(value)
        return moved

    def _alias_of(self, tensor: torch.Tensor) -> torch.Tensor:
        alias = tensor
        if not tensor.is_cpu:
            alias = aliases.on_host(tensor)
            self.device = self.device or tensor.device
        self.pairs.append((tensor, alias))
        return alias

    def follow_resizes(self) -> None:
        for tensor, alias in self.pairs:
            if alias is tensor:
                continue
            storage = tensor.untyped_storage()
            aliases.follow_host(storage)
            if alias.shape != tensor.shape or alias.stride() != tensor.stride():
                aliases.lay_out_like(tensor, alias, storage)

    def to_device(self, result: Any) -> Any:
        if isinstance(result, (tuple, list)):
            return type(result)(map(self.to_device, result))
        if not isinstance(result, torch.Tensor):
            return result
        for tensor, alias in self.pairs:
            if result is alias:
                return tensor
        if self.device is None or self.device.type != "npu" or not _is_dense(result):
            return result
        host = result.untyped_storage()
        for tensor, alias in self.pairs:
            if alias is not tensor and alias.untyped_storage() is host:
                return aliases.on_device(result, tensor.untyped_storage())
        return aliases.on_device(result, aliases.device_storage(host, self.device))


def _is_dense(tensor: torch.Tensor) -> bool:
    return tensor.layout is torch.strided and not (tensor.is_quantized or tensor.is_nested)


def _both_dense(tensor: torch.Tensor, source: torch.Tensor) -> bool:
    """Lets `tensor.data = source` change the device, as `Module.to` does with its parameters."""
    return all(_is_dense(each) and not each.is_meta for each in (tensor, source))


def _as_gloo_type(tensor: torch.Tensor) -> torch.Tensor:
    """gloo knows few dtypes. To move elements, any of the same size will do."""
    return tensor.detach().view(_GLOO_TYPES.get(tensor.element_size(), tensor.dtype))


def _as_rows(output: torch.Tensor, source: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """torch lets the ranks' parts be stacked on a new axis, which gloo alone does not take."""
    if not output.is_contiguous():
        return output, source
    return output.detach().view(-1), source.detach().reshape(-1)


@never_compiled
def _run_collective(name: str, keys: Any, /, *args: Any, **kwargs: Any) -> Any:
    if keys.has(torch._C.DispatchKey.PrivateUse1):
        if name in _ONE_TENSOR_FOR_ALL_RANKS:
            args = (*_as_rows(*args[:2]), *args[2:])
        if "reduce" not in name:
            args = torch.utils._pytree.tree_map_only(torch.Tensor, _as_gloo_type, args)
        return run_named(name, *args, **kwargs)
    below = keys.remove(torch._C.DispatchKey.BackendSelect)
    return operator_named(name).redispatch(below, *args, **kwargs)


@never_compiled
def _clear(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.set_(tensor.new_empty(0))


@never_compiled
def _run_on_copies(name: str, /, *args: Any, **kwargs: Any) -> Any:
    """Run above autograd, which then records the CPU's decomposition between two transfers."""
    tree = torch.utils._pytree
    leaves = tree.tree_leaves((args, kwargs))
    tensors = [leaf for leaf in leaves if isinstance(leaf, torch.Tensor)]
    device = next(tensor.device for tensor in tensors if tensor.device.type == "npu")
    copies = {id(tensor): tensor.cpu() for tensor in tensors}
    originals: dict[int, Any] = {id(copies[id(tensor)]): tensor for tensor in tensors}
    args, kwargs = tree.tree_map_only(torch.Tensor, lambda t: copies[id(t)], (args, kwargs))
    with torch._C._ExcludeDispatchKeyGuard(_CPU_AUTOCAST):
        result = operator_named(name)(*args, **kwargs)
    result = tree.tree_map_only(torch.Tensor, lambda t: originals.get(id(t), t), result)
    return tree.tree_map_only(torch.Tensor, lambda t: t.to(device), result)
