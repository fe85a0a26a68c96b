"""Defers torch's operators while a graph is captured, and refuses those that wait for results."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode

from tilelab.compat.npu.capture import Capture, refuse_to_wait
from tilelab.compat.npu.streams import current_stream

_META = torch.device("meta")
_ALLOCATORS = {
    "empty",
    "empty_like",
    "empty_permuted",
    "empty_strided",
    "new_empty",
    "new_empty_strided",
}
_READERS = {"tolist", "numpy", "__array__", "__repr__"}
_TRANSFERS = {"cpu", "to", "copy_"}
_POISON = 0xFF  # A NaN in every float dtype, as in a kernel's unwritten memory.


def _tensors_in(*values: object) -> list[Any]:
    return [leaf for leaf in pytree.tree_leaves(values) if isinstance(leaf, torch.Tensor)]


def _address(tensor: Any) -> int:
    return int(tensor.untyped_storage().data_ptr()) if tensor.layout is torch.strided else 0


def _on_meta(tensor: Any) -> Any:
    if tensor.is_cpu and tensor.dim() == 0:
        return tensor.clone()  # It may stand for a number.
    return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device=_META)


def _replay(operator: Any, args: Any, kwargs: Any, outputs: list[Any]) -> None:
    for output, result in zip(outputs, _tensors_in(operator(*args, **kwargs)), strict=True):
        if output is not None:
            output.resize_as_(result).copy_(result)


class WaitGuard(TorchFunctionMode):  # type: ignore[misc]
    """Refuses the caller's blocking transfers. Those inside the stand-in's operators are unseen."""

    def __init__(self, device_type: str) -> None:
        super().__init__()
        self._device_type = device_type

    def __torch_function__(
        self, func: Any, types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        name, kwargs = getattr(func, "__name__", ""), kwargs or {}
        capturing = current_stream().capture is not None
        if capturing and name in _READERS and args[0].device.type == self._device_type:
            refuse_to_wait("reading a tensor's values")
        result = func(*args, **kwargs)
        if capturing and name in _TRANSFERS and len(ends := _tensors_in(args, kwargs)) > 0:
            source = ends[-1] if name == "copy_" else ends[0]
            flags = [kwargs.get("non_blocking"), *(arg for arg in args if isinstance(arg, bool))]
            is_number = name == "copy_" and source.is_cpu and source.dim() == 0
            crosses = {source.device.type, result.device.type} == {"cpu", "npu"}
            if crosses and not (any(flags[:2]) or is_number):
                refuse_to_wait("a copy between the host and the device without non_blocking=True")
        return result


class OperatorRecorder(TorchDispatchMode):  # type: ignore[misc]
    """Adds operators on device memory to a capture, and gives them unwritten results."""

    def __init__(self, capture: Capture) -> None:
        super().__init__()
        self._capture = capture
        # With an older torch, the stand-in's tensors say that they are on the CPU.
        self._device_type = torch.empty(0, device="npu").device.type
        self.guard = WaitGuard(self._device_type)
        # The graph's own memory, by address. Some is on the host, where the stand-in computes.
        self.pool: dict[int, Any] = {}

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        return True

    def __torch_dispatch__(
        self, func: Any, types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if current_stream().capture is not self._capture or func.namespace == "profiler":
            return func(*args, **kwargs)
        tensors = _tensors_in(args, kwargs)
        with self:
            if (result := func.decompose(*args, **kwargs)) is not NotImplemented:
                return result
        if func.namespace == "c10d":
            raise NotImplementedError("tilelab cannot capture a collective in an NPUGraph")
        if (keys := self._own_kernel(func, tensors)) is not None:
            with self, self.guard:
                return func.redispatch(keys, *args, **kwargs)
        named = kwargs.get("device")
        concerned = [tensor for tensor in tensors if self._is_deferred(tensor)]
        only_metadata = func.is_view or torch.Tag.inplace_view in func.tags
        if only_metadata or not (concerned or (named and named.type == self._device_type)):
            return func(*args, **kwargs)
        device = named or next((t.device for t in concerned if not t.is_cpu), concerned[0].device)
        if func.overloadpacket.__name__ in _ALLOCATORS:
            return self._keep(func(*args, **kwargs))
        return self._defer(func, args, kwargs, device)

    def _own_kernel(self, operator: Any, tensors: list[Any]) -> Any:
        """The key of a custom operator's host code, whose launches are captured one by one."""
        if operator.namespace in ("aten", "prims"):
            return None
        on_npu = any(tensor.device.type == "npu" for tensor in tensors)
        key = torch._C.DispatchKey.PrivateUse1 if on_npu else torch._C.DispatchKey.CPU
        kernels = (key, torch._C.DispatchKey.CompositeExplicitAutograd)
        found = any(map(operator.has_kernel_for_dispatch_key, kernels))
        return torch._C.DispatchKeySet(key) if found else None

    def _is_deferred(self, tensor: Any) -> bool:
        return tensor.device.type == self._device_type or _address(tensor) in self.pool

    def _keep(self, tensor: Any) -> Any:
        if address := _address(tensor):
            self.pool[address] = tensor.detach()
        return tensor

    def _rehearse(self, operator: Any, args: Any, kwargs: Any) -> tuple[Any, list[tuple[Any, Any]]]:
        """Its results for doubles of the arguments, and each argument with its double."""

        def call(
            double_of: Callable[[Any], Any], options: Any
        ) -> tuple[Any, list[tuple[Any, Any]]]:
            pairs = {id(each): (each, double_of(each)) for each in _tensors_in(args, kwargs)}
            doubles = pytree.tree_map_only(torch.Tensor, lambda t: pairs[id(t)][1], (args, options))
            return operator(*doubles[0], **doubles[1]), list(pairs.values())

        name = f"torch's operator {operator.overloadpacket.__name__}"
        if torch.Tag.data_dependent_output in operator.tags:
            refuse_to_wait(f"{name}, which reads a tensor's values,")
        try:
            return call(_on_meta, kwargs | {"device": _META} if "device" in kwargs else kwargs)
        except RuntimeError:  # It needs values, or is at fault, which the CPU's error will say.
            if torch.Tag.dynamic_output_shape in operator.tags:
                refuse_to_wait(f"{name}, whose result's shape depends on values,")
        return call(torch.clone, kwargs)

    def _unwritten(self, model: Any, device: Any) -> Any:
        output = torch.empty_strided(model.shape, model.stride(), dtype=model.dtype, device=device)
        raw = torch.empty(0, dtype=torch.uint8, device=device).set_(output.untyped_storage())
        raw.fill_(_POISON if output.is_floating_point() else 0)
        return self._keep(output)

    def _frozen(self, tensor: Any) -> Any:
        is_number = tensor.dim() == 0 and not self._is_deferred(tensor)
        return tensor.clone() if is_number else tensor.detach()

    def _defer(self, operator: Any, args: Any, kwargs: Any, device: Any) -> Any:
        rehearsed, pairs = self._rehearse(operator, args, kwargs)
        for tensor, double in pairs:
            if double.shape != tensor.shape:  # An `out=` argument that the operator has resized.
                tensor.resize_(double.shape)
        originals = {id(double): tensor for tensor, double in pairs}
        outputs: list[Any] = []

        def real(model: Any) -> Any:
            if id(model) in originals:
                outputs.append(None)
                return self._keep(originals[id(model)])
            output = self._unwritten(model, device)
            outputs.append(output.detach())
            return output

        result = pytree.tree_map_only(torch.Tensor, real, rehearsed)
        args, kwargs = pytree.tree_map_only(torch.Tensor, self._frozen, (args, kwargs))
        step = functools.partial(_replay, operator, args, kwargs, outputs)
        self._capture.add(current_stream(), step)
        return result
