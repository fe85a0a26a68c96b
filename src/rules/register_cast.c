/* Casts of registers, and which of their options each pair of dtypes takes. */
#include "rules/checks.h"

#define GENERATOR TL_FROM_CODE_GENERATOR, "backend_cce_vf_ops.cpp"
#define INTEGERS (TL_INTS | TL_DT(INT4))
#define FP8 (TL_DT(FP8E4M3FN) | TL_DT(FP8E5M2) | TL_DT(HF8))

typedef struct cast {
    tl_dtype from, to;
    int growth; /* In bits. */
    bool of_integers;
    bool is_august;
} cast;

static cast cast_of(const tl_judge *judge)
{
    tl_dtype from = tl_type_of(judge->instr, 0)->dtype;
    tl_dtype to = (tl_dtype)judge->instr->arg[tl_operand_named(judge, "dtype")].constant;
    return (cast){from, to, tl_dtypes[to].bits - tl_dtypes[from].bits,
                  tl_dtype_in(from, INTEGERS) && tl_dtype_in(to, INTEGERS),
                  judge->program->api == TL_API_2026_08};
}

/* The compiler takes these by way of floats. */
static bool is_chained(cast c)
{
    return c.of_integers && (c.to == TL_INT8 || c.growth == 0 ||
                             (c.growth > 0 && tl_dtype_in(c.from, TL_UNSIGNED_INTS) &&
                              tl_dtype_in(c.to, TL_SIGNED_INTS)));
}

/* A widening whose instruction has no field for rounding or for saturation. */
static bool is_plain_widening(cast c)
{
    if (c.growth <= 0 || c.from == TL_FP8E8M0 || is_chained(c))
        return false;
    if (c.is_august && c.of_integers &&
        (c.growth == 24 || (c.from == TL_INT16 && c.to == TL_UINT32)))
        return false;
    return c.of_integers || !tl_dtype_in(c.to, INTEGERS);
}

/* Whether the kernel has chosen that member of the option's enum. */
static bool chooses(const tl_judge *judge, const char *member)
{
    int operand = tl_operand_named(judge, judge->rule->operands);
    const char *const *members = tl_operand_of(judge->instr, operand)->choices->members;
    return tl_given(judge->instr, operand) &&
           tl_lists_name(member, members[judge->instr->arg[operand].constant]);
}

static void refuse_option(const tl_judge *judge, cast c)
{
    int operand = tl_operand_named(judge, judge->rule->operands);
    const tl_enum *choices = tl_operand_of(judge->instr, operand)->choices;
    tl_breach(judge, "a cast from %s to %s cannot take %s.%s", tl_dtype_name(c.from),
              tl_dtype_name(c.to), choices->name,
              choices->members[judge->instr->arg[operand].constant]);
}

static void check_nothing_to_round(const tl_judge *judge)
{
    cast c = cast_of(judge);
    bool narrows_integers =
        c.of_integers && c.growth < 0 && !is_chained(c) && !(c.is_august && c.to == TL_INT4);
    if ((is_plain_widening(c) || narrows_integers) &&
        chooses(judge, "CAST_ROUND CAST_FLOOR CAST_CEIL CAST_TRUNC"))
        refuse_option(judge, c);
}

static void check_hybrid(const tl_judge *judge)
{
    if (cast_of(judge).from == TL_FP16 && chooses(judge, "CAST_HYBRID"))
        refuse_option(judge, cast_of(judge));
}

static void check_nothing_to_saturate(const tl_judge *judge)
{
    cast c = cast_of(judge);
    bool gives_float = !tl_dtype_in(c.to, INTEGERS);
    bool has_no_field = is_plain_widening(c) || (gives_float && tl_dtype_in(c.to, TL_NIBBLES)) ||
                        (gives_float && c.growth == 0 && c.from != TL_BF16);
    if (has_no_field && chooses(judge, "ON"))
        refuse_option(judge, c);
}

static void check_always_saturates(const tl_judge *judge)
{
    cast c = cast_of(judge);
    if (c.growth == -24 && tl_dtype_in(c.to, (tl_dtype_set)judge->rule->allowed) &&
        chooses(judge, "OFF"))
        refuse_option(judge, c);
}

