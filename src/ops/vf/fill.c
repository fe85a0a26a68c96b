/* Filling a register with one value, and copying one. */
#include "ops/vf/lanewise.h"

enum { LOWEST, HIGHEST };

static const tl_enum position_enum = {"DuplicatePos",
                                      (const char *const[]){"LOWEST", "HIGHEST", NULL},
                                      "The lane that vf.full repeats."};

enum { SOURCE, MASK, DTYPE, MODE, POSITION };

static tl_status finish_if_masked(tl_core *core, const tl_step *step, tl_vreg *out)
{
    const tl_vf_lanewise_plan *plan = step->plan;
    return plan->mask < 0 ? TL_GO_ON : tl_vf_finish(core, step, out);
}

static void repeat_lane(tl_core *core, const tl_step *step, void *to, const void *from,
                        const void *unused)
{
    (void)unused;
    const tl_vf_lanewise_plan *plan = step->plan;
    size_t at = step->instr->arg[POSITION].constant == HIGHEST ? TL_VREG_BYTES - plan->size : 0;
    tl_vf_kernels(core)->repeat(to, tl_vf_repeated((const uint8_t *)from + at, plan->size));
}

static tl_status exec_full(tl_core *core, const tl_step *step)
{
    tl_vreg *out = tl_vf_result(core, step, 0);
    repeat_lane(core, step, out, tl_vf_input(core, step, SOURCE), NULL);
    return finish_if_masked(core, step, out);
}

static bool verify_full(tl_verifier *v)
{
    tl_instr *instr = v->instr;
    const tl_type *source = tl_type_of(instr, SOURCE);
    instr->dtype = source->dtype;
    if (tl_given(instr, DTYPE))
        instr->dtype = (tl_dtype)instr->arg[DTYPE].constant;
    else if (source->kind == TL_SCALAR && source->dtype == TL_INT64)
        instr->dtype = TL_INT32; /* Literals and indices have 64 bits without asking for them. */
    return tl_yield_vreg(v, instr->dtype) && tl_vf_plan_lanes(v, instr->dtype, SOURCE);
}

/* The operand that a move copies: vf.move_merg has its destination first. */
static int source_of(const tl_instr *instr) { return instr->op->kernel; }

static tl_status exec_move(tl_core *core, const tl_step *step)
{
    tl_vreg *out = tl_vf_result(core, step, 0);
    tl_vf_kernels(core)->copy(out, tl_vreg_at(core, step, source_of(step->instr)));
    return finish_if_masked(core, step, out);
}

static tl_status exec_move_mask(tl_core *core, const tl_step *step)
{
    static const tl_vmask none;
    int source = source_of(step->instr), mask = source + 1;
    const tl_vmask *from = tl_vmask_at(core, step, source);
    const tl_vmask *kept = source > 0 ? tl_vmask_at(core, step, 0) : &none;
    *(tl_vmask *)tl_vf_result(core, step, 0) =
        tl_given(step->instr, mask) ? tl_vf_select_bits(from, kept, tl_vmask_at(core, step, mask))
                                    : *from;
    return TL_GO_ON;
}

static bool verify_move(tl_verifier *v)
{
    if (!tl_vf_require_one_kind(v, 0, source_of(v->instr)))
        return false;
    if (tl_type_of(v->instr, 0)->kind == TL_VREG)
        return tl_vf_verify_unary(v);
    bool is_valid = tl_yield_vmask(v, v->instr->dtype);
    v->instr->lanes.fallback = source_of(v->instr) > 0 ? TL_BIT(0) : 0;
    return is_valid;
}

#define MERGING {"mode", TL_CHOICE, "MergeMode.MERGING", &tl_merge_mode_enum}

static const tl_family full = {
    .pipe = TL_PIPE_V,
    .flow = TL_FLOW_GATHER,
    .move = repeat_lane,
    .operands = {{"src", TL_SCALAR | TL_VREG},
                 {"preg", TL_VMASK, "None", .role = TL_AS_PREDICATE},
                 {"dtype", TL_DTYPE, "None"},
                 TL_VF_MODE,
                 {"pos", TL_CHOICE, "DuplicatePos.LOWEST", &position_enum},
                 TL_PREVIOUS_OPERAND},
    .result = TL_VREG,
    .verify = verify_full,
    .exec = exec_full,
};

static tl_exec_fn *select_move(const tl_instr *instr)
{
    return tl_type_of(instr, 0)->kind == TL_VMASK ? exec_move_mask : NULL;
}

static const tl_family move = {
    .pipe = TL_PIPE_V,
    .flow = TL_FLOW_SELECT,
    .operands = {{"src", TL_VF_SOURCE | TL_VMASK},
                 {"preg", TL_VMASK, "None", .role = TL_AS_PREDICATE},
                 MERGING,
                 TL_PREVIOUS_OPERAND},
    .result = TL_VREG,
    .verify = verify_move,
    .exec = exec_move,
    .select = select_move,
};

static const tl_family merge = {
    .pipe = TL_PIPE_V,
    .flow = TL_FLOW_SELECT,
    .operands = {{"dst", TL_VREG | TL_VMASK, .role = TL_AS_FALLBACK},
                 {"src", TL_VF_SOURCE | TL_VMASK},
                 TL_MASK_OPERAND,
                 MERGING},
    .result = TL_VREG,
    .verify = verify_move,
    .exec = exec_move,
    .select = select_move,
};

const tl_op tl_vf_fill_ops[] = {
    {"vf.full", &full,
     .doc = "Return a scalar, or the first or last lane of a register, in every lane."},
    {"vf.move", &move, 0, TL_ANY_DTYPE,
     "Return src. A register's inactive lanes keep the value of the variable that the call is "
     "assigned to; a mask's are cleared."},
    {"vf.move_merg", &merge, 1, TL_ANY_DTYPE, "Return src in active lanes and dst in the rest."},
    {"vf.move_acc", &merge, 1, TL_ANY_DTYPE, "The earlier name of vf.move_merg."},
    {0},
};
