/* Rules for loads and stores. Those that only a store from Acc has are the cube's. */
#include <inttypes.h>

#include "machine/fractal.h"
#include "rules/checks.h"

#define FP4 (TL_DT(FP4E2M1) | TL_DT(FP4E1M2))
#define WIDE (TL_DT(INT64) | TL_DT(UINT64))
#define MOVABLE (TL_NUMBERS | TL_BYTE_FLOATS | FP4)

enum { BOX_BYTES = 512, MOST_L1_ROWS = 16384 };
enum { NOT_ALLOC_CLEAN = 4 }; /* In TLoadL2Hint, where NotAllocDrop follows it. */

/* A load or a store, whichever way it goes. */
typedef struct transfer {
    const tl_tile_type *tile;
    const tl_type *tensor;
    const char *tile_name;
    const char *tensor_name;
    const tl_value *offsets;
    const tl_value *order;
    bool in_tiles;
    bool is_plain; /* The tile is a matrix in Vec or Mat. */
} transfer;

static transfer transfer_of(const tl_judge *judge)
{
    static const tl_value absent = {0};
    const tl_instr *instr = judge->instr;
    int tile = tl_kind_of(&instr->arg[0]) == TL_TILE ? 0 : 1;
    int order = tl_operand_named(judge, "order");
    const tl_tile_type *type = tl_tile_type_of(instr, tile);
    return (transfer){
        .tile = type,
        .tensor = tl_type_of(instr, !tile),
        .tile_name = tl_name_of(instr, tile),
        .tensor_name = tl_name_of(instr, !tile),
        .offsets = &instr->arg[2],
        .order = order >= 0 ? &instr->arg[order] : &absent,
        .in_tiles = tl_operand_named(judge, "tile_offsets") >= 0,
        .is_plain = type->space != TL_ACC && (TL_BIT(type->layout) & TL_ANY_LAYOUT) &&
                    !judge->program->padded_rows,
    };
}

/* The layout by which the device walks the tensor: DN under a descending order, and for a DN tile
 * of one column. */
static tl_layout tensor_layout(const transfer *t)
{
    if (t->tensor->layout == TL_NZ)
        return TL_NZ;
    bool descends =
        t->order->count >= 2 && t->order->items[0].constant > t->order->items[1].constant;
    return descends || (t->tile->layout == TL_DN && t->tile->cols == 1) ? TL_DN : TL_ND;
}

static void check_dtypes(const tl_judge *judge)
{
    transfer t = transfer_of(judge);
    bool blames_tile = !tl_dtype_in(t.tile->dtype, MOVABLE);
    if (t.is_plain && (blames_tile || !tl_dtype_in(t.tensor->dtype, MOVABLE)))
        tl_breach(judge, "`%s` is %s", blames_tile ? t.tile_name : t.tensor_name,
                  tl_dtype_name(blames_tile ? t.tile->dtype : t.tensor->dtype));
}

static void report_layouts(const tl_judge *judge, const transfer *t)
{
    static const char *const ways[TL_LAYOUTS] = {
        [TL_ND] = "in ascending order", [TL_DN] = "in descending order", [TL_NZ] = "as NZ"};
    tl_breach(judge, "`%s` is %s with layout %s in %s, and `%s` is walked %s", t->tile_name,
              tl_dtype_name(t->tile->dtype), tl_layout_names[t->tile->layout],
              tl_space_names[t->tile->space], t->tensor_name, ways[tensor_layout(t)]);
}

static void check_vec_layout(const tl_judge *judge)
{
    transfer t = transfer_of(judge);
    if (t.is_plain && t.tile->space == TL_VEC && t.tile->layout != tensor_layout(&t))
        report_layouts(judge, &t);
}

/* The dtypes that a load into L1 takes, by the layouts of the tensor and of the tile. */
static const tl_dtype_set l1_dtypes[TL_LAYOUTS][TL_LAYOUTS] = {
    [TL_ND] = {[TL_NZ] = MOVABLE & ~WIDE, [TL_ND] = WIDE},
    [TL_DN] = {[TL_NZ] = MOVABLE & ~WIDE & ~FP4, [TL_ZN] = MOVABLE},
    [TL_NZ] = {[TL_NZ] = MOVABLE},
};