static void check_no_layout(const tl_judge *judge)
{
    cast c = cast_of(judge);
    if (!c.of_integers && (c.growth == 0 || c.from == TL_INT64 || c.to == TL_INT64) &&
        !chooses(judge, "ZERO"))
        refuse_option(judge, c);
}

static void check_dtype_is_passed(const tl_judge *judge)
{
    if (tl_dtype_in(tl_type_of(judge->instr, 0)->dtype, (tl_dtype_set)judge->rule->allowed) &&
        !(tl_is_passed(judge, "dtype") && tl_given(judge->instr, tl_operand_named(judge, "dtype"))))
        tl_breach(judge, "`dtype` is missing");
}

const tl_rule tl_register_cast_rules[] = {
    {"vf-cast-pair", "", "The device has a cast between the two dtypes.", TL_INVALID_TYPE,
     TL_ALWAYS, TL_FROM_MANUAL, "astype.md", .is_fatal = true},
    {"vf-cast-result", "", "vf.exp_sub gives FP32, and vf.muls_cast FP16.", TL_INVALID_TYPE,
     TL_ALWAYS, GENERATOR, .is_fatal = true},
    {"vf-cast-layout", "", "A layout names one of the narrow lanes that a wide lane has.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, GENERATOR, .is_fatal = true},
    {"vf-cast-rounding", "",
     "HF8 rounds with CAST_ROUND or CAST_HYBRID, and other FP8 with CAST_RINT. CAST_ODD is for "
     "FP32 to FP16 only.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, GENERATOR, .is_fatal = true},
    {"vf-cast-exact", "vf.astype",
     "A cast to a wider float, or directly between integers, takes no rounding mode.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, GENERATOR, check_nothing_to_round, "round_mode",
     .hint = "leave `round_mode` out"},
    {"vf-cast-hybrid", "vf.astype", "Only a cast from FP32 rounds with CAST_HYBRID.",
     TL_NOT_SUPPORTED, TL_ALWAYS, GENERATOR, check_hybrid, "round_mode"},
    {"vf-cast-cannot-saturate", "vf.astype",
     "A cast that widens exactly, that gives FP4, or that gives a float of the same width from "
     "anything but BF16 does not saturate.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, GENERATOR, check_nothing_to_saturate, "saturate",
     .hint = "leave `saturate` out"},
    {"vf-cast-fp8-saturates", "vf.astype", "A cast from FP32 to FP8 or HF8 always saturates.",
     TL_NOT_SUPPORTED, TL_ALWAYS, GENERATOR, check_always_saturates, "saturate", FP8,
     .hint = "leave `saturate` out"},
    {"vf-cast-uint8-saturates", "vf.astype", "A cast from 32 bits to UINT8 always saturates.",
     TL_NOT_SUPPORTED, TL_SINCE_2026_12, GENERATOR, check_always_saturates, "saturate",
     TL_DT(UINT8), .hint = "leave `saturate` out"},
    {"vf-cast-no-layout", "vf.astype",
     "A cast within one width, or between FP32 and INT64, takes only layout ZERO.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, GENERATOR, check_no_layout, "layout",
     .hint = "leave `layout` out"},
    {"vf-muls-cast-dtype", "vf.muls_cast", "The call names the dtype of its result.",
     TL_INVALID_TYPE, TL_ALWAYS, GENERATOR, check_dtype_is_passed, .allowed = TL_ANY_DTYPE,
     .hint = "add dtype=pl.DT_FP16"},
    {"vf-exp-sub-dtype", "vf.exp_sub", "Of FP16 sources, the call names the dtype of its result.",
     TL_INVALID_TYPE, TL_ALWAYS, GENERATOR, check_dtype_is_passed, .allowed = TL_DT(FP16),
     .hint = "add dtype=pl.DT_FP32"},
    {"vf-bit-cast-dtype", "vf.bit_cast", "The call names the dtype of its result.", TL_INVALID_TYPE,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "vf_ops.cpp", check_dtype_is_passed,
     .allowed = TL_ANY_DTYPE},
    {0},
};
