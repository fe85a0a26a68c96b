/* Arithmetic on registers: dtypes, scalars, modes and options. */
#include <inttypes.h>

#include "rules/checks.h"

#define GENERATOR TL_FROM_CODE_GENERATOR, "backend_cce_vf_ops.cpp"
#define COMPARES "vf.eq vf.ne vf.lt vf.le vf.gt vf.ge"
#define MOVES "vf.move vf.move_acc vf.move_merg"
#define WIDE (TL_DT(INT64) | TL_DT(UINT64))
#define BYTES (TL_DT(INT8) | TL_DT(UINT8))
#define REALS (TL_DT(FP16) | TL_DT(FP32))
#define BIT_CAST "vf.bit_cast gives a register's bits another dtype, and vf.astype converts them"

enum { ZEROING, MERGING };

static bool works_on_masks(const tl_judge *judge)
{
    return tl_kind_of(&judge->instr->arg[0]) == TL_VMASK;
}

static int64_t constant_named(const tl_judge *judge, const char *name)
{
    int operand = tl_operand_named(judge, name);
    return operand >= 0 ? judge->instr->arg[operand].constant : 0;
}

static void check_lanes(const tl_judge *judge)
{
    if (!works_on_masks(judge))
        tl_check_dtypes(judge);
}

static void check_same_lanes(const tl_judge *judge)
{
    if (!works_on_masks(judge))
        tl_check_same_dtype(judge);
}

static void check_same_width(const tl_judge *judge)
{
    if (!works_on_masks(judge) && tl_dtypes[tl_type_of(judge->instr, 0)->dtype].bits !=
                                      tl_dtypes[tl_type_of(judge->instr, 1)->dtype].bits)
        tl_check_same_dtype(judge);
}

static void check_mask_lanes(const tl_judge *judge)
{
    if (works_on_masks(judge))
        tl_check_dtypes(judge);
}

static void check_kept_dtype(const tl_judge *judge)
{
    const tl_instr *instr = judge->instr;
    if (!works_on_masks(judge) && instr->dtype != tl_type_of(instr, 0)->dtype)
        tl_breach(judge, "`%s` is %s, but `dtype` is %s", tl_name_of(instr, 0),
                  tl_dtype_name(tl_type_of(instr, 0)->dtype), tl_dtype_name(instr->dtype));
}

static void check_blockwise_lanes(const tl_judge *judge)
{
    if (constant_named(judge, "datablock"))
        tl_check_dtypes(judge);
}

static void check_precise_lanes(const tl_judge *judge)
{
    if (constant_named(judge, "precision"))
        tl_check_dtypes(judge);
}

static void check_precision_is_bool(const tl_judge *judge)
{
    const tl_value *precision = &judge->instr->arg[tl_operand_named(judge, "precision")];
    if (precision->form == TL_QUOTED)
        tl_breach(judge, "`precision` is a string");
}

static void check_zeroing(const tl_judge *judge)
{
    if (!works_on_masks(judge))
        tl_check_choices(judge);
}

static void check_move_merges(const tl_judge *judge)
{
    if (tl_type_named(judge, "preg") != NULL)
        check_zeroing(judge);
}

static void check_compared_scalar(const tl_judge *judge)
{
    const tl_instr *instr = judge->instr;
    const tl_type *lanes = tl_type_of(instr, 0), *other = tl_type_of(instr, 1);
    if (other->kind == TL_SCALAR && tl_dtypes[other->dtype].bits < tl_dtypes[lanes->dtype].bits)
        tl_breach(judge, "`%s` is %s, which is narrower than the %s lanes of `%s`",
                  tl_name_of(instr, 1), tl_dtype_name(other->dtype), tl_dtype_name(lanes->dtype),
                  tl_name_of(instr, 0));
}