static bool loads_l1_data(const transfer *t)
{
    return t->is_plain && t->tile->space == TL_MAT && !tl_holds_scales(t->tile);
}

static void check_l1_layout(const tl_judge *judge)
{
    transfer t = transfer_of(judge);
    if (loads_l1_data(&t) && l1_dtypes[tensor_layout(&t)][t.tile->layout] == 0)
        report_layouts(judge, &t);
}

static void check_l1_dtype(const tl_judge *judge)
{
    transfer t = transfer_of(judge);
    tl_dtype_set allowed = l1_dtypes[tensor_layout(&t)][t.tile->layout];
    if (loads_l1_data(&t) && allowed != 0 && tl_dtype_in(t.tile->dtype, MOVABLE & ~allowed))
        report_layouts(judge, &t);
}

static void check_l1_same_dtype(const tl_judge *judge)
{
    transfer t = transfer_of(judge);
    if (loads_l1_data(&t) && t.tile->layout == TL_ND)
        tl_check_same_dtype(judge);
}

static void check_l1_fractal(const tl_judge *judge)
{
    transfer t = transfer_of(judge);
    bool cuts_boxes = t.tensor->layout != TL_NZ && (t.tile->layout == TL_NZ || t.order->count == 3);
    if (loads_l1_data(&t) && cuts_boxes && t.tile->fractal != BOX_BYTES)
        tl_breach(judge, "`%s` has fractal=%u", t.tile_name, t.tile->fractal);
}

static void check_l1_rows(const tl_judge *judge)
{
    transfer t = transfer_of(judge);
    if (loads_l1_data(&t) && t.order->count != 3 && t.tile->rows > MOST_L1_ROWS)
        tl_breach(judge, "`%s` has %u rows", t.tile_name, t.tile->rows);
}

static void check_l1_hint(const tl_judge *judge)
{
    transfer t = transfer_of(judge);
    if (t.is_plain && t.tile->space == TL_MAT)
        tl_check_choices(judge);
}

static void check_wide_pad(const tl_judge *judge)
{
    transfer t = transfer_of(judge);
    if (tl_dtype_in(t.tile->dtype, WIDE) &&
        (t.tile->pad == TL_PAD_MIN || t.tile->pad == TL_PAD_MAX))
        tl_breach(judge, "`%s` is %s and has pad=TilePad.%s", t.tile_name,
                  tl_dtype_name(t.tile->dtype), t.tile->pad == TL_PAD_MIN ? "min" : "max");
}

static void check_phase_axis(const tl_judge *judge)
{
    transfer t = transfer_of(judge);
    if (t.tile->space != TL_MAT || !tl_holds_scales(t.tile))
        return;
    if (t.tensor->shape[t.tensor->rank - 1] != TL_SCALE_PAIR)
        tl_breach(judge, "the last extent of `%s` is not the constant 2", t.tensor_name);
    else if (!t.offsets->items[t.tensor->rank - 1].reg->constant)
        tl_breach(judge, "the last offset into `%s` is known only at run time", t.tensor_name);
}

static void check_nz_tile(const tl_judge *judge)
{
    transfer t = transfer_of(judge);
    if (!t.is_plain || t.tensor->layout != TL_NZ)
        return;
    tl_fractal_shape unit = tl_fractal_of(t.tile);
    if (t.tile->rows % unit.rows != 0 || t.tile->cols % unit.cols != 0)
        tl_breach(judge, "`%s` is [%u, %u], but a fractal of `%s` is [%u, %u]", t.tile_name,
                  t.tile->rows, t.tile->cols, t.tensor_name, unit.rows, unit.cols);
}

static void check_vector_tile(const tl_judge *judge)
{
    transfer t = transfer_of(judge);
    if (!judge->program->padded_rows && t.tensor->rank == 1 && t.tile->rows > 1 && t.tile->cols > 1)
        tl_breach(judge, "`%s` has one axis, but `%s` is [%u, %u]", t.tensor_name, t.tile_name,
                  t.tile->rows, t.tile->cols);
}

