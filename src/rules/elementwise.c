/* Rules for arithmetic on vector tiles. */
#include <inttypes.h>

#include "ir/types.h"
#include "rules/checks.h"

#define BYTES (TL_DT(INT8) | TL_DT(UINT8))
#define WIDE (TL_DT(INT64) | TL_DT(UINT64))
#define IEEE_FLOATS (TL_DT(FP16) | TL_DT(FP32))

/* The operand's register if it is a scalar, or else NULL. */
static const tl_register *scalar_named(const tl_judge *judge, const char *name)
{
    const tl_type *type = tl_type_named(judge, name);
    return type != NULL && type->kind == TL_SCALAR
               ? judge->instr->arg[tl_operand_named(judge, name)].reg
               : NULL;
}

static void check_dtypes_beside_scalar(const tl_judge *judge)
{
    if (scalar_named(judge, "rhs") != NULL)
        tl_check_dtypes(judge);
}

static void check_rhs_is_tile(const tl_judge *judge)
{
    if (scalar_named(judge, "rhs") != NULL)
        tl_breach(judge, "`rhs` is a scalar");
}

static void check_shift_count(const tl_judge *judge)
{
    const tl_register *count = scalar_named(judge, "rhs");
    tl_dtype dtype = judge->instr->dtype;
    if (count == NULL || !count->constant)
        return;
    int64_t by = tl_number_convert(count->exact, count->exact_dtype, TL_INT64).i;
    if (by < 0 || by >= (int64_t)tl_dtype_bits(dtype))
        tl_breach(judge, "it shifts %s by %" PRId64, tl_dtype_name(dtype), by);
}

static void check_alpha(const tl_judge *judge)
{
    const tl_register *alpha = scalar_named(judge, "alpha");
    if (!alpha->constant && tl_declared_dtype(alpha) != judge->instr->dtype)
        tl_breach(judge, "`alpha` is %s and `%s` is %s", tl_dtype_name(tl_declared_dtype(alpha)),
                  tl_name_of(judge->instr, tl_operand_named(judge, "src")),
                  tl_dtype_name(judge->instr->dtype));
}

static void check_partial_shapes(const tl_judge *judge)
{
    const tl_instr *instr = judge->instr;
    const tl_tile_type *out = tl_tile_type_of(instr, 0);
    for (int i = 1; i <= 2; i++) {
        const tl_tile_type *src = tl_tile_type_of(instr, i);
        if (src->rows != out->rows || src->cols != out->cols)
            tl_breach(judge, "`%s` is [%u, %u] and `%s` is [%u, %u]", tl_name_of(instr, 0),
                      out->rows, out->cols, tl_name_of(instr, i), src->rows, src->cols);
    }
}

