/* Rules for casts and quantisation of vector tiles. */
#include "rules/checks.h"

#define FUSED_CASTS "add_relu_cast sub_relu_cast mul_cast"

/* Any other valid shape may be changed before the cast, so it is judged when that runs. */
static void check_covering(const tl_judge *judge)
{
    const tl_tile_type *out = tl_tile_named(judge, "out"), *src = tl_tile_named(judge, "src");
    if (out->has_fixed_valid_shape && src->has_fixed_valid_shape &&
        (src->valid_rows < out->valid_rows || src->valid_cols < out->valid_cols))
        tl_breach(judge, "the valid shape of `%s` is [%u, %u] and that of `%s` is [%u, %u]",
                  tl_name_of(judge->instr, 0), out->valid_rows, out->valid_cols,
                  tl_name_of(judge->instr, 1), src->valid_rows, src->valid_cols);
}

const tl_rule tl_tile_cast_rules[] = {
    {"cast-pair", "cast " FUSED_CASTS, "The device has a cast between the two dtypes.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py, cast.md", .is_fatal = true},
    {"cast-fp8-mode", "cast " FUSED_CASTS,
     "A cast to E4M3 or E5M2 has the mode CAST_RINT or CAST_NONE.", TL_INVALID_ARGUMENT,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py, cast.md", .is_fatal = true},
    {"cast-layouts", "cast", "The two tiles of a cast have one layout.", TL_INVALID_FORMAT,
     TL_ALWAYS, TL_FROM_MANUAL, "cast.md", .is_fatal = true},
    {"cast-valid-shapes", "cast",
     "The declared valid shape of the source covers that of the output.", TL_INVALID_SHAPE,
     TL_SINCE_2026_12, TL_FROM_UNIT_TEST, "test_block_ops.py", check_covering},
    {"cast-target-type", FUSED_CASTS, "`target_type` is the dtype of the output.", TL_INVALID_TYPE,
     TL_ALWAYS, TL_FROM_MANUAL, "mul_cast.md", .is_fatal = true},
    {"quant-offset", "quant", "QuantMode.ASYM comes with an offset.", TL_INVALID_ARGUMENT,
     TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"quant-dtype", "quant", "QuantMode.SYM gives INT8, and QuantMode.ASYM gives UINT8.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {0},
};