static void check_matrix_tensor(const tl_judge *judge)
{
    transfer t = transfer_of(judge);
    if (!judge->program->padded_rows && t.tensor->rank == 1)
        tl_breach(judge, "`%s` has one axis", t.tensor_name);
}

/* The elements in one step of the offset on that axis. PyPTO gives the lower of the tile's two axes
 * the tile's rows, even if the order transposes. */
static int64_t step_on(const transfer *t, int axis)
{
    if (!t->in_tiles)
        return 1;
    if (t->tensor->rank == 1)
        return t->tile->cols == 1 ? t->tile->rows : t->tile->cols;
    int64_t second = t->tensor->rank - 1 - tl_holds_scales(t->tile), first = second - 1;
    if (t->order->count == 2) {
        first = t->order->items[0].constant;
        second = t->order->items[1].constant;
    }
    if (axis != first && axis != second)
        return 1;
    return axis < first || axis < second ? t->tile->rows : t->tile->cols;
}

static void check_offsets(const tl_judge *judge)
{
    transfer t = transfer_of(judge);
    for (int axis = 0; axis < t.tensor->rank && (uint32_t)axis < t.offsets->count; axis++) {
        const tl_value *offset = &t.offsets->items[axis];
        int64_t extent = t.tensor->shape[axis];
        if (!offset->reg->constant)
            continue;
        if (offset->constant < 0)
            tl_breach(judge, "the offset on axis %d of `%s` is %s", axis, t.tensor_name,
                      offset->reg->name);
        else if (extent > 0 && offset->constant > (extent - 1) / step_on(&t, axis))
            tl_breach(judge,
                      "the offset on axis %d of `%s` is %" PRId64 "%s, but that axis has %" PRId64
                      " elements",
                      axis, t.tensor_name, offset->constant, step_on(&t, axis) > 1 ? " tiles" : "",
                      extent);
    }
}

static void check_atomic_dtype(const tl_judge *judge)
{
    if (transfer_of(judge).is_plain && judge->instr->is_atomic)
        tl_check_dtypes(judge);
}

#define LOADS "load load_tile"
#define STORES "store store_tile"
#define TRANSFERS LOADS " " STORES

