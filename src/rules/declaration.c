/* Rules for tile types, tiles and the handles that derive from them. */
#include <inttypes.h>

#include "machine/fractal.h"
#include "rules/checks.h"

enum { SCALE_BOX_BYTES = 32, BOX_BYTES = 512, ACC_BOX_BYTES = 1024 };

/* The type of the tile or group that the call makes. NULL for a convolution tile, which has no
 * boxes, and for the padded tiles on which the C API runs a single op. */
static const tl_tile_type *declared(const tl_judge *judge)
{
    if (judge->instr->result_count == 0 || judge->program->padded_rows)
        return NULL;
    const tl_tile_type *tile = judge->instr->result[0]->type.tile;
    return TL_BIT(tile->layout) & TL_ANY_LAYOUT ? tile : NULL;
}

/* PyPTO counts a 4-bit element as a byte here. */
static uint32_t elements_per_block(const tl_tile_type *tile)
{
    return TL_BLOCK_BYTES / (uint32_t)tl_dtype_size(tile->dtype);
}

static tl_fractal_shape box_of(const tl_tile_type *tile)
{
    uint32_t across = elements_per_block(tile);
    if (tile->fractal == ACC_BOX_BYTES)
        across = TL_FRACTAL_LINES;
    else if (tile->fractal == SCALE_BOX_BYTES)
        across = TL_SCALE_PAIR;
    return tl_is_turned(tile->layout) ? (tl_fractal_shape){across, TL_FRACTAL_LINES}
                                      : (tl_fractal_shape){TL_FRACTAL_LINES, across};
}

static void check_boxes(const tl_judge *judge)
{
    const tl_tile_type *tile = declared(judge);
    if (tile == NULL || !tl_is_fractal(tile->layout))
        return;
    tl_fractal_shape box = box_of(tile);
    bool has_any_rows =
        tile->space == TL_VEC || tile->fractal == SCALE_BOX_BYTES || tile->rows == 1;
    uint32_t rows = has_any_rows ? tile->rows : tl_round_up(tile->rows, box.rows);
    uint32_t cols = tl_round_up(tile->cols, box.cols);
    if (rows != tile->rows || cols != tile->cols)
        tl_breach(judge,
                  "a [%u, %u] tile of %s in layout %s has boxes of [%u, %u], so the next shape "
                  "that fits is [%u, %u]",
                  tile->rows, tile->cols, tl_dtype_name(tile->dtype), tl_layout_names[tile->layout],
                  box.rows, box.cols, rows, cols);
}

static void check_line(const tl_judge *judge)
{
    const tl_tile_type *tile = declared(judge);
    if (tile == NULL || tl_is_fractal(tile->layout))
        return;
    bool by_columns = tile->layout == TL_DN || (tile->cols == 1 && tile->space != TL_BIAS);
    uint32_t line = by_columns ? tile->rows : tile->cols;
    if (line % elements_per_block(tile) != 0)
        tl_breach(judge, "this tile of %s in %s has %u %s, which is no multiple of %u",
                  tl_dtype_name(tile->dtype), tl_space_names[tile->space], line,
                  by_columns ? "rows" : "columns", elements_per_block(tile));
}

/* The verifier makes a vector tile of one column DN, so this goes back to what the kernel wrote. */
static void check_one_column(const tl_judge *judge)
{
    const tl_tile_type *tile = declared(judge);
    if (tile == NULL || tile->cols != 1 || (tile->space == TL_VEC && tile->has_default_layout))
        return;
    const tl_site *definition = judge->instr->arg[0].reg->definitions;
    tl_judge at_type = *judge;
    at_type.instr = definition != NULL ? definition->instr : judge->instr;
    int written = tl_operand_named(&at_type, "layout");
    tl_layout layout = written < 0 || tile->has_default_layout
                           ? tile->layout
                           : (tl_layout)at_type.instr->arg[written].constant;
    if (layout != TL_DN)
        tl_breach(judge, "this [%u, 1] tile has layout %s", tile->rows, tl_layout_names[layout]);
}

static void check_fractal(const tl_judge *judge)
{
    const tl_tile_type *tile = declared(judge);
    if (tile != NULL && tile->fractal != SCALE_BOX_BYTES && tile->fractal != BOX_BYTES &&
        tile->fractal != ACC_BOX_BYTES)
        tl_breach(judge, "this tile has fractal=%u", tile->fractal);
}

static void check_bias_rows(const tl_judge *judge)
{
    const tl_tile_type *tile = declared(judge);
    if (tile != NULL && tile->space == TL_BIAS && tile->rows != 1)
        tl_breach(judge, "this tile in Bias has %u rows", tile->rows);
}

