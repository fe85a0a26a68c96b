/* Comparing registers into masks, and selecting by masks. */
#include "ops/vf/lanewise.h"

enum { LHS, RHS, MASK, CMP_DTYPE };

/* Moves each bit i of up to 32 to bit 2 * i. */
static uint64_t spaced_out(uint64_t bits)
{
    bits = (bits | (bits << 16)) & UINT64_C(0x0000ffff0000ffff);
    bits = (bits | (bits << 8)) & UINT64_C(0x00ff00ff00ff00ff);
    bits = (bits | (bits << 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f);
    bits = (bits | (bits << 2)) & UINT64_C(0x3333333333333333);
    return (bits | (bits << 1)) & UINT64_C(0x5555555555555555);
}

static void compare_as_row(const tl_core *core, tl_relation relation, tl_dtype dtype, tl_vmask *out,
                           const tl_vreg *lhs, const tl_vreg *rhs, const tl_vmask *active)
{
    uint64_t packed[TL_VMASK_WORDS];
    tl_extent extent = tl_vf_extent(dtype);
    size_t per_word = extent.cols / TL_VMASK_WORDS;
    tl_compare_kernels(core->options->isa)
        ->compare[relation][dtype]((tl_plane){(uint8_t *)packed, 0}, tl_vf_plane(lhs),
                                   tl_vf_plane(rhs), extent);
    for (size_t word = 0; word < TL_VMASK_WORDS; word++) {
        size_t first = word * per_word;
        uint64_t bits = (packed[first / 64] >> (first % 64)) & (UINT64_MAX >> (64 - per_word));
        for (size_t width = per_word; width < 64; width *= 2)
            bits = spaced_out(bits);
        out->words[word] = bits & active->words[word];
    }
}

static void compare_lanes(const tl_core *core, tl_relation relation, tl_dtype dtype, tl_vmask *out,
                          const tl_vreg *lhs, const tl_vreg *rhs, const tl_vmask *active)
{
    if (dtype == TL_FP32)
        tl_vf_kernels(core)->compare_fp32[relation](out, lhs, rhs, active);
    else
        compare_as_row(core, relation, dtype, out, lhs, rhs, active);
}

static bool verify_compare(tl_verifier *v)
{
    const tl_instr *instr = v->instr;
    return tl_vf_chosen_dtype(v, CMP_DTYPE) &&
           (tl_given(instr, CMP_DTYPE) || tl_vf_require_like(v, RHS)) &&
           tl_yield_vmask(v, instr->dtype) && tl_vf_plan_lanes(v, instr->dtype, RHS);
}

/* Where either side is a NaN, a lane is unequal without being less or greater. */
static void settle_nans(tl_core *core, const tl_step *step, tl_vmask *unequal, const tl_vreg *rhs)
{
    tl_dtype dtype = ((const tl_vf_lanewise_plan *)step->plan)->dtype;
    tl_vmask less, greater;
    compare_lanes(core, TL_LT, dtype, &less, tl_vreg_at(core, step, LHS), rhs, unequal);
    compare_lanes(core, TL_GT, dtype, &greater, tl_vreg_at(core, step, LHS), rhs, unequal);
    for (size_t i = 0; i < TL_VMASK_WORDS; i++) {
        if ((less.words[i] | greater.words[i]) == unequal->words[i])
            continue;
        tl_rely_on(core, step->instr, TL_ASSUME_NE_NAN);
        if (tl_assumed(core, TL_ASSUME_NE_NAN) != 0)
            unequal->words[i] = less.words[i] | greater.words[i];
    }
}

static tl_status exec_compare(tl_core *core, const tl_step *step)
{
    const tl_vf_lanewise_plan *plan = step->plan;
    const tl_vreg *rhs = tl_vf_input(core, step, RHS);
    compare_lanes(core, plan->kernel, plan->dtype, tl_vf_result(core, step, 0),
                  tl_vreg_at(core, step, LHS), rhs, tl_vmask_at(core, step, MASK));
    if (plan->kernel == TL_NE && tl_dtype_in(plan->dtype, TL_FLOATS) &&
        tl_is_in_play(core, TL_ASSUME_NE_NAN))
        settle_nans(core, step, tl_vf_result(core, step, 0), rhs);
    return TL_GO_ON;
}

static tl_status exec_select(tl_core *core, const tl_step *step)
{
    const tl_vf_lanewise_plan *plan = step->plan;
    tl_vf_kernels(core)->select(tl_vf_result(core, step, 0), tl_vreg_at(core, step, LHS),
                                tl_vreg_at(core, step, RHS), tl_vmask_at(core, step, MASK),
                                plan->size);
    return TL_GO_ON;
}

static tl_status exec_select_masks(tl_core *core, const tl_step *step)
{
    *(tl_vmask *)tl_vf_result(core, step, 0) = tl_vf_select_bits(
        tl_vmask_at(core, step, LHS), tl_vmask_at(core, step, RHS), tl_vmask_at(core, step, MASK));
    return TL_GO_ON;
}

static bool verify_select(tl_verifier *v)
{
    if (!tl_vf_require_one_kind(v, LHS, RHS))
        return false;
    bool is_valid = tl_type_of(v->instr, LHS)->kind == TL_VREG ? tl_vf_verify_unary(v)
                                                               : tl_yield_vmask(v, v->instr->dtype);
    v->instr->lanes.fallback = TL_BIT(RHS);
    return is_valid;
}

static const tl_family comparison = {
    .pipe = TL_PIPE_V,
    .flow = TL_FLOW_COMPARE,
    .operands = {{"a", TL_VREG},
                 {"b", TL_VREG | TL_SCALAR},
                 TL_MASK_OPERAND,
                 {"cmp_dtype", TL_DTYPE, "None"}},
    .result = TL_VMASK,
    .verify = verify_compare,
    .exec = exec_compare,
};

static tl_exec_fn *select_selection(const tl_instr *instr)
{
    return tl_type_of(instr, LHS)->kind == TL_VMASK ? exec_select_masks : NULL;
}

static const tl_family selection = {
    .pipe = TL_PIPE_V,
    .flow = TL_FLOW_SELECT,
    .operands = {{"src0", TL_VF_SOURCE | TL_VMASK},
                 {"src1", TL_VREG | TL_VMASK, .role = TL_AS_FALLBACK},
                 TL_MASK_OPERAND,
                 TL_VF_MODE},
    .result = TL_VREG,
    .verify = verify_select,
    .exec = exec_select,
    .select = select_selection,
};

#define WHERE "Return the mask of the active lanes where "

const tl_op tl_vf_compare_ops[] = {
    {"vf.eq", &comparison, TL_EQ, TL_NUMBERS, WHERE "a == b."},
    {"vf.ne", &comparison, TL_NE, TL_NUMBERS, WHERE "a != b."},
    {"vf.lt", &comparison, TL_LT, TL_NUMBERS, WHERE "a < b."},
    {"vf.le", &comparison, TL_LE, TL_NUMBERS, WHERE "a <= b."},
    {"vf.gt", &comparison, TL_GT, TL_NUMBERS, WHERE "a > b."},
    {"vf.ge", &comparison, TL_GE, TL_NUMBERS, WHERE "a >= b."},
    {"vf.select", &selection, 0, TL_ANY_DTYPE, "Return src0 in active lanes and src1 in the rest."},
    {0},
};
