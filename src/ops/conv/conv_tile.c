/* The types and valid shapes of convolution tiles. */
#include <inttypes.h>

#include "machine/fractal.h"
#include "ops/conv/conv.h"

enum { PACKED_WEIGHT_RANK = 4, PLANAR_RANK = 5, VOLUME_RANK = 6 };

static bool check_rank(const tl_verifier *v, tl_layout layout, uint32_t rank)
{
    static const struct {
        uint32_t least, most;
        const char *axes;
    } forms[TL_LAYOUTS] = {
        [TL_NC1HWC0] = {PLANAR_RANK, PLANAR_RANK, "[N, C1, H, W, C0]"},
        [TL_NDC1HWC0] = {VOLUME_RANK, VOLUME_RANK, "[N, D, C1, H, W, C0]"},
        [TL_FRACTAL_Z] = {PACKED_WEIGHT_RANK, PLANAR_RANK,
                          "[C1*H*W, N/16, 16, C0] or [C1, H, W, N, C0]"},
        [TL_FRACTAL_Z_3D] = {PACKED_WEIGHT_RANK, PACKED_WEIGHT_RANK, "[C1*D*H*W, N/16, 16, C0]"},
    };
    return (rank >= forms[layout].least && rank <= forms[layout].most) ||
           tl_refuse_by(v, "conv-shape", "a %s tile is %s, but this shape has %u dimensions",
                        tl_layout_names[layout], forms[layout].axes, rank);
}

static bool check_inner_axes(const tl_verifier *v, const tl_tile_type *tile)
{
    uint32_t last = tile->axes[tile->rank - 1], before = tile->axes[tile->rank - 2];
    if (last != tile->cols)
        return tl_refuse_by(v, "conv-shape", "the last axis, C0, holds 32 bytes: %u of %s, not %u",
                            tile->cols, tl_dtype_name(tile->dtype), last);
    if (tile->rank == PACKED_WEIGHT_RANK && before != TL_FRACTAL_LINES)
        return tl_refuse_by(v, "conv-shape", "axis 2 of %s must be 16, not %u",
                            tl_layout_names[tile->layout], before);
    return tile->layout != TL_FRACTAL_Z || before % TL_FRACTAL_LINES == 0 ||
           tl_refuse_by(v, "conv-shape", "N of FRACTAL_Z must be a multiple of 16, not %u", before);
}

/* The axes that make up a line, or a fractal of weights, are always whole. */
static uint32_t least_extent(const tl_tile_type *tile, uint32_t axis)
{
    uint32_t whole = tile->rank == PACKED_WEIGHT_RANK ? 2 : 1;
    return axis + whole >= tile->rank ? tile->axes[axis] : 1;
}

static bool check_valid_extent(const tl_verifier *v, const tl_tile_type *tile, uint32_t axis,
                               const tl_value *extent)
{
    tl_phrase name = {""};
    tl_phrase_add(&name, "axis %u of the valid shape", axis);
    return tl_require_range(v, name.text, extent, least_extent(tile, axis), tile->axes[axis]);
}

static bool read_valid_axes(const tl_verifier *v, tl_tile_type *tile, int operand)
{
    if (!tl_require_items(v, operand, tile->rank))
        return false;
    for (uint32_t axis = 0; axis < tile->rank; axis++) {
        const tl_value *extent = &v->instr->arg[operand].items[axis];
        if (extent->constant == TL_DYNAMIC)
            continue;
        if (!check_valid_extent(v, tile, axis, extent))
            return false;
        tile->valid_axes[axis] = (uint16_t)extent->constant;
    }
    return true;
}

static bool read_axes(const tl_verifier *v, tl_tile_type *tile, const tl_value *shape)
{
    uint32_t capacity = tl_buffers[TL_MAT].capacity, most = capacity / TL_BLOCK_BYTES;
    tile->rank = (uint16_t)shape->count;
    tile->rows = 1;
    for (uint32_t axis = 0; axis < tile->rank; axis++) {
        if (!tl_require_range(v, "an extent of the shape", &shape->items[axis], 1, most))
            return false;
        tile->valid_axes[axis] = tile->axes[axis] = (uint16_t)shape->items[axis].constant;
        tile->rows *= axis + 1 < tile->rank ? tile->axes[axis] : 1;
        if (tile->rows > most)
            return tl_refuse_by(v, "conv-size",
                                "the tile is larger than the Mat buffer, which holds %u bytes",
                                capacity);
    }
    tile->valid_rows = tile->rows;
    tile->valid_cols = tile->cols = TL_BLOCK_BYTES / (uint32_t)tl_dtype_size(tile->dtype);
    tile->pitch = TL_BLOCK_BYTES;
    tile->bytes = tile->rows * TL_BLOCK_BYTES;
    return true;
}