static void check_left_layout(const tl_judge *judge)
{
    const tl_tile_type *tile = declared(judge);
    if (tile != NULL && tile->space == TL_LEFT && tile->layout != TL_NZ)
        tl_breach(judge, "this tile in Left has layout %s", tl_layout_names[tile->layout]);
}

static void check_plain_l1(const tl_judge *judge)
{
    const tl_tile_type *tile = declared(judge);
    if (tile != NULL && tile->space == TL_MAT && !tl_is_fractal(tile->layout) &&
        (tile->layout == TL_DN || tl_dtype_bits(tile->dtype) != 64))
        tl_breach(judge, "this tile of %s in Mat has layout %s", tl_dtype_name(tile->dtype),
                  tl_layout_names[tile->layout]);
}

static void check_even_columns(const tl_judge *judge)
{
    const tl_tile_type *tile = declared(judge);
    if (tile != NULL && tl_dtype_in(tile->dtype, TL_NIBBLES) && tile->cols % 2 != 0)
        tl_breach(judge, "this tile of %s has %u columns", tl_dtype_name(tile->dtype), tile->cols);
}

static void check_spare_row(const tl_judge *judge)
{
    const tl_tile_type *tile = declared(judge);
    if (tile != NULL && tile->compact == 2 && tile->space != TL_VEC)
        tl_breach(judge, "this tile in %s has compact=2", tl_space_names[tile->space]);
}

static void check_compact_3(const tl_judge *judge)
{
    const tl_tile_type *tile = declared(judge);
    if (tile != NULL && tile->pads_last_fractal)
        tl_breach(judge, "this tile has compact=3");
}

/* A slice has a valid shape of its own, and no maker. */
static void check_open_valid_shape(const tl_judge *judge)
{
    const tl_type *type = tl_type_of(judge->instr, 0);
    if (type->tile->has_fixed_valid_shape && type->maker != NULL)
        tl_breach(judge, "the type of `%s` fixes its valid shape at [%u, %u]",
                  tl_name_of(judge->instr, 0), type->tile->valid_rows, type->tile->valid_cols);
}

static void check_plain_slice(const tl_judge *judge)
{
    const tl_tile_type *tile = tl_tile_type_of(judge->instr, 0);
    if (tile->space != TL_VEC || tl_is_fractal(tile->layout))
        tl_breach(judge, "`%s` has layout %s in %s", tl_name_of(judge->instr, 0),
                  tl_layout_names[tile->layout], tl_space_names[tile->space]);
}

static void check_slice_start(const tl_judge *judge)
{
    const tl_tile_type *tile = tl_tile_type_of(judge->instr, 0);
    const tl_value *starts = judge->instr->arg[tl_operand_named(judge, "starts")].items;
    for (int axis = 0; axis < 2; axis++) {
        uint32_t valid = axis == 0 ? tile->valid_rows : tile->valid_cols;
        if (starts[axis].reg->constant && starts[axis].constant >= valid)
            tl_breach(judge, "the slice starts at %s %" PRId64 ", but only %u of `%s` are valid",
                      axis == 0 ? "row" : "column", starts[axis].constant, valid,
                      tl_name_of(judge->instr, 0));
    }
}

#define DECLARATIONS "make_tile make_tile_group"