const tl_rule tl_transfer_rules[] = {
    {"transfer-dtype", TRANSFERS,
     "A transfer moves integers of 8 to 64 bits, FP16, BF16, FP32, 8-bit floats, FP4E2M1 or "
     "FP4E1M2.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", check_dtypes,
     .hint = "declare both as DT_UINT8"},
    {"transfer-width", TRANSFERS, "A tensor and a tile in Vec or Mat have elements of one width.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_ISA, "TLoad.hpp, TStore.hpp", .is_fatal = true},
    {"transfer-tensor-layout", TRANSFERS,
     "The tensor is ND or NZ. An NZ tensor goes with an NZ tile, and in Vec no other does.",
     TL_INVALID_FORMAT, TL_ALWAYS, TL_FROM_MANUAL, "Layout.md, load.md", .is_fatal = true},
    {"load-vec-layout", LOADS,
     "A load into Vec converts no layout: an ascending order fills an ND tile or a single column, "
     "and a descending order a DN tile.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_ISA, "tload_common.hpp", check_vec_layout,
     .hint = "load the matrix as it lies into an ND tile, and turn it with pl.transpose"},
    {"store-vec-layout", STORES, "A DN tile is stored only if it has one column.", TL_INVALID_TYPE,
     TL_ALWAYS, TL_FROM_ISA, "TStore.hpp", check_vec_layout,
     .hint = "reinterpret it as its ND transpose, and turn that with pl.transpose"},
    {"load-l1-layout", LOADS,
     "In Mat, an ascending order fills an NZ or ND tile, and a descending order an NZ or ZN tile.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", check_l1_layout,
     .hint = "a tile with layout=pl.NZ takes either order"},
    {"load-l1-dtype", LOADS,
     "In Mat, an ND tile is loaded only with 64-bit integers. An NZ tile takes those only from an "
     "NZ tensor, and takes no 4-bit floats in descending order.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", check_l1_dtype},
    {"load-l1-same-dtype", LOADS, "An ND tile in Mat has the dtype of the tensor that fills it.",
     TL_INVALID_TYPE, TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py", check_l1_same_dtype,
     "dst_tile src_tensor"},
    {"load-l1-fractal", LOADS, "A load from an ND tensor makes NZ boxes of 512 bytes.",
     TL_INVALID_FORMAT, TL_ALWAYS, TL_FROM_ISA, "tload_common.hpp", check_l1_fractal,
     .hint = "leave `fractal` out"},
    {"load-l1-rows", LOADS, "A tile that is loaded into Mat has at most 16384 rows.",
     TL_INVALID_SHAPE, TL_ALWAYS, TL_FROM_ISA, "tload_common.hpp", check_l1_rows},
    {"load-l1-cache-mode", LOADS, "`NotAllocClean` and `NotAllocDrop` are only for loads into Vec.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", check_l1_hint,
     "l2_cache_mode", TL_BIT(NOT_ALLOC_CLEAN) - 1},
    {"load-64-bit-pad", LOADS, "A load pads 64-bit elements only with zeros.", TL_INVALID_ARGUMENT,
     TL_ALWAYS, TL_FROM_ISA, "tload_common.hpp", check_wide_pad},
    {"transfer-nz-tile", TRANSFERS,
     "A tile that goes to or from an NZ tensor is declared in whole fractals.", TL_INVALID_FORMAT,
     TL_SINCE_2026_12, TL_FROM_CODE_GENERATOR, "ValidateNZTransfer", check_nz_tile},
    {"transfer-vector-tile", TRANSFERS,
     "A tensor of one axis goes with a tile of one row or one column.", TL_INVALID_SHAPE,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py", check_vector_tile,
     .hint = "give the tensor two axes with pl.make_tensor"},
    {"transfer-tensor-rank", TRANSFERS, "The tensor has at least two axes.", TL_INVALID_SHAPE,
     TL_UNTIL_2026_08, TL_FROM_FRONT_END, "block_ops.py", check_matrix_tensor,
     .hint = "declare it as [1, n]"},
    {"transfer-offset-count", TRANSFERS, "There is one offset for each axis of the tensor.",
     TL_INVALID_SHAPE, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"transfer-offset-range", TRANSFERS,
     "A constant offset is not negative, and lies within its axis if that has a static extent.",
     TL_INVALID_VAL, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", check_offsets},
    {"transfer-order", TRANSFERS,
     "`order` names no axis twice, and for an NZ tensor names the last two in ascending order.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"store-order", STORES, "The `order` of a store ascends.", TL_INVALID_ARGUMENT, TL_ALWAYS,
     TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"store-atomic-dtype", STORES, "An atomic store adds INT8, INT16, INT32, FP16, BF16 or FP32.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_ISA, "TStore.hpp", check_atomic_dtype, "dst_tensor",
     TL_FLOATS | (TL_SIGNED_INTS & ~WIDE)},
    {"load-merged-axes", "load",
     "An order of three axes ascends to the tensor's last axis or is the reverse of that, and the "
     "offset on its middle axis is the constant 0.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"load-merged-layout", "load",
     "An ascending order of three axes fills an NZ tile, and a descending one a ZN tile.",
     TL_INVALID_FORMAT, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"load-merged-dtype", "load",
     "Under an order of three axes, tile and tensor have one dtype of 8, 16 or 32 bits.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"load-scales-dtype", LOADS, "MX scales are loaded from a tensor of FP8E8M0.", TL_INVALID_TYPE,
     TL_ALWAYS, TL_FROM_ISA, "TLoad.hpp", .is_fatal = true},
    {"load-scales-rank", LOADS, "A tensor of MX scales has at least three axes.", TL_INVALID_SHAPE,
     TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"load-scales-phase", LOADS,
     "The last axis of a tensor of MX scales has the static extent 2, and its offset is the "
     "constant 0.",
     TL_INVALID_SHAPE, TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py", check_phase_axis},
    {0},
};
