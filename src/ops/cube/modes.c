/* The calls that set the cube's modes. */
#include "ops/cube/modes.h"

#include "exec/exec.h"

enum { MODE, ENABLED = MODE };
enum { NEAREST_AWAY, NEAREST_EVEN };

static const tl_enum round_enum = {"HF32RoundMode",
                                   (const char *const[]){"NEAREST_AWAY", "NEAREST_EVEN", NULL},
                                   "Which way HF32 rounds a tie: away from zero, or to even."};

static void write_bit(tl_core *core, int bit, bool value)
{
    core->control.ctrl_flipped ^= (uint64_t)(tl_ctrl_bit(core, bit) != value) << bit;
}

static bool verify_on_cube(tl_verifier *v)
{
    v->instr->cores = TL_BIT(TL_CUBE_CORE);
    return true;
}

static bool verify_rounding(tl_verifier *v)
{
    return verify_on_cube(v) &&
           tl_require_range(v, "mode", &v->instr->arg[MODE], NEAREST_AWAY, NEAREST_EVEN);
}

static tl_status exec_switch_hf32(tl_core *core, const tl_step *step)
{
    write_bit(core, TL_CTRL_HF32, step->instr->op->kernel);
    return TL_GO_ON;
}

static tl_status exec_set_rounding(tl_core *core, const tl_step *step)
{
    const tl_value *given = &step->instr->arg[MODE];
    int64_t mode = given->form == TL_REGISTER ? tl_number_at(core, step, MODE).i : given->constant;
    write_bit(core, TL_CTRL_HF32_TIES_AWAY, mode == NEAREST_AWAY);
    return TL_GO_ON;
}

static tl_status exec_set_order(tl_core *core, const tl_step *step)
{
    write_bit(core, TL_CTRL_DRAINS_ALONG_N, tl_number_at(core, step, ENABLED).u != 0);
    return TL_GO_ON;
}

static const tl_family switch_hf32 = {.verify = verify_on_cube, .exec = exec_switch_hf32};
static const tl_family set_rounding = {
    .operands = {{"mode", TL_CHOICE | TL_INDEX, NULL, &round_enum}},
    .verify = verify_rounding,
    .exec = exec_set_rounding,
};
static const tl_family set_order = {.operands = {{"enabled", TL_SCALAR | TL_KEYWORD}},
                                    .exec = exec_set_order};

const tl_op tl_cube_mode_ops[] = {
    {"system.enable_hf32", &switch_hf32, true,
     .doc = "Have this core's later products round FP32 factors to 10 fraction bits."},
    {"system.disable_hf32", &switch_hf32, false,
     .doc = "Have this core's later products use all the bits of FP32 factors, as at the start."},
    {"system.set_hf32_round_mode", &set_rounding,
     .doc = "Choose how HF32 rounds ties; a kernel starts with NEAREST_EVEN. As an integer, 0 is "
            "NEAREST_AWAY and 1 is NEAREST_EVEN."},
    {"system.set_mm_layout_transform", &set_order,
     .doc = "Have the accumulator drained along N instead of M. Results are the same."},
    {0},
};
