/* Rules for fills, transposes, gathers and scatters of tiles. */
#include "rules/checks.h"

enum { OUT, SRC };

static void check_wide_fill(const tl_judge *judge)
{
    const tl_tile_type *out = tl_tile_type_of(judge->instr, OUT);
    if (out->space == TL_VEC && out->layout == TL_DN && tl_dtype_size(out->dtype) == 8)
        tl_breach(judge, "`%s` is %s and column-major", tl_name_of(judge->instr, OUT),
                  tl_dtype_name(out->dtype));
}

static void check_transposed_shape(const tl_judge *judge)
{
    const tl_instr *instr = judge->instr;
    const tl_tile_type *out = tl_tile_type_of(instr, OUT), *src = tl_tile_type_of(instr, SRC);
    if (out->rows != src->cols || out->cols != src->rows)
        tl_breach(judge, "`%s` is [%u, %u] and `%s` is [%u, %u]", tl_name_of(instr, OUT), out->rows,
                  out->cols, tl_name_of(instr, SRC), src->rows, src->cols);
}

static void check_transposed_rows(const tl_judge *judge)
{
    for (int i = OUT; i <= SRC; i++) {
        const tl_tile_type *tile = tl_tile_type_of(judge->instr, i);
        if (tl_dtype_bytes(tile->dtype, tile->rows) % TL_BLOCK_BYTES != 0)
            tl_breach(judge, "`%s` has %u rows of %s", tl_name_of(judge->instr, i), tile->rows,
                      tl_dtype_name(tile->dtype));
    }
}

/* The device scatters a wide source into the output, and gathers from any other. */
static void check_transposed_size(const tl_judge *judge)
{
    const tl_tile_type *src = tl_tile_type_of(judge->instr, SRC);
    int indexed = src->rows < src->cols ? OUT : SRC;
    const tl_tile_type *tile = tl_tile_type_of(judge->instr, indexed);
    if (tl_dtype_size(tile->dtype) < 4 && (uint64_t)tile->rows * tile->cols > UINT16_MAX + 1)
        tl_breach(judge, "`%s` is [%u, %u]", tl_name_of(judge->instr, indexed), tile->rows,
                  tile->cols);
}

const tl_rule tl_rearrangement_rules[] = {
    {"expands-64-bit-layout", "expands", "A vector tile of 64-bit elements is filled by rows.",
     TL_INVALID_FORMAT, TL_ALWAYS, TL_FROM_ISA, "TExpandS.hpp", check_wide_fill,
     .hint = "declare it with layout=pl.ND and rows of 32 bytes"},
    {"fill-index-rows", "fill_index", "The tile that `fill_index` fills has one row.",
     TL_INVALID_SHAPE, TL_ALWAYS, TL_FROM_ISA, "Tci.hpp", .is_fatal = true},

    {"transpose-in-place", "transpose", "A tile is transposed into another.", TL_INVALID_ARGUMENT,
     TL_ALWAYS, TL_FROM_MANUAL, "transpose.md", .is_fatal = true},
    {"transpose-shape", "transpose",
     "The output is declared with the rows and columns of the source exchanged.", TL_INVALID_SHAPE,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py, transpose.md", check_transposed_shape},
    {"transpose-rows", "transpose",
     "The columns of both tiles, like their rows, are a multiple of 32 bytes long.",
     TL_INVALID_TYPE, TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py", check_transposed_rows,
     .hint = "declare more rows, and narrow the tile with pl.set_validshape"},
    {"transpose-size", "transpose",
     "A transposed tile of 8-bit or 16-bit elements has at most 65536 of them.", TL_INVALID_SHAPE,
     TL_ALWAYS, TL_FROM_ISA, "TTrans.hpp", check_transposed_size},

    {"index-width", "gather scatter",
     "Data of 64 bits takes 32-bit indices. A scatter takes 16-bit ones for data of 8 or 16 bits, "
     "and 32-bit ones for the rest.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py, TScatter.hpp", .is_fatal = true},
    {"gather-form", "gather", "A gather with `cmp_mode` has five tiles.", TL_INVALID_ARGUMENT,
     TL_ALWAYS, TL_FROM_CODE_GENERATOR, "backend_cce_block_out_ops.cpp", .is_fatal = true},
    {"gather-cmp-mode", "gather", "`cmp_mode` is 0 or 4.", TL_INVALID_ARGUMENT, TL_ALWAYS,
     TL_FROM_FRONT_END, "block_ops.py, TGather.hpp", .is_fatal = true},
    {"gather-greater-uint16", "gather", "UINT16 data is only compared for equality.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_MANUAL, "gather.md", .is_fatal = true},
    {"gathermask-dtype", "gathermask", "`gathermask` takes numbers, E4M3, E5M2 or HF8.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_ISA, "TGather.hpp, gathermask.md", tl_check_dtypes,
     "out src", (TL_NUMBERS | TL_BYTE_FLOATS) & ~TL_DT(FP8E8M0)},
    {"gathermask-same-dtype", "gathermask", "`gathermask` keeps the dtype.", TL_INVALID_TYPE,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py", tl_check_same_dtype, "out src",
     .hint = "pl.reinterpret gives a tile another dtype"},
    {0},
};
