/* The vector mask register. Tile ops make their own masks, so it never changes their results. */
#include "exec/exec.h"

enum { HIGH, LOW };

static tl_status exec_set(tl_core *core, const tl_step *step)
{
    core->control.mask_off[0] = ~tl_number_at(core, step, LOW).u;
    core->control.mask_off[1] = ~tl_number_at(core, step, HIGH).u;
    return TL_GO_ON;
}

static tl_status exec_reset(tl_core *core, const tl_step *step)
{
    (void)step;
    core->control.mask_off[0] = core->control.mask_off[1] = 0;
    return TL_GO_ON;
}

static tl_status exec_mode(tl_core *core, const tl_step *step)
{
    core->control.mask_counts = step->instr->op->kernel;
    return TL_GO_ON;
}

static const tl_family set = {.operands = {{"mask_high", TL_INDEX}, {"mask_low", TL_INDEX}},
                              .exec = exec_set,
                              .changes_state = true};
static const tl_family reset = {.exec = exec_reset, .changes_state = true};
static const tl_family mode = {.exec = exec_mode, .changes_state = true};

const tl_op tl_vector_mask_ops[] = {
    {"set_vec_mask", &set, .doc = "Set the 128 bits of the vector mask. Tile ops ignore it."},
    {"reset_mask", &reset, .doc = "Set every bit of the vector mask."},
    {"set_mask_count", &mode, true, .doc = "Make the vector mask's low word a count of elements."},
    {"set_mask_norm", &mode, false, .doc = "Make the vector mask one bit per element again."},
    {0},
};