const tl_rule tl_elementwise_rules[] = {
    {"addc-removed", "addc", "There is no sum of three tiles.", TL_NAME_NOT_FOUND, TL_SINCE_2026_12,
     TL_FROM_FRONT_END, "_api.py", tl_check_never_called, .hint = "call pl.add twice"},
    {"scalar-spelling-removed", "divs maxs mins",
     "Only add, sub and mul have a second name for a scalar operand.", TL_NAME_NOT_FOUND,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "scalar_ops.py", tl_check_never_called,
     .hint = "pl.div, pl.maximum and pl.minimum take a scalar"},
    {"axis-spelling-removed",
     "row_expand_add row_expand_max row_expand_min row_expand_expdif col_expand_add "
     "col_expand_div col_expand_max col_expand_min col_expand_expdif row_argmax row_argmin "
     "col_argmax col_argmin",
     "These calls have no names that fix the axis.", TL_NAME_NOT_FOUND, TL_SINCE_2026_12,
     TL_FROM_FRONT_END, "block_ops.py", tl_check_never_called,
     .hint = "drop `row_` and pass dim=0, or drop `col_` and pass dim=1"},
    {"tile-call-added", "prod expand_add expand_expdif", "These calls came with a later release.",
     TL_NAME_NOT_FOUND, TL_UNTIL_2026_08, TL_FROM_FRONT_END, "_api.py", tl_check_never_called,
     .hint = "put `row_` before the name for dim=0, or `col_` for dim=1"},

    {"neg-dtype", "neg", "A negated tile has no 64-bit elements.", TL_INVALID_TYPE,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py", tl_check_dtypes, "out",
     TL_NUMBERS & ~BYTES & ~WIDE, "multiply by -1"},
    {"abs-dtype", "abs", "`abs` takes no 64-bit elements.", TL_INVALID_TYPE, TL_ALWAYS,
     TL_FROM_FRONT_END, "block_ops.py, TUnaryOp.hpp", tl_check_dtypes, "out",
     (TL_SIGNED_INTS & ~WIDE) | IEEE_FLOATS},
    {"bitwise-dtype", "and_ or_ xor not_", "A bitwise op takes no 64-bit elements.",
     TL_INVALID_TYPE, TL_UNTIL_2026_08, TL_FROM_ISA, "TAnd.hpp, TXor.hpp, TUnaryOp.hpp",
     tl_check_dtypes, "out", TL_INTS & ~WIDE},
    {"bitwise-scalar", "shl shr xor", "The right operand of a shift or of `xor` is a tile.",
     TL_INVALID_TYPE, TL_UNTIL_2026_08, TL_FROM_FRONT_END, "_api.py", check_rhs_is_tile,
     .hint = "fill a tile with pl.expands"},
    {"shift-count", "shl shr", "A constant shift is at least 0, and less than the element's bits.",
     TL_OUT_OF_RANGE, TL_ALWAYS, TL_FROM_MANUAL, "shl.md", check_shift_count},
    {"select-scalar-dtype", "select", "`select` takes no scalar for BF16 or BOOL data.",
     TL_INVALID_TYPE, TL_UNTIL_2026_08, TL_FROM_ISA, "TSels.hpp", check_dtypes_beside_scalar, "out",
     TL_NUMBERS & ~TL_DT(BF16), "fill a tile with pl.expands"},

    {"broadcast-dtype", "expand_* row_expand_* col_expand_*",
     "A broadcast takes no 64-bit elements.", TL_INVALID_TYPE, TL_UNTIL_2026_08, TL_FROM_ISA,
     "TRowExpandAdd.hpp, TColExpandBinOp.hpp", tl_check_dtypes, "out", TL_NUMBERS & ~WIDE},
    {"expand-mul-dtype", "expand_mul", "`expand_mul` takes no 8-bit elements.", TL_INVALID_TYPE,
     TL_SINCE_2026_12, TL_FROM_UNIT_TEST, "test_block_ops.py", tl_check_dtypes, "out",
     TL_NUMBERS & ~BYTES},
    {"expand-div-dtype", "expand_div", "`expand_div` takes neither 8-bit elements nor BF16.",
     TL_INVALID_TYPE, TL_SINCE_2026_12, TL_FROM_UNIT_TEST, "test_block_ops.py", tl_check_dtypes,
     "out", TL_NUMBERS & ~BYTES & ~TL_DT(BF16)},

    {"mul-add-dtype", "fused_mul_add fused_mul_add_relu mul_add_dst",
     "A multiply-add takes FP16 or FP32.", TL_INVALID_TYPE, TL_SINCE_2026_12, TL_FROM_FRONT_END,
     "block_ops.py", tl_check_dtypes, "out", IEEE_FLOATS, "call pl.mul and pl.add"},
    {"mul-add-relu-dtype", "fused_mul_add_relu", "`fused_mul_add_relu` takes the dtypes of `relu`.",
     TL_INVALID_TYPE, TL_UNTIL_2026_08, TL_FROM_ISA, "TUnaryOp.hpp", tl_check_dtypes, "out",
     IEEE_FLOATS | TL_DT(INT32)},
    {"axpy-narrowing", "axpy", "The output of `axpy` is at least as wide as its source.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py, TAxpy.hpp", .is_fatal = true},
    {"axpy-alpha-dtype", "axpy", "A run-time `alpha` has the dtype of the source.", TL_INVALID_TYPE,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py, axpy.md", check_alpha,
     .hint = "convert it with pl.astype"},
    {"partmul-64-bit", "partmul", "`partmul` takes no 64-bit elements.", TL_INVALID_TYPE, TL_ALWAYS,
     TL_FROM_UNIT_TEST, "test_block_ops.py, TPartMul.hpp", tl_check_dtypes, "out",
     TL_NUMBERS & ~WIDE},
    {"partmul-8-bit", "partmul", "`partmul` takes no 8-bit elements.", TL_INVALID_TYPE,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py", tl_check_dtypes, "out",
     TL_NUMBERS & ~BYTES},
    {"partial-shapes", "partadd partmul partmax partmin",
     "The three tiles of a partial op are declared with one shape.", TL_INVALID_SHAPE, TL_ALWAYS,
     TL_FROM_MANUAL, "partadd.md, partmul.md", check_partial_shapes,
     .hint = "narrow the smaller one with pl.set_validshape"},
    {0},
};
