"""Convolution tiles and img2col, against index formulas and torch."""

import itertools
import textwrap

import numpy as np
import pypto_pro.language as pl
import pytest

import tilelab
from helpers.harness import BF16, PL_DTYPES, define
from tilelab.errors import PyptoProError

Space = pl.MemorySpace


def group(space, shape, dtype, address, layout=None):
    kind = pl.TileType(shape=shape, dtype=dtype, target_memory=space, layout=layout)
    return pl.make_tile_group(type=kind, addrs=address, depth=1, mutex_ids="auto")


def cube(code, **arrays):
    """A kernel of `code` for the cube, in which `T` is the dtype of the first array."""
    dtypes = {name: f"pl.{PL_DTYPES[array.dtype]!r}" for name, array in arrays.items()}
    layouts = {2: "pl.ND", 4: "pl.NCHW", 5: "pl.NCDHW"}
    parameters = ", ".join(
        f"{name}: pl.Tensor[{list(array.shape)}, {dtypes[name]}, {layouts[array.ndim]}]"
        for name, array in arrays.items()
    )
    body = textwrap.indent(f"T = {next(iter(dtypes.values()))}\n{textwrap.dedent(code)}", " " * 8)
    source = f"@pl.jit()\ndef kernel({parameters}):\n    with pl.section_cube():\n{body}"
    kernel = define(source, group=group, Space=Space)
    return lambda: kernel(*arrays.values())


def integers(shape, dtype=np.float16, seed=0):
    return np.random.default_rng(seed).integers(-4, 5, shape).astype(dtype)


def counting(*shape):
    return np.arange(1, np.prod(shape) + 1).reshape(shape).astype(np.float32)


