/* The cube's products and its modes. */
#include "ir/group_plan.h"
#include "rules/checks.h"

enum { DATA_BYTES_PER_SCALE_BYTE = 16, MOST_PAIRS_OF_SLOTS = 1024 };

static const char *name_of(const tl_judge *judge, const char *operand)
{
    return tl_name_of(judge->instr, tl_operand_named(judge, operand));
}

static void check_one_accumulator_type(const tl_judge *judge)
{
    const tl_tile_type *dst = tl_tile_named(judge, "dst_tile");
    const tl_tile_type *acc = tl_tile_named(judge, "acc_tile");
    const char *field = dst->fractal != acc->fractal ? "fractal" : NULL;
    field = dst->compact != acc->compact ? "compact" : field;
    field = dst->pad != acc->pad ? "pad" : field;
    if (field != NULL)
        tl_breach(judge, "the types of `%s` and `%s` differ in `%s`", name_of(judge, "dst_tile"),
                  name_of(judge, "acc_tile"), field);
}

static void check_bias_position(const tl_judge *judge)
{
    if (judge->instr->arg[tl_operand_named(judge, "bias_tile")].keyword != NULL)
        tl_breach(judge, "`bias_tile` is passed by keyword");
}

static void check_bias_columns(const tl_judge *judge)
{
    const tl_tile_type *bias = tl_tile_named(judge, "bias_tile");
    const tl_tile_type *rhs = tl_tile_named(judge, "rhs_tile");
    if (bias != NULL && bias->cols != rhs->cols)
        tl_breach(judge, "`%s` has %u columns and `%s` has %u", name_of(judge, "bias_tile"),
                  bias->cols, name_of(judge, "rhs_tile"), rhs->cols);
}

static void check_declared_shapes(const tl_judge *judge)
{
    const tl_tile_type *dst = tl_tile_named(judge, "dst_tile");
    const tl_tile_type *lhs = tl_tile_named(judge, "lhs_tile");
    const tl_tile_type *rhs = tl_tile_named(judge, "rhs_tile");
    if (lhs->cols != rhs->rows || dst->rows != lhs->rows || dst->cols != rhs->cols)
        tl_breach(judge, "`%s` is [%u, %u], `%s` is [%u, %u] and `%s` is [%u, %u]",
                  name_of(judge, "lhs_tile"), lhs->rows, lhs->cols, name_of(judge, "rhs_tile"),
                  rhs->rows, rhs->cols, name_of(judge, "dst_tile"), dst->rows, dst->cols);
}

/* The addresses that a tile may have, or 0 if they are not certain. `only` backs a single one. */
static uint32_t slots_of(const tl_type *type, tl_group_slot *only, const tl_group_slot **slots)
{
    if (type->maker == NULL || type->maker->definitions == NULL)
        return 0;
    const tl_group_plan *group = tl_group_plan_of(type->maker->definitions->instr);
    only->address = type->first_byte;
    *slots = group != NULL ? group->slots : only;
    return group != NULL ? group->depth : 1;
}

/* Which slots meet is known only at run time, where a wrong pair is a finding of its own. */
static void check_scale_address(const tl_judge *judge, const char *scale, const char *factor)
{
    tl_group_slot one_scale = {0}, one_factor = {0};
    const tl_group_slot *scales = NULL, *factors = NULL;
    uint32_t scale_count = slots_of(tl_type_named(judge, scale), &one_scale, &scales);
    uint32_t factor_count = slots_of(tl_type_named(judge, factor), &one_factor, &factors);
    if (scale_count * factor_count == 0 || scale_count * factor_count > MOST_PAIRS_OF_SLOTS)
        return;
    for (uint32_t i = 0; i < scale_count; i++)
        for (uint32_t j = 0; j < factor_count; j++)
            if (scales[i].address == factors[j].address / DATA_BYTES_PER_SCALE_BYTE)
                return;
    tl_breach(judge, "`%s` is at 0x%x, but `%s` is at 0x%x, so its scales belong at 0x%x",
              name_of(judge, scale), scales->address, name_of(judge, factor), factors->address,
              factors->address / DATA_BYTES_PER_SCALE_BYTE);
}

static void check_scale_addresses(const tl_judge *judge)
{
    check_scale_address(judge, "scale_a", "lhs_tile");
    check_scale_address(judge, "scale_b", "rhs_tile");
}

static void check_right_depth(const tl_judge *judge)
{
    const tl_tile_type *rhs = tl_tile_named(judge, "rhs_tile");
    if (rhs->rows % judge->rule->allowed != 0)
        tl_breach(judge, "`%s` has %u rows", name_of(judge, "rhs_tile"), rhs->rows);
}

static void check_constant_switch(const tl_judge *judge)
{
    if (!judge->instr->arg[0].reg->constant)
        tl_breach(judge, "`enabled` is known only at run time");
}

const tl_rule tl_product_rules[] = {
    {"product-dtypes", "matmul*",
     "The factors have one dtype, or are both FP8 or both FP4. INT8 is summed in INT32, and the "
     "rest in FP32.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_ISA, "TMatmul.hpp", .is_fatal = true},
    {"product-accumulator-type", "matmul_acc matmul_mx_acc",
     "`acc_tile` has the type of `dst_tile`.", TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_UNIT_TEST,
     "test_matmul_mx_acc_rejects_mismatched_acc_fractal", check_one_accumulator_type,
     .hint = "pass one tile as both"},
    {"bias-keyword-2026-08", "matmul matmul_mx", "No product has a keyword for its bias.",
     TL_INVALID_ARGUMENT, TL_UNTIL_2026_08, TL_FROM_MANUAL, "matmul.md", .is_fatal = true},
    {"bias-keyword", "matmul", "The bias of `matmul` is its fourth positional argument.",
     TL_INVALID_ARGUMENT, TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py", check_bias_position,
     .hint = "leave out `bias_tile=`"},
    {"mx-bias", "matmul_mx", "An MX product has no bias.", TL_INVALID_ARGUMENT, TL_UNTIL_2026_08,
     TL_FROM_FRONT_END, "block_ops.py", tl_check_left_out, "bias_tile"},
    {"mx-bias-columns", "matmul_mx",
     "The bias of an MX product is declared as wide as the right factor.", TL_INVALID_SHAPE,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py", check_bias_columns},
    {"mx-depth", "matmul_mx*", "The left factor is declared with a multiple of 64 columns.",
     TL_INVALID_SHAPE, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"mx-right-depth", "matmul_mx*", "The right factor is declared with a multiple of 64 rows.",
     TL_INVALID_SHAPE, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", check_right_depth,
     .allowed = 64},
    {"mx-declared-shapes", "matmul_mx*",
     "The tiles of an MX product are declared as [M, K], [K, N] and [M, N].", TL_INVALID_SHAPE,
     TL_UNTIL_2026_08, TL_FROM_FRONT_END, "block_ops.py", check_declared_shapes},
    {"mx-scale-shape", "matmul_mx*",
     "A tile of MX scales has its factor's shape, with K divided by 32.", TL_INVALID_SHAPE,
     TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"mx-scale-address", "matmul_mx*",
     "A tile of MX scales lies at its factor's address divided by 16.", TL_INVALID_ARGUMENT,
     TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", check_scale_addresses},
    {"drain-order-constant", "system.set_mm_layout_transform",
     "The order in which the accumulator is drained is chosen by a constant.", TL_INVALID_TYPE,
     TL_ALWAYS, TL_FROM_FRONT_END, "system_ops.py", check_constant_switch,
     .hint = "put a call on each side of an `if`"},
    {0},
};