static void check_literal_fits(const tl_judge *judge)
{
    const tl_instr *instr = judge->instr;
    int operand = tl_first_operand_of_kind(instr, TL_SCALAR);
    if (operand < 0 || !tl_dtype_in(instr->dtype, TL_INTS))
        return;
    const tl_register *scalar = instr->arg[operand].reg;
    if (!scalar->constant || !tl_dtype_in(scalar->exact_dtype, TL_SIGNED_INTS))
        return;
    bool is_signed = tl_dtype_in(instr->dtype, TL_SIGNED_INTS);
    int bits = tl_dtypes[instr->dtype].bits - is_signed;
    int64_t value = scalar->exact.i, most = bits >= 63 ? INT64_MAX : (INT64_C(1) << bits) - 1;
    if (value > most || value < (is_signed ? -most - 1 : 0))
        tl_breach(judge, "%s cannot hold %" PRId64, tl_dtype_name(instr->dtype), value);
}

static void check_shift_counts(const tl_judge *judge)
{
    if (tl_type_named(judge, "shift")->kind == TL_VREG)
        tl_check_dtypes(judge);
}

static void check_counted_mask(const tl_judge *judge)
{
    const tl_site *made = judge->instr->arg[0].reg->definitions;
    if (made != NULL && made->instr->op->family->flow == TL_FLOW_COMPARE &&
        !tl_is_passed(judge, "dtype"))
        tl_check_dtypes(judge);
}

static void check_resized_pair(const tl_judge *judge)
{
    const tl_instr *instr = judge->instr;
    tl_dtype from = tl_type_of(instr, 0)->dtype, to = instr->dtype;
    bool stays_signed =
        tl_dtype_size(to) > tl_dtype_size(from) && tl_dtype_in(from, TL_SIGNED_INTS);
    if (!works_on_masks(judge) &&
        !(tl_dtype_in(from, TL_INTS) &&
          tl_dtype_in(to, stays_signed ? TL_SIGNED_INTS : TL_UNSIGNED_INTS)))
        tl_breach(judge, "it cannot make %s of `%s`, which is %s", tl_dtype_name(to),
                  tl_name_of(instr, 0), tl_dtype_name(from));
}

static void check_two_variables(const tl_judge *judge)
{
    tl_register *const *result = judge->instr->result;
    if (judge->instr->result_count == 2 && result[0]->variable != NULL &&
        result[0]->variable == result[1]->variable)
        tl_breach(judge, "both results are assigned to `%s`", result[0]->name);
}

static bool repeats_lane(const tl_judge *judge)
{
    return tl_kind_of(&judge->instr->arg[0]) == TL_VREG;
}

static void check_repeated_dtype(const tl_judge *judge)
{
    if (repeats_lane(judge))
        check_kept_dtype(judge);
}

static void check_repeat_is_masked(const tl_judge *judge)
{
    if (repeats_lane(judge) && tl_type_named(judge, "preg") == NULL)
        tl_breach(judge, "`%s` is a register, but there is no mask", tl_name_of(judge->instr, 0));
}

static void check_scalar_has_no_position(const tl_judge *judge)
{
    if (!repeats_lane(judge))
        tl_check_left_out(judge);
}

