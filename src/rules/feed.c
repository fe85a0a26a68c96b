/* Moves from L1 to the buffers that feed the cube. */
#include "machine/fractal.h"
#include "rules/checks.h"

enum { DST, SRC, OFFSET };
enum { FRACTAL_BITS = 4096, TABLE_COLUMNS = 16 };

static const tl_tile_type *tile_at(const tl_judge *judge, int operand)
{
    return tl_tile_type_of(judge->instr, operand);
}

/* Whether it takes a matrix from L1 to one of these spaces. */
static bool feeds(const tl_judge *judge, unsigned spaces)
{
    const tl_tile_type *src = tile_at(judge, SRC);
    return src->space == TL_MAT && !(TL_BIT(src->layout) & TL_CONV_LAYOUTS) &&
           (TL_BIT(tile_at(judge, DST)->space) & spaces);
}

#define FACTORS (TL_BIT(TL_LEFT) | TL_BIT(TL_RIGHT))
#define TABLES (TL_BIT(TL_BIAS) | TL_BIT(TL_SCALING))

static bool feeds_one_row(const tl_judge *judge)
{
    const tl_tile_type *src = tile_at(judge, SRC);
    return feeds(judge, TL_BIT(TL_LEFT)) && src->rows == 1 && src->layout != TL_NZ;
}

/* gemm asks only that its staging tiles hold what is moved. */
static void check_window(const tl_judge *judge)
{
    const tl_instr *instr = judge->instr;
    const tl_tile_type *dst = tile_at(judge, DST), *src = tile_at(judge, SRC);
    if (feeds(judge, ~TABLES) && tl_given(instr, OFFSET) && instr->expanded_from == NULL &&
        (dst->rows > src->rows || dst->cols > src->cols))
        tl_breach(judge, "`%s` is [%u, %u], which is no part of the [%u, %u] of `%s`",
                  tl_name_of(instr, DST), dst->rows, dst->cols, src->rows, src->cols,
                  tl_name_of(instr, SRC));
}

static void check_table_offset(const tl_judge *judge)
{
    if (feeds(judge, TABLES) && tl_given(judge->instr, OFFSET))
        tl_breach(judge, "`%s` is in %s, so the move cannot take `offset`",
                  tl_name_of(judge->instr, DST), tl_space_names[tile_at(judge, DST)->space]);
}

static void check_offset_layout(const tl_judge *judge)
{
    if (feeds(judge, FACTORS) && tl_given(judge->instr, OFFSET) &&
        tile_at(judge, SRC)->layout == TL_ND && !feeds_one_row(judge))
        tl_breach(judge, "`%s` is ND, so a move to %s cannot take `offset`",
                  tl_name_of(judge->instr, SRC), tl_space_names[tile_at(judge, DST)->space]);
}

static void check_row_width(const tl_judge *judge)
{
    for (int i = DST; i <= SRC && feeds_one_row(judge); i++) {
        const tl_tile_type *tile = tile_at(judge, i);
        uint32_t unit = FRACTAL_BITS / (uint32_t)tl_dtype_bits(tile->dtype);
        if (tile->cols % unit != 0)
            tl_breach(judge, "`%s` has %u columns, but needs a multiple of %u",
                      tl_name_of(judge->instr, i), tile->cols, unit);
    }
}

/* Narrower elements fill whole squares anyway, or are always moved as compact. */
static void check_transposed_squares(const tl_judge *judge)
{
    const tl_tile_type *dst = tile_at(judge, DST);
    if (!feeds(judge, FACTORS) || feeds_one_row(judge) || dst->dtype != TL_FP32 ||
        dst->compact == 1 || tile_at(judge, SRC)->layout == (dst->space == TL_LEFT ? TL_NZ : TL_ZN))
        return;
    for (int i = DST; i <= SRC; i++) {
        const tl_tile_type *tile = tile_at(judge, i);
        if ((tile->rows | tile->cols) % TL_FRACTAL_LINES != 0)
            tl_breach(judge, "`%s` is [%u, %u], and the move changes the layout",
                      tl_name_of(judge->instr, i), tile->rows, tile->cols);
    }
}

static void check_table_width(const tl_judge *judge)
{
    if (feeds(judge, TABLES) && tile_at(judge, DST)->cols % TABLE_COLUMNS != 0)
        tl_breach(judge, "`%s` has %u columns", tl_name_of(judge->instr, DST),
                  tile_at(judge, DST)->cols);
}

static void check_named_format(const tl_judge *judge)
{
    if (feeds(judge, FACTORS) && tile_at(judge, DST)->dtype == TL_FP4)
        tl_breach(judge, "`%s` is DT_FP4", tl_name_of(judge->instr, DST));
}

const tl_rule tl_feed_rules[] = {
    {"feed-dtype", "move",
     "Left and Right take INT8 and the floats, Bias takes INT32 and FP32, Scaling takes 64-bit "
     "integers, and ScaleLeft and ScaleRight take E8M0.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_ISA, "TMov.hpp", .is_fatal = true},
    {"feed-fp4-format", "move", "A 4-bit factor is DT_FP4E2M1 or DT_FP4E1M2.", TL_INVALID_TYPE,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py", check_named_format},
    {"feed-layout", "move",
     "A factor leaves L1 from ND, NZ or ZN, the left MX scales from ZZ, and the right ones from "
     "NN.",
     TL_INVALID_FORMAT, TL_ALWAYS, TL_FROM_ISA, "TMov.hpp", .is_fatal = true},
    {"feed-same-shape", "move", "Without an offset, a move from L1 joins tiles of one shape.",
     TL_INVALID_SHAPE, TL_ALWAYS, TL_FROM_ISA, "TMov.hpp", .is_fatal = true},
    {"feed-window", "move",
     "With an offset, a move from L1 fills a tile that is no larger than its source on either "
     "axis.",
     TL_INVALID_SHAPE, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", check_window,
     .hint = "declare the destination smaller; its valid shape does not count here"},
    {"feed-offset-layout", "move",
     "With an offset, a factor leaves L1 from NZ or ZN, unless it is one row that goes to Left.",
     TL_INVALID_FORMAT, TL_ALWAYS, TL_FROM_ISA, "TExtract.hpp", check_offset_layout,
     .hint = "declare the source with layout=pl.NZ"},
    {"feed-row-width", "move",
     "A plain row that goes to Left is a multiple of 512 bytes long in both tiles.",
     TL_INVALID_SHAPE, TL_SINCE_2026_12, TL_FROM_ISA, "TExtract.hpp", check_row_width},
    {"feed-transposed-squares", "move",
     "Where an FP32 factor changes layout on its way to a tile without `compact=1`, both tiles' "
     "extents are multiples of 16.",
     TL_INVALID_SHAPE, TL_ALWAYS, TL_FROM_ISA, "TExtract.hpp", check_transposed_squares,
     .hint = "round the shapes up, or declare the destination with compact=1"},
    {"feed-table-row", "move", "A move to Bias or Scaling joins tiles of one row.",
     TL_INVALID_SHAPE, TL_ALWAYS, TL_FROM_ISA, "TMov.hpp", .is_fatal = true},
    {"feed-table-width", "move", "A move to Bias or Scaling fills a multiple of 16 columns.",
     TL_INVALID_SHAPE, TL_ALWAYS, TL_FROM_ISA, "TMov.hpp", check_table_width},
    {"feed-table-offset", "move", "A move to Bias or Scaling takes the whole of its source.",
     TL_NOT_SUPPORTED, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", check_table_offset,
     .hint = "load just those columns into a tile of the destination's shape"},
    {0},
};
