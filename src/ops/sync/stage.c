/* The marks around a pipeline's stage, and the hand-over that passes/pipeline.c puts there. */
#include "observers/races/clocks.h"
#include "ir/hand_over.h"
#include "machine/window.h"
#include "ops/ops.h"
#include "ops/sync/sync.h"

static void move_by_slots(tl_tensor *tensor, int64_t slots)
{
    tl_window moved = {.offset = tensor->offset, .lost = tensor->lost};
    int64_t elements = 0;
    for (int axis = 0; axis < tensor->rank; axis++) {
        int64_t span = 0;
        moved.lost |= __builtin_mul_overflow(tensor->shape[axis], tensor->stride[axis], &span);
        elements = span > elements ? span : elements;
    }
    if (tl_dtype_in(tensor->dtype, TL_NIBBLES) && !tensor->in_bytes)
        elements /= 2;
    tl_window_advance(&moved, elements, slots * (int64_t)tl_dtype_size(tensor->dtype));
    tensor->offset = moved.offset;
    tensor->lost = moved.lost;
}

/* One pipe waits, and one signals, for all that touch the buffer. */
static void join_pipes(const tl_core *core, const tl_step *step, const tl_hand_over *plan)
{
    const tl_instr *instr = step->instr;
    bool enters = plan->step == TL_ENTER_SLOT;
    for (tl_pipe other = 0; other < TL_PIPE_ALL; other++)
        if (other != instr->pipe && (plan->pipes & TL_BIT(other)))
            tl_order_pipes(core, enters ? instr->pipe : other, enters ? other : instr->pipe);
}

static tl_status exec_hand_over(tl_core *core, const tl_step *step)
{
    const tl_hand_over *plan = step->plan;
    if (core->watch != NULL)
        join_pipes(core, step, plan);
    int64_t *turns = &core->slot[plan->turns->index].number.i;
    if (plan->step == TL_ENTER_SLOT || plan->step == TL_END_TURN) {
        tl_tensor *tensor = plan->tensor != NULL ? core->slot[plan->tensor->index].handle : NULL;
        if (tensor != NULL)
            move_by_slots(tensor, (plan->step == TL_ENTER_SLOT ? 1 : -1) * (*turns % plan->depth));
        *turns += plan->step == TL_END_TURN;
        return TL_GO_ON;
    }
    uint32_t id = (uint32_t)plan->ids->items[*turns % plan->ids->count].constant;
    uint64_t *used_ids = &core->slot[plan->used_ids->index].number.u;
    if (plan->step == TL_AWAIT_FREE && !(*used_ids & TL_BIT(id))) {
        *used_ids |= TL_BIT(id);
        return TL_GO_ON;
    }
    if (plan->step == TL_RECLAIM_ID && !(*used_ids & TL_BIT(id)))
        return TL_GO_ON;
    const tl_instr *next = tl_signal_in_block(core, step, plan->step != TL_ANNOUNCE, id, false);
    if (plan->step == TL_RECLAIM_ID && core->sync.blocker.instr == NULL)
        *used_ids &= ~(uint64_t)TL_BIT(id);
    return next;
}

static const tl_family marker = {0};
static const tl_family hand_over = {.exec = exec_hand_over};

const tl_op tl_hand_over_op = {"stage.hand_over", &hand_over};

const tl_op tl_stage_ops[] = {
    {"stage.begin", &marker},
    {"stage.end", &marker},
    {0},
};