bool tl_lay_out_conv_tile(const tl_verifier *v, tl_tile_type *tile, tl_conv_declaration operands)
{
    const tl_dtype_set dtypes =
        (TL_NUMBERS & ~(TL_DT(INT64) | TL_DT(UINT64))) | TL_DT(FP8E4M3FN) | TL_DT(FP8E5M2);
    const tl_value *shape = &v->instr->arg[operands.shape];
    const char *layout = tl_layout_names[tile->layout];
    if (tile->space != TL_MAT)
        return tl_refuse_by(v, "conv-space", "a %s tile must be in MemorySpace.Mat, not %s", layout,
                            tl_space_names[tile->space]);
    if (tl_given(v->instr, operands.fractal) || tile->pad != TL_PAD_NULL || tile->compact > 1)
        return tl_refuse_by(v, "conv-options", "a %s tile takes no fractal, pad or compact=2",
                            layout);
    if (!tl_dtype_in(tile->dtype, dtypes))
        return tl_refuse_by(v, "conv-dtype", "a %s tile must be %s, not %s", layout,
                            tl_dtypes_phrase(dtypes).text, tl_dtype_name(tile->dtype));
    return check_rank(v, tile->layout, shape->count) && read_axes(v, tile, shape) &&
           check_inner_axes(v, tile) &&
           (!tl_given(v->instr, operands.valid_shape) ||
            read_valid_axes(v, tile, operands.valid_shape));
}

tl_conv_shape tl_conv_shape_of(const tl_tile *tile)
{
    uint32_t a[TL_MAX_TILE_RANK], c0 = tile->type->cols;
    for (uint32_t axis = 0; axis < TL_MAX_TILE_RANK; axis++)
        a[axis] = tl_valid_axis(tile, axis);
    if (tile->type->layout == TL_NC1HWC0)
        return (tl_conv_shape){a[0], 1, a[1], a[2], a[3], c0};
    if (tile->type->layout == TL_NDC1HWC0)
        return (tl_conv_shape){a[0], a[1], a[2], a[3], a[4], c0};
    if (tile->type->rank == PLANAR_RANK)
        return (tl_conv_shape){a[3], 1, a[0], a[1], a[2], c0};
    return (tl_conv_shape){a[1] * TL_FRACTAL_LINES, 1, a[0], 1, 1, c0};
}

enum { TILE, EXTENTS, AXIS = EXTENTS };

static bool verify_set_validshape(tl_verifier *v)
{
    const tl_tile_type *tile = tl_tile_type_of(v->instr, TILE);
    if (!tl_require_items(v, EXTENTS, tile->rank))
        return false;
    for (uint32_t axis = 0; axis < tile->rank; axis++)
        if (!check_valid_extent(v, tile, axis, &v->instr->arg[EXTENTS].items[axis]))
            return false;
    return true;
}

static uint16_t clipped_extent(tl_core *core, const tl_step *step, uint32_t axis)
{
    const tl_instr *instr = step->instr;
    const tl_tile_type *type = tl_tile_type_of(instr, TILE);
    int64_t extent = tl_item_at(core, step, EXTENTS, axis);
    uint32_t least = least_extent(type, axis), most = type->axes[axis];
    if (extent >= least && extent <= most)
        return (uint16_t)extent;
    tl_find(core, instr, TL_VALID_SHAPE,
            "axis %u of the valid shape of `%s` is %" PRId64 ", outside %u..%u, and was "
            "clipped" TL_HINT "bound it with pl.min, and skip a tile that is empty",
            axis, tl_name_of(instr, TILE), extent, least, most);
    return (uint16_t)(extent < least ? least : most);
}

static tl_status exec_set_validshape(tl_core *core, const tl_step *step)
{
    tl_tile *tiles = tl_handle_at(core, step, TILE);
    uint32_t count = 1;
    if (tl_type_of(step->instr, TILE)->kind == TL_GROUP) {
        tl_group *group = tl_handle_at(core, step, TILE);
        tiles = group->tiles;
        count = group->depth;
    }
    for (uint32_t axis = 0; axis < tiles->type->rank; axis++) {
        uint16_t extent = clipped_extent(core, step, axis);
        for (uint32_t i = 0; i < count; i++)
            tiles[i].valid_axes[axis] = extent;
    }
    return TL_GO_ON;
}

static bool verify_valid_extent(tl_verifier *v)
{
    return tl_require_range(v, "the axis", &v->instr->arg[AXIS], 0,
                            tl_tile_type_of(v->instr, TILE)->rank - 1) &&
           tl_yield_scalar(v, TL_INT64);
}

static tl_status exec_valid_extent(tl_core *core, const tl_step *step)
{
    const tl_tile *tile = tl_handle_at(core, step, TILE);
    return tl_give_int(core, step, tl_valid_axis(tile, (uint32_t)step->instr->arg[AXIS].constant));
}

static const tl_family set_validshape = {
    .operands = {{"tile", TL_TILE | TL_GROUP}, {"shape", TL_INDEX | TL_LIST}},
    .verify = verify_set_validshape,
    .exec = exec_set_validshape,
    .changes_state = true,
};

static const tl_family valid_extent = {
    .operands = {{"tile", TL_TILE}, {"axis", TL_FIXED}},
    .result = TL_SCALAR,
    .verify = verify_valid_extent,
    .exec = exec_valid_extent,
    .also_runs = TL_IN_THREADS,
};

const tl_op tl_conv_set_validshape = {"set_validshape", &set_validshape,
                                      .doc = "Give each axis of a convolution tile its extent."};
const tl_op tl_conv_valid_extent = {"tile.valid_extent", &valid_extent};