const tl_rule tl_declaration_rules[] = {
    {"tile-rank", "", "A tile has two axes, unless its layout is a convolution's.",
     TL_INVALID_SHAPE, TL_ALWAYS, TL_FROM_MANUAL, "TileType.md", .is_fatal = true},
    {"tile-on-chip", "", "A tile's memory space is not DDR.", TL_INVALID_TILE, TL_ALWAYS,
     TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"tile-layout", "", "A tile has a layout that its memory space can hold.", TL_INVALID_FORMAT,
     TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"left-tile-layout", DECLARATIONS, "A tile in Left has layout NZ; ZZ is for older devices.",
     TL_INVALID_VAL, TL_ALWAYS, TL_FROM_UNIT_TEST, "test_block_ops.py", check_left_layout,
     .hint = "leave `layout` out"},
    {"l1-tile-layout", DECLARATIONS,
     "A tile in Mat is not DN, and is ND only with 64-bit integers.", TL_INVALID_VAL,
     TL_UNTIL_2026_08, TL_FROM_FRONT_END, "block_ops.py", check_plain_l1},
    {"one-column-layout", DECLARATIONS,
     "A tile of one column has layout DN, or is in Vec and names none.", TL_INVALID_FORMAT,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py", check_one_column,
     .hint = "pass layout=pl.DN, or widen the tile"},
    {"vec-tile-line", "",
     "The rows of an ND tile in Vec, or the columns of a DN one, are a multiple of 32 bytes.",
     TL_INVALID_SHAPE, TL_ALWAYS, TL_FROM_ISA, "pto_tile.hpp", .is_fatal = true},
    {"tile-line", DECLARATIONS " reinterpret",
     "In the cube's buffers too, the rows of an ND tile and the columns of a DN tile are a "
     "multiple of 32 bytes.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_ISA, "pto_tile.hpp", check_line,
     .hint = "declare a larger tile, and narrow it with pl.set_validshape"},
    {"tile-whole-boxes", DECLARATIONS " reinterpret",
     "A fractal tile is whole boxes wide. It is whole boxes high too, unless it is in Vec, has one "
     "row or holds MX scales.",
     TL_INVALID_VAL, TL_ALWAYS, TL_FROM_ISA, "pto_tile.hpp", check_boxes,
     .hint = "declare that shape, and narrow it with pl.set_validshape"},
    {"tile-even-columns", DECLARATIONS, "A 4-bit tile has an even number of columns.",
     TL_INVALID_SHAPE, TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py", check_even_columns},
    {"bias-tile-rows", DECLARATIONS, "A tile in Bias has one row.", TL_INVALID_SHAPE, TL_ALWAYS,
     TL_FROM_FRONT_END, "block_ops.py", check_bias_rows},
    {"tile-fractal", DECLARATIONS, "`fractal` is 32, 512 or 1024.", TL_INVALID_ARGUMENT, TL_ALWAYS,
     TL_FROM_ISA, "pto_tile.hpp", check_fractal, .hint = "leave `fractal` out"},
    {"scale-tile-fractal", "", "A tile of MX scales has `fractal=32`.", TL_INVALID_ARGUMENT,
     TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"tile-compact-2", DECLARATIONS, "Only a tile in Vec has `compact=2`.", TL_INVALID_ARGUMENT,
     TL_SINCE_2026_12, TL_FROM_MANUAL, "TileType.md", check_spare_row},
    {"tile-compact-3", DECLARATIONS, "`compact` is 0, 1 or 2.", TL_INVALID_ARGUMENT,
     TL_UNTIL_2026_08, TL_FROM_MANUAL, "TileType.md", check_compact_3},
    {"tile-address", "", "A tile's address is aligned as its memory space requires.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_UNIT_TEST, "test_make_tile.py", .is_fatal = true},
    {"tile-capacity", "", "A tile lies within its buffer.", TL_OUT_OF_RANGE, TL_ALWAYS,
     TL_FROM_UNIT_TEST, "test_make_tile.py", .is_fatal = true},
    {"make-tile-size", "make_tile", "A tile's type alone decides its size.", TL_INVALID_ARGUMENT,
     TL_SINCE_2026_12, TL_FROM_UNIT_TEST, "test_make_tile.py", tl_check_left_out, "size",
     .hint = "leave `size` out"},
    {"set-validshape-fixed", "set_validshape",
     "`set_validshape` takes a tile whose type leaves both valid extents open.",
     TL_INVALID_OPERATION, TL_ALWAYS, TL_FROM_UNIT_TEST, "test_block_ops.py",
     check_open_valid_shape, .hint = "leave `valid_shape` out of the TileType"},
    {"slice-space", "", "A slice is of data in Vec, Mat or Acc.", TL_INVALID_TILE, TL_ALWAYS,
     TL_FROM_FRONT_END, "_expression_parser.py", .is_fatal = true},
    {"slice-plain-tile", "tile.slice", "A slice is of an ND or DN tile in Vec.", TL_INVALID_FORMAT,
     TL_UNTIL_2026_08, TL_FROM_FRONT_END, "_expression_parser.py", check_plain_slice,
     .hint = "pass an offset to pl.move"},
    {"slice-corner", "", "A slice of a fractal tile starts at the corner of a fractal.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_FRONT_END, "_expression_parser.py", .is_fatal = true},
    {"slice-start", "tile.slice",
     "A slice starts within the valid shape that the tile's type declares.", TL_INVALID_SHAPE,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "_expression_parser.py", check_slice_start},
    {"reinterpret-options", "reinterpret",
     "`reinterpret` is given a shape or a layout, and a dtype only with a shape.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_UNIT_TEST, "test_reinterpret.py", .is_fatal = true},
    {"reinterpret-size", "reinterpret", "A reinterpreted tile has no more bytes than its source.",
     TL_INVALID_SHAPE, TL_ALWAYS, TL_FROM_UNIT_TEST, "test_reinterpret.py", .is_fatal = true},
    {0},
};
