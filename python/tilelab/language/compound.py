"""Calls whose Python signatures differ from the operands of their instructions.

`make generate` copies their signatures and docstrings into the reference.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tilelab.language.marks import outside_kernel

if TYPE_CHECKING:
    from tilelab.language.types import Tile


def gemm(
    acc: Tile,
    l1a: Tile,
    l1b: Tile,
    /,
    *,
    l0a: Any,
    l0b: Any,
    m: int | None = None,
    n: int | None = None,
    k: int | None = None,
    init: bool = True,
    splitn: int | None = None,
    splitk: int | None = None,
    trans_a: bool = False,
    trans_b: bool = False,
    bias: Tile | None = None,
) -> None:
    """Multiply two L1 tiles into acc: move them to l0a and l0b, then matmul or matmul_acc.

    acc: a tile in Acc, [M, N]
    l1a: a tile in Mat, [M, K], or [K, M] with trans_a
    l1b: a tile in Mat, [K, N], or [N, K] with trans_b
    l0a, l0b: tiles in Left and Right, or groups, which advance for each move
    m, n, k: the extents to multiply, by default those that l1a and l1b are declared with. They
        become the valid shapes of acc, l0a and l0b, and stay so.
    init: a constant; True overwrites acc, False adds to it
    splitn: a constant multiple of 16, the width of l0b: work through N in such steps. It needs a
        constant n, and excludes m, bias and splitk.
    splitk: a constant, the K extent of l0a and l0b: work through K in such steps. It needs a
        constant k.
    trans_a, trans_b: constants
    bias: a tile in Bias, [1, N]; it needs init=True
    """
    raise outside_kernel("gemm")


def gemm_mx(
    acc: Tile,
    l1a: Tile,
    l1b: Tile,
    l1a_scale: Tile,
    l1b_scale: Tile,
    /,
    *,
    l0a: Any,
    l0b: Any,
    scale_a: Any,
    scale_b: Any,
    m: int | None = None,
    n: int | None = None,
    k: int | None = None,
    init: bool = True,
    trans_a: bool = False,
    trans_b: bool = False,
    bias: Tile | None = None,
) -> None:
    """As gemm without splitting, for FP8 or FP4 data with a scale for every 32 elements along K.

    l1a_scale: a ZZ tile of FP8E8M0 in Mat, [M, K/32], with trans_a too
    l1b_scale: an NN tile of FP8E8M0 in Mat, [K/32, N], with trans_b too
    scale_a, scale_b: tiles or groups in ScaleLeft and ScaleRight
    k: a multiple of 64, as K is
    """
    raise outside_kernel("gemm_mx")


@dataclass(frozen=True, kw_only=True)
class Img2ColConfig:
    """How a convolution's kernel slides over a feature map, for img2col.

    kernel: constants [height, width], each 1..255
    stride, dilation: constants [height, width], each 1..63
    padding: integers [top, bottom, left, right], each 0..255; they may be run-time values
    pad_value: a constant integer, the value of positions outside the map
    """

    kernel: Sequence[int]
    stride: Sequence[int]
    dilation: Sequence[int]
    padding: Sequence[int]
    pad_value: int = 0


def img2col(
    dst_tile: Tile, src_tile: Tile, /, *, config: Img2ColConfig, pos_m: int, pos_k: int
) -> None:
    """Fill dst_tile's valid region with a block of the matrix that a feature map unfolds to.

    dst_tile: an NZ tile in Left, FP16 or BF16, with a multiple of 16 rows
    src_tile: an NC1HWC0 or NDC1HWC0 tile of that dtype, whose N and D are 1
    config: an Img2ColConfig
    pos_m: the block's first row; rows enumerate the output positions (Ho, Wo)
    pos_k: its first column; columns enumerate (C1, Kh, Kw, C0)
    """
    raise outside_kernel("img2col")