const tl_rule tl_register_rules[] = {
    {"vf-lane-dtype", "", "The dtype that a call works in is one that its reference lists.",
     TL_INVALID_TYPE, TL_ALWAYS, GENERATOR, .is_fatal = true},
    {"vf-register-or-mask", "", "A call's two sources are both registers, or both masks.",
     TL_INVALID_TYPE, TL_ALWAYS, GENERATOR, .is_fatal = true},
    {"vf-mixed-lanes", "", "A call does not mix integers with floats, or lanes of two widths.",
     TL_INVALID_TYPE, TL_ALWAYS, GENERATOR, .is_fatal = true},
    {"vf-same-dtype",
     "vf.add vf.sub vf.mul vf.div vf.max vf.min vf.abs_sub vf.and_ vf.or_ vf.xor vf.mull vf.addc "
     "vf.subc vf.mul_add_dst vf.mul_add_dst_acc",
     "Both sources have exactly one dtype, the sign included.", TL_INVALID_TYPE, TL_ALWAYS,
     GENERATOR, check_same_lanes, "src0 src1", .hint = BIT_CAST},
    {"vf-compare-same-dtype", COMPARES, "Two compared registers have exactly one dtype.",
     TL_INVALID_TYPE, TL_SINCE_2026_12, GENERATOR, tl_check_same_dtype, "a b", .hint = BIT_CAST},
    {"vf-compare-scalar", COMPARES, "A compared scalar is at least as wide as the lanes.",
     TL_INVALID_TYPE, TL_ALWAYS, GENERATOR, check_compared_scalar,
     .hint = "give the scalar the dtype of the lanes"},
    {"vf-select-width", "vf.select", "Both sources have lanes of one width.", TL_INVALID_TYPE,
     TL_ALWAYS, GENERATOR, check_same_width, "src0 src1", .hint = BIT_CAST},
    {"vf-narrow-moves", "vf.select vf.move",
     "The lanes are integers or floats of up to 32 bits, but not FP8 or FP4.", TL_INVALID_TYPE,
     TL_UNTIL_2026_08, GENERATOR, check_lanes, "src src0", TL_SCALAR_DTYPES & ~WIDE},
    {"vf-move-dtype", MOVES, "The lanes are not FP8 or of 4 bits.", TL_NOT_SUPPORTED,
     TL_SINCE_2026_12, GENERATOR, check_lanes, "src", TL_SCALAR_DTYPES, .hint = BIT_CAST},
    {"vf-select-dtype", "vf.select", "The lanes are not FP8 or of 4 bits.", TL_INVALID_TYPE,
     TL_SINCE_2026_12, TL_FROM_MANUAL, "select.md", check_lanes, "src0", TL_SCALAR_DTYPES,
     .hint = BIT_CAST},
    {"vf-full-dtype", "vf.full", "A repeated lane keeps the dtype of its register.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_MANUAL, "full.md", check_repeated_dtype, .hint = BIT_CAST},
    {"vf-full-mask", "vf.full", "A lane of a register is repeated under a mask.",
     TL_INVALID_ARGUMENT, TL_SINCE_2026_12, TL_FROM_MANUAL, "full.md", check_repeat_is_masked},
    {"vf-full-position", "vf.full", "Only a register has a lane for `pos` to name.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, GENERATOR, check_scalar_has_no_position, "pos"},
    {"vf-bitwise-dtype", "vf.and_ vf.or_ vf.xor", "The lanes have at least 8 bits.",
     TL_INVALID_TYPE, TL_ALWAYS, GENERATOR, check_lanes, "src0", TL_ANY_DTYPE & ~TL_NIBBLES,
     .hint = BIT_CAST},
    {"vf-no-bf16", "vf.muls vf.not_", "The lanes are not BF16.", TL_INVALID_TYPE, TL_ALWAYS,
     GENERATOR, check_lanes, "src", TL_NUMBERS & ~TL_DT(BF16),
     .hint = "multiply with vf.mul by a vf.full, or invert after a vf.bit_cast to DT_UINT16"},
    {"vf-block-reduce-dtype", "vf.reduce_sum vf.reduce_max vf.reduce_min",
     "With `datablock`, the lanes have 16 or 32 bits.", TL_INVALID_TYPE, TL_ALWAYS, GENERATOR,
     check_blockwise_lanes, "src", (TL_INTS | REALS) & ~(WIDE | BYTES)},
    {"vf-squeeze-dtype", "vf.squeeze", "The lanes are integers of up to 32 bits, FP16 or FP32.",
     TL_INVALID_TYPE, TL_ALWAYS, GENERATOR, tl_check_dtypes, "src", (TL_INTS | REALS) & ~WIDE,
     .hint = BIT_CAST},
    {"vf-unsqueeze-dtype", "vf.unsqueeze", "The counts have up to 32 bits.", TL_INVALID_TYPE,
     TL_ALWAYS, GENERATOR, tl_check_dtypes, "dtype", TL_INTS & ~WIDE},
    {"vf-unsqueeze-mask", "vf.unsqueeze",
     "A mask that comes from a compare has compared integers of up to 32 bits.", TL_INVALID_TYPE,
     TL_SINCE_2026_12, GENERATOR, check_counted_mask, "preg", TL_INTS & ~WIDE},
    {"vf-arange-dtype", "vf.arange", "The dtype is not UINT64.", TL_INVALID_TYPE, TL_SINCE_2026_12,
     GENERATOR, tl_check_dtypes, "dtype", (TL_INTS | REALS) & ~TL_DT(UINT64)},
    {"vf-histogram-dtype", "vf.histograms vf.histogram_acc", "The counted lanes are UINT8.",
     TL_INVALID_TYPE, TL_ALWAYS, GENERATOR, tl_check_dtypes, "src", TL_DT(UINT8), .hint = BIT_CAST},
    {"vf-interleave-same-dtype", "vf.interleave vf.de_interleave",
     "Two registers have exactly one dtype.", TL_INVALID_TYPE, TL_SINCE_2026_12, GENERATOR,
     check_same_lanes, "src0 src1", .hint = BIT_CAST},
    {"vf-interleave-keeps-dtype", "vf.interleave vf.de_interleave",
     "The results have the dtype of the source registers.", TL_INVALID_TYPE, TL_SINCE_2026_12,
     GENERATOR, check_kept_dtype, .hint = "give the sources that dtype first, with vf.bit_cast"},
    {"vf-interleave-mask-dtype", "vf.interleave vf.de_interleave",
     "Masks are interleaved in lanes of 8, 16 or 32 bits.", TL_INVALID_TYPE, TL_ALWAYS, GENERATOR,
     check_mask_lanes, "dtype", TL_ANY_DTYPE & ~(WIDE | TL_NIBBLES)},
    {"vf-distinct-results", "vf.interleave vf.de_interleave",
     "The two results go to different variables.", TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_MANUAL,
     "interleave.md, de_interleave.md", check_two_variables},
    {"vf-pack-width", "", "vf.pack halves the width of a lane, and vf.unpack doubles it.",
     TL_INVALID_TYPE, TL_ALWAYS, GENERATOR, .is_fatal = true},
    {"vf-pack-dtypes", "vf.pack vf.unpack",
     "The lanes are integers. Packing gives unsigned ones, and unpacking keeps the sign.",
     TL_INVALID_TYPE, TL_ALWAYS, GENERATOR, check_resized_pair, .hint = BIT_CAST},
    {"vf-shift-counts", "vf.shift_left vf.shift_right", "A register of shift counts is signed.",
     TL_INVALID_OPERATION, TL_ALWAYS, GENERATOR, check_shift_counts, "shift", TL_SIGNED_INTS,
     .hint = BIT_CAST},
    {"vf-wide-shift", "vf.shift_left vf.shift_right", "Lanes of 64 bits shift by a scalar only.",
     TL_INVALID_OPERATION, TL_SINCE_2026_12, GENERATOR, check_shift_counts, "src", TL_INTS & ~WIDE},

    {"vf-muls-scalar", "vf.muls", "The scalar is FP16, FP32 or an integer of at least 16 bits.",
     TL_INVALID_TYPE, TL_ALWAYS, GENERATOR, tl_check_dtypes, "scalar", (TL_INTS | REALS) & ~BYTES},
    {"vf-adds-scalar", "vf.adds vf.subs vf.maxs vf.mins", "The scalar is a number, not a bool.",
     TL_INVALID_TYPE, TL_ALWAYS, GENERATOR, tl_check_dtypes, "scalar", TL_NUMBERS},
    {"vf-leaky-relu-scalar", "vf.leaky_relu", "The slope is FP16 or FP32.", TL_INVALID_TYPE,
     TL_ALWAYS, GENERATOR, tl_check_dtypes, "scalar", REALS, .hint = "write 2.0 for 2"},
    {"vf-axpy-scalar", "vf.axpy vf.axpy_acc", "The scalar is FP16, FP32 or an integer of 64 bits.",
     TL_INVALID_TYPE, TL_ALWAYS, GENERATOR, tl_check_dtypes, "scalar", REALS | WIDE},
    {"vf-muls-cast-scalar", "vf.muls_cast", "The scalar is FP32.", TL_INVALID_TYPE, TL_ALWAYS,
     GENERATOR, tl_check_dtypes, "scalar", TL_DT(FP32), .hint = "write 2.0 for 2"},
    {"vf-literal-fits", "vf.full vf.arange vf.adds vf.muls vf.maxs vf.mins vf.axpy* " COMPARES,
     "A constant integer lies in the range of the lanes' dtype.", TL_OUT_OF_RANGE, TL_SINCE_2026_12,
     TL_FROM_FRONT_END, "vf_ops.py", check_literal_fits,
     .hint = "write the same bits with the lanes' sign, such as 0xFFFFFFFF for -1 in DT_UINT32"},

    {"vf-zeroing-casts", "", "Casts and reductions cannot merge.", TL_INVALID_ARGUMENT, TL_ALWAYS,
     GENERATOR, .is_fatal = true},
    {"vf-merging",
     "vf.sub vf.mul vf.div vf.abs vf.abs_sub vf.neg vf.relu vf.leaky_relu vf.prelu vf.sqrt vf.exp "
     "vf.ln vf.log* vf.adds vf.subs vf.muls vf.maxs vf.mins vf.axpy* vf.mul_add_dst* "
     "vf.mul_dst_add* vf.and_ vf.or_ vf.xor vf.not_ vf.shift_*",
     "The call can only zero its inactive lanes.", TL_NOT_SUPPORTED, TL_ALWAYS, GENERATOR,
     check_zeroing, "mode", TL_BIT(ZEROING),
     .hint = "compute into a new variable, and keep the old lanes with vf.select"},
    {"vf-merging-add", "vf.add vf.max vf.min vf.full", "These calls no longer merge either.",
     TL_NOT_SUPPORTED, TL_SINCE_2026_12, GENERATOR, check_zeroing, "mode", TL_BIT(ZEROING),
     .hint = "compute into a new variable, and keep the old lanes with vf.select"},
    {"vf-move-merges", MOVES, "A masked move of a register can only merge.", TL_NOT_SUPPORTED,
     TL_ALWAYS, GENERATOR, check_move_merges, "mode", TL_BIT(MERGING),
     .hint = "zero the other lanes with vf.select"},
    {"vf-precision-dtype", "vf.div", "Only a division of floats takes `precision=True`.",
     TL_INVALID_TYPE, TL_SINCE_2026_12, GENERATOR, check_precise_lanes, "src0", REALS},
    {"vf-precision-bool", "vf.div vf.sqrt vf.exp vf.ln vf.log*", "`precision` is a bool.",
     TL_INVALID_TYPE, TL_SINCE_2026_12, TL_FROM_FRONT_END, "_vf_api.py", check_precision_is_bool},

    {"vf-removed-mode", "vf.select vf.mull vf.addc vf.subc", "The call has no `mode`.",
     TL_INVALID_ARGUMENT, TL_SINCE_2026_12, TL_FROM_FRONT_END, "_vf_api.py", tl_check_left_out,
     "mode"},
    {"vf-removed-dtype", "vf.and_ vf.or_ vf.xor vf.shift_* vf.squeeze vf.unsqueeze " COMPARES,
     "The call takes its dtype from its source.", TL_INVALID_ARGUMENT, TL_SINCE_2026_12,
     TL_FROM_FRONT_END, "_vf_api.py", tl_check_left_out, "dtype cmp_dtype", .hint = BIT_CAST},
    {"vf-removed-subs", "vf.subs", "There is no vf.subs.", TL_INVALID_OPERATION, TL_SINCE_2026_12,
     TL_FROM_FRONT_END, "vf_ops.py", tl_check_never_called,
     .hint = "add the negated scalar with vf.adds"},
    {"vf-later-calls",
     "vf.axpy_acc vf.mul_add_dst_acc vf.mul_dst_add_acc vf.histogram_acc vf.move_acc vf.move_merg "
     "vf.squeeze_store_unalign*",
     "These calls came after August.", TL_INVALID_OPERATION, TL_UNTIL_2026_08, TL_FROM_FRONT_END,
     "_vf_api.py", tl_check_never_called},
    {0},
};