def bytes_after_load(x, layout, shape, offsets, valid=None, view="x"):
    """The tile's fp32 elements in memory order: an NZ matrix of one strip has that order too."""
    lines = int(np.prod(valid or shape)) // 8
    rows = -(-lines // 16) * 16
    out = np.zeros((lines, 8), np.float32)
    cube(
        f"""
        tiles = group(Space.Mat, {shape}, T, 0, pl.{layout})
        pl.set_validshape(tiles, {valid or shape})
        pl.load(tiles.next(), {view}, {offsets})
        pl.system.bar_all()
        raw = group(Space.Mat, [{rows}, 8], T, 0).next()
        unit = group(Space.Mat, [8, 8], T, 0x40000).next()
        pl.load(unit, eye, [0, 0])
        acc = group(Space.Acc, [{rows}, 16], T, 0).next()
        left, right = group(Space.Left, [{rows}, 8], T, 0), group(Space.Right, [8, 16], T, 0)
        pl.gemm(acc, raw, unit, l0a=left, l0b=right, m={lines})
        pl.store(out, acc, [0, 0])
        """,
        x=x,
        eye=np.eye(8, dtype=np.float32),
        out=out,
    )()
    return out.ravel()


def element(x, *index):
    return x[index] if all(i < n for i, n in zip(index, x.shape, strict=True)) else 0


def every(*extents):
    return itertools.product(*map(range, extents))


@pytest.mark.parametrize("declared", [[2, 2, 3, 4, 8], [3, 4, 5, 6, 8]])
def test_feature_map_is_dense_over_its_valid_shape_with_zeros_after_the_last_channel(declared):
    x = counting(3, 21, 5, 7)

    found = bytes_after_load(x, "NC1HWC0", declared, [1, 8, 2, 1], [2, 2, 3, 4, 8])

    assert list(found) == [
        element(x, 1 + n, 8 + 8 * c1 + c0, 2 + h, 1 + w) for n, c1, h, w, c0 in every(2, 2, 3, 4, 8)
    ]


def test_volume_has_depth_outside_its_channels():
    x = counting(2, 11, 4, 3, 3)

    found = bytes_after_load(x, "NDC1HWC0", [2, 3, 2, 2, 3, 8], [0, 0, 1, 1, 0])

    assert list(found) == [
        element(x, n, 8 * c1 + c0, 1 + d, 1 + h, w)
        for n, d, c1, h, w, c0 in every(2, 3, 2, 2, 3, 8)
    ]


@pytest.mark.parametrize("shape", [[12, 2, 16, 8], [2, 2, 3, 32, 8]])
def test_weights_have_output_channels_inside_each_tap(shape):
    x = counting(36, 13, 2, 3)

    found = bytes_after_load(x, "FRACTAL_Z", shape, [16, 0, 0, 0])

    assert list(found) == [
        element(x, 16 + n, 8 * c1 + c0, h, w) for c1, h, w, n, c0 in every(2, 2, 3, 32, 8)
    ]


@pytest.mark.parametrize(("first", "depths"), [(0, 3), (1, 2), (2, 1)])
def test_weights_of_a_volume_have_depth_inside_their_channel_blocks(first, depths):
    x = counting(5, 13, 3, 2, 2)

    found = bytes_after_load(x, "FRACTAL_Z_3D", [depths * 8, 1, 16, 8], [0, 0, first, 0, 0])

    assert list(found) == [
        element(x, n, 8 * c1 + c0, first + d, h, w)
        for c1, d, h, w, n, c0 in every(2, depths, 2, 2, 16, 8)
    ]


def test_a_feature_map_may_have_gaps_between_rows():
    x, view = counting(1, 8, 4, 8), "pl.make_tensor(x, [1, 8, 2, 4], [256, 32, 16, 1])"

    found = bytes_after_load(x, "NC1HWC0", [1, 1, 2, 4, 8], [0, 0, 0, 0], view=view)

    assert list(found) == [x[0, c, 2 * h, w] for h, w, c in every(2, 4, 8)]


def test_the_rows_of_a_feature_map_are_contiguous_whatever_their_stride():
    x, view = counting(1, 8, 2, 8), "pl.make_tensor(x, [1, 8, 2, 4], [128, 16, 8, 2])"

    with pytest.warns(tilelab.FindingWarning, match="ignored-stride.*stride of 2 on axis W"):
        found = bytes_after_load(x, "NC1HWC0", [1, 1, 2, 3, 8], [0, 0, 0, 1], view=view)

    assert list(found) == [x[0, c, h, 2 + w] for h, w, c in every(2, 3, 8)]


def test_the_taps_of_weights_are_contiguous_whatever_their_strides():
    x, view = counting(16, 8, 2, 4), "pl.make_tensor(x, [16, 8, 2, 2], [64, 8, 4, 1])"

    with pytest.warns(tilelab.FindingWarning, match="ignored-stride.*stride of 4 on axis H"):
        found = bytes_after_load(x, "FRACTAL_Z", [4, 1, 16, 8], [0, 0, 0, 0], view=view)

    assert list(found) == [x[n, c, 0, tap] for tap, n, c in every(4, 16, 8)]


UNFOLD = """
fmap = group(Space.Mat, [1, 2, 6, 7, 16], T, 0, pl.NC1HWC0).next()
unit = group(Space.Mat, [48, 48], T, 0x40000).next()
left = group(Space.Left, [32, 48], T, 0).next()
right = group(Space.Right, [48, 48], T, 0).next()
acc = group(Space.Acc, [32, 48], pl.DT_FP32, 0).next()
pl.load(unit, eye, [0, 0])
pl.move(right, unit)
pl.load(fmap, x, [0, 0, 0, 0])
pl.set_validshape(left, [21, 48])
pl.set_validshape(acc, [21, 48])
for top in pl.range(2, 3):
    config = pl.Img2ColConfig(
        kernel=[2, 3], stride=[1, 2], dilation=[2, 1], padding=[top, 1, 0, 3], pad_value=-7
    )
    pl.img2col(left, fmap, config=config, pos_m=5, pos_k=32)
pl.matmul(acc, left, right)
pl.store(out, acc, [0, 0])
"""


def unfold(old="", new="", dtype=np.float16):
    assert old in UNFOLD
    x, out = integers((1, 32, 6, 7), dtype), np.zeros((21, 48), np.float32)
    return cube(UNFOLD.replace(old, new), x=x, eye=np.eye(48).astype(dtype), out=out), x, out


@pytest.mark.parametrize(("dtype", "pos_k"), [(np.float16, 32), (BF16, 144), (np.float16, 85)])
def test_img2col_enumerates_positions_by_taps(dtype, pos_k):
    launch, x, out = unfold("pos_k=32", f"pos_k={pos_k}", dtype)

    launch()

    framed = np.pad(x[0].astype(np.float32), [(0, 0), (2, 1), (0, 3)], constant_values=-7)
    matrix = np.array(
        [
            [framed[16 * c1 + c0, h + 2 * i, 2 * w + j] for c1, i, j, c0 in every(2, 2, 3, 16)]
            for h, w in every(7, 4)
        ]
    )
    np.testing.assert_array_equal(out, matrix[5:26, pos_k : pos_k + 48])


def test_img2col_slides_on_past_the_last_position():
    launch, x, out = unfold("pos_m=5, pos_k=32", "pos_m=11, pos_k=0")

    launch()

    framed = np.pad(x[0, :16].astype(np.float32), [(0, 0), (2, 0), (0, 3)], constant_values=-7)
    eighth_row = [[framed[c0, 7, 2 * w + j] for j, c0 in every(3, 16)] for w in range(4)]
    np.testing.assert_array_equal(out[17:], eighth_row)


@pytest.mark.parametrize(("offset", "codes"), [([16, 16], []), ([20, 24], ["ignored-argument"])])
def test_weights_are_moved_compactly_and_from_whole_fractals(offset, codes):
    w, out = integers((48, 64, 1, 1)), np.zeros((32, 16), np.float32)
    code = f"""
        weights = group(Space.Mat, [4, 3, 16, 16], T, 0, pl.FRACTAL_Z).next()
        unit = group(Space.Mat, [32, 32], T, 0x40000).next()
        left = group(Space.Left, [32, 32], T, 0)
        kind = pl.TileType(shape=[32, 48], dtype=T, target_memory=Space.Right, compact=0)
        right = pl.make_tile_group(type=kind, addrs=0, depth=1, mutex_ids="auto").next()
        acc = group(Space.Acc, [32, 16], pl.DT_FP32, 0).next()
        pl.load(weights, w, [0, 0, 0, 0])
        pl.load(unit, eye, [0, 0])
        pl.set_validshape(right, [32, 16])
        pl.move(left.current(), unit)
        pl.move(right, weights, {offset})
        pl.matmul(acc, left.current(), right)
        pl.store(out, acc, [0, 0])
    """

    report = tilelab.check(cube(code, w=w, eye=np.eye(32, dtype=np.float16), out=out))

    assert [finding.code for finding in report] == codes
    np.testing.assert_array_equal(out, w[16:32, 16:48, 0, 0].T)


@pytest.mark.parametrize(
    ("old", "new", "codes"),
    [
        ("pl.load(fmap, x, [0, 0, 0, 0])", "", ["unwritten"]),
        ("pl.load(fmap, x, [0, 0, 0, 0])", "pl.load(fmap, x, [0, 0, 1, 0])", ["out-of-bounds"]),
        ("[0, 0, 0, 0])", "[2**62, 0, -(2**62), 0])", ["out-of-bounds"]),
        ("[0, 0, 0, 0])", "[0, 16, 0, 0])", ["out-of-bounds"]),
        ("pos_k=32", "pos_k=160", ["out-of-bounds"]),
        ("pos_m=5", "pos_m=12", ["out-of-bounds"]),
        ("[top, 1,", "[top + 256, 1,", ["out-of-bounds"]),
        (
            "    config = ",
            "    pl.set_validshape(fmap, [1, top, top * 4, 7, 16])\n    config = ",
            ["valid-shape"],
        ),
        (
            "group(Space.Mat, [1, 2, 6, 7, 16], T, 0, pl.NC1HWC0).next()",
            "pl.make_tile(pl.TileType([1, 2, 6, 7, 16], T, Space.Mat, None, pl.NC1HWC0), addr=0)",
            ["pipe-race"],
        ),
    ],
)
def test_checker_sees_convolution_tiles(old, new, codes):
    assert [finding.code for finding in tilelab.check(unfold(old, new)[0])] == codes


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[1, 2, 6, 7, 16]", "[2, 6, 7, 16]", r"is \[N, C1, H, W, C0\], but this shape has 4"),
        ("7, 16], T", "7, 8], T", "C0, holds 32 bytes: 16 of"),
        ("[1, 2, 6, 7, 16]", "[1, 200, 60, 7, 16]", "larger than the Mat buffer"),
        ("Space.Mat, [1, 2", "Space.Vec, [1, 2", "must be in MemorySpace.Mat"),
        ("pl.NC1HWC0", "pl.NZ", "must be 2D"),
        ("pl.NC1HWC0", "pl.FRACTAL_Z", "multiple of 16, not 7"),
        ("[1, 2, 6, 7, 16]", "[2, 2, 6, 7, 16]", "N and D must be 1"),
        ("x, [0, 0, 0, 0]", "eye, [0, 0]", "loaded from a NCHW tensor"),
        ("pl.load(fmap", "pl.load_tile(fmap", "filled by pl.load"),
        ("pl.move(right, unit)", "pl.move(right, fmap)", "only weights are moved"),
        ("set_validshape(left, [21, 48]", "set_validshape(fmap, [6, 7]", "must have 5 items"),
        ("[32, 48], T", "[24, 48], T", "needs a multiple of 16"),
        ("stride=[1, 2]", "stride=[1, 64]", "`stride` is 64, but must be in 1..63"),
        ("kernel=[2, 3]", "kernel=[top, 3]", "kernel"),
        ("kernel=[2, 3]", "kernel=[20, 3]", "kernel is larger than the 6 by 7 map"),
        ("[top, 1, 0, 3]", "[1, 1]", "`padding` must have 4 items"),
        ("config=config", "config=3", "must be an Img2ColConfig"),
        ("pos_m=5", "pos_m=-1", "pos_m is -1"),
        ("pos_m=5", "pos_m=-top", "pos_m is -2"),
    ],
)
def test_refusals(old, new, message):
    with pytest.raises(PyptoProError, match=message):
        unfold(old, new)[0]()


