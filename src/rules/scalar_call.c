/* Rules for the calls that take or give scalars. Python's operators are with the syntax. */
#include "ir/types.h"
#include "rules/checks.h"

static void check_atomic_target(const tl_judge *judge)
{
    if (tl_type_of(judge->instr, 0)->kind == TL_POINTER)
        tl_breach(judge, "`%s` is a pointer", tl_name_of(judge->instr, 0));
}

static void check_atomic_offset(const tl_judge *judge)
{
    if (tl_type_named(judge, "offset")->dtype == TL_BOOL)
        tl_breach(judge, "the offset is DT_BOOL");
}

static void check_atomic_values(const tl_judge *judge)
{
    const tl_instr *instr = judge->instr;
    for (int i = 1; tl_operand_of(instr, i)->name != NULL; i++) {
        if (!(tl_operand_of(instr, i)->is & TL_TYPED))
            continue;
        const tl_register *value = instr->arg[i].reg;
        tl_dtype dtype = tl_declared_dtype(value);
        bool adapts = value->constant && (tl_dtype_in(dtype, TL_INTS) ||
                                          (dtype != TL_BOOL && instr->dtype == TL_FP32));
        if (!adapts && dtype != instr->dtype)
            tl_breach(judge, "`%s` is %s and `%s` holds %s", tl_name_of(instr, i),
                      tl_dtype_name(dtype), tl_name_of(instr, 0), tl_dtype_name(instr->dtype));
    }
}

static void check_not_on_ai_cpu(const tl_judge *judge)
{
    if (judge->program->on_ai_cpu)
        tl_breach(judge, "an AI CPU kernel cannot call pl.%s", judge->instr->name);
}

const tl_rule tl_scalar_call_rules[] = {
    {"scalar-call-added", "atomic_* ceil floor ceildiv get_cycle mark_stamp",
     "These calls came with a later release.", TL_NAME_NOT_FOUND, TL_UNTIL_2026_08,
     TL_FROM_FRONT_END, "_api.py", tl_check_never_called},
    {"const-literal", "const", "The value of `pl.const` is written out as a number.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_FRONT_END, "scalar_ops.py",
     .hint = "write the number itself, or convert the value with pl.astype"},
    {"astype-dtype", "astype", "No scalar has a 4-bit dtype, or that of an 8-bit float.",
     TL_NOT_SUPPORTED, TL_ALWAYS, TL_FROM_FRONT_END, "scalar_ops.py", .is_fatal = true},
    {"scalar-abs-dtype", "scalar_abs", "`abs` takes a signed integer or a float.", TL_INVALID_TYPE,
     TL_ALWAYS, TL_FROM_MANUAL, "scalar_abs.md", .is_fatal = true},
    {"scalar-zero-divisor", "ceildiv",
     "The divisor of `ceildiv`, `//` or `%` is not the constant 0.", TL_INVALID_VAL, TL_ALWAYS,
     TL_FROM_MANUAL, "ceildiv.md", .is_fatal = true},
    {"element-of-pointer", "getval setval", "An element is that of a tile or a tensor.",
     TL_INVALID_VAL, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py",
     .hint = "give the pointer a shape with pl.make_tensor"},
    {"scalar-atomic-target", "atomic_*", "A scalar atomic works on a tensor.", TL_INVALID_TYPE,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "atomic_ops.py", check_atomic_target,
     .hint = "give the pointer a shape with pl.make_tensor"},
    {"scalar-atomic-offset", "atomic_*", "The offset of a scalar atomic is no bool.",
     TL_INVALID_TYPE, TL_SINCE_2026_12, TL_FROM_FRONT_END, "the types of block.atomic_rmw",
     check_atomic_offset},
    {"scalar-atomic-dtype", "atomic_*",
     "A run-time operand of a scalar atomic has the element's dtype, and a constant for an "
     "integer is one too.",
     TL_INVALID_TYPE, TL_SINCE_2026_12, TL_FROM_FRONT_END, "atomic_ops.py, atomic_add.md",
     check_atomic_values, .hint = "convert it with pl.astype"},
    {"ai-cpu-calls", "tensor_view ssbuf_load ssbuf_store",
     "The AI CPU takes no view of a tensor, and has no SSBUF.", TL_NOT_SUPPORTED, TL_SINCE_2026_12,
     TL_FROM_MANUAL, "the guide to debugging AI CPU kernels", check_not_on_ai_cpu},
    {0},
};
