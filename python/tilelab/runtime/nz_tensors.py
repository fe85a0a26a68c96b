"""Tensors that `torch_npu.npu_format_cast` has tagged as NZ.

On the device torch sees their logical order and a kernel sees their boxes. Here their memory
keeps the logical order, so a launch works on a boxed copy.
"""

from __future__ import annotations

from typing import Any

from tilelab.errors import InvalidArgument, NotSupported

FRACTAL_NZ = 29
# The formats that fix the elements in a box's row, which otherwise holds 32 bytes.
_BOX_COLS = {50: 16, 51: 32, 52: 2, 53: 4, 54: 8}
NZ_FORMATS = frozenset((FRACTAL_NZ, *_BOX_COLS))
_BOX_ROWS = 16
_BOX_ROW_BYTES = 32


class BoxedCopy:
    """A copy in NZ order, which is written back to the tensor when the launch releases it."""

    def __init__(self, strips: Any) -> None:
        self._strips = strips
        self.bytes = strips.contiguous()

    def __del__(self) -> None:
        if not self._strips.equal(self.bytes):
            self._strips.copy_(self.bytes)


def boxed_copy(name: str, tensor: Any, torch: Any) -> BoxedCopy:
    if not tensor.is_contiguous():
        raise InvalidArgument(
            f"argument `{name}` is not contiguous, so its strides do not describe its NZ boxes",
            hint="take the view first, make it contiguous, and then call npu_format_cast",
        )
    element = tensor.element_size()
    box_cols = _BOX_COLS.get(tensor.untyped_storage()._npu_format, _BOX_ROW_BYTES // element)
    if tensor.dim() < 2 or tensor.shape[-2] % _BOX_ROWS or tensor.shape[-1] % box_cols:
        raise NotSupported(
            f"argument `{name}` is an NZ tensor of shape {list(tensor.shape)}, which is not "
            f"supported: it does not consist of whole [{_BOX_ROWS}, {box_cols}] boxes",
            hint="pad it before npu_format_cast",
        )
    # `data` leaves autograd's version counter alone, as a launch does.
    rows = tensor.data.view(torch.uint8)
    return BoxedCopy(rows.unflatten(-1, (-1, box_cols * element)).transpose(-2, -3))