def test_conv2d_agrees_with_torch():
    torch = pytest.importorskip("torch")
    x, w = integers((2, 20, 11, 9)), integers((24, 20, 3, 2), seed=1)
    out = np.zeros((2, 24, 6, 9), np.float32)

    cube(
        """
        fmap = group(Space.Mat, [1, 2, 16, 16, 16], T, 0, pl.NC1HWC0).next()
        weights = group(Space.Mat, [12, 2, 16, 16], T, 0x40000, pl.FRACTAL_Z).next()
        left = group(Space.Left, [32, 96], T, 0).next()
        right = group(Space.Right, [96, 32], T, 0).next()
        acc = group(Space.Acc, [32, 32], pl.DT_FP32, 0).next()
        config = pl.Img2ColConfig(kernel=[3, 2], stride=[2, 1], dilation=[1, 2], padding=[1] * 4)
        pl.load(weights, w, [0, 0, 0, 0])
        pl.set_validshape(fmap, [1, 2, 11, 9, 16])
        pl.set_validshape(right, [96, 24])
        width = fmap.valid_shape[3]
        for n in pl.range(2):
            pl.load(fmap, x, [n, 0, 0, 0])
            for m in pl.range(0, 54, 32):
                pl.set_validshape(left, [pl.min(32, 54 - m), 96])
                pl.set_validshape(acc, [pl.min(32, 54 - m), 24])
                for k in pl.range(0, 192, 96):
                    pl.img2col(left, fmap, config=config, pos_m=m, pos_k=k)
                    pl.move(right, weights, [k, 0])
                    if k == 0:
                        pl.matmul(acc, left, right)
                    else:
                        pl.matmul_acc(acc, acc, left, right)
                pl.store(out, acc, [n, 0, m // width, m % width])
        """,
        x=x,
        w=w,
        out=out,
    )()

    x, w = (torch.from_numpy(a).float() for a in (x, w))
    np.testing.assert_array_equal(out, torch.conv2d(x, w, None, (2, 1), 1, (1, 2)))


CONV3D = """
fmap = group(Space.Mat, [1, 1, 2, 5, 6, 16], T, 0, pl.NDC1HWC0).next()
weights = group(Space.Mat, [18, 1, 16, 16], T, 0x40000, pl.FRACTAL_Z_3D).next()
left = group(Space.Left, [32, 288], T, 0).next()
right = group(Space.Right, [288, 16], T, 0).next()
acc = group(Space.Acc, [32, 16], pl.DT_FP32, 0).next()
config = pl.Img2ColConfig(kernel=[3, 3], stride=[1, 1], dilation=[1, 1], padding=[1] * 4)
pl.set_validshape(acc, [30, 10])
for d in pl.range(3):
    for tap in pl.range(2):
        pl.load(fmap, x, [0, 0, d + tap, 0, 0])
        pl.img2col(left, fmap, config=config, pos_m=0, pos_k=0)
        pl.load(weights, w, [0, 0, tap, 0, 0])
        pl.move(right, weights, [0, 0])
        if tap == 0:
            pl.matmul(acc, left, right)
        else:
            pl.matmul_acc(acc, acc, left, right)
    pl.store(out, acc, [0, 0, d, 0, 0], relu_pre_mode=pl.ReluPreMode.NormalRelu)
"""


def conv3d(code=CONV3D):
    x, w = integers((1, 17, 4, 5, 6)), integers((10, 17, 2, 3, 3), seed=1)
    out = np.zeros((1, 10, 3, 5, 6), np.float16)
    return tilelab.check(cube(code, x=x, w=w, out=out)), x, w, out


def test_conv3d_with_relu_agrees_with_torch():
    torch = pytest.importorskip("torch")

    findings, x, w, out = conv3d()

    x, w = (torch.from_numpy(a).float() for a in (x, w))
    np.testing.assert_array_equal(out, torch.conv3d(x, w, padding=(0, 1, 1)).relu())
    assert not list(findings)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[0, 0, d, 0, 0]", "[0, 0, d, 0, 1]", "on axis 2"),
        ("weights, [0, 0]", "weights, [tap * 16, 0]", "288, 16"),
    ],
)
def test_store_and_weights_that_overrun_are_findings(old, new, cause):
    findings = list(conv3d(CONV3D.replace(old, new))[0])

    assert findings[0].code == "out-of-bounds"
    assert cause in findings[0].message


def test_refusal_names_img2col():
    with pytest.raises(PyptoProError, match=r"pl\.img2col: pos_m is -1"):
        conv3d(CONV3D.replace("pos_m=0", "pos_m=d - 1"))
