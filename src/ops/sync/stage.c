/* The marks around a pipeline's stage, and the hand-over that passes/pipeline.c puts there. */
#include "ir/hand_over.h"
#include "ir/limits.h"
#include "ir/stages.h"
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

/* One pipe waits, and one signals, for all that touch the buffer. S comes first, because only it
 * can block the core, and the step then runs again. */
static tl_status join_pipes(tl_core *core, const tl_instr *instr, const tl_hand_over *plan)
{
    bool enters = plan->step == TL_ENTER_SLOT;
    for (unsigned rest = plan->pipes & ~TL_BIT(instr->pipe); rest != 0;) {
        tl_pipe other = rest & TL_BIT(TL_PIPE_S) ? TL_PIPE_S : (tl_pipe)__builtin_ctz(rest);
        tl_status status =
            tl_issue_edge(core, &(tl_edge){TL_EDGE_PIPES, instr, enters ? other : instr->pipe, true,
                                           .earlier = enters ? instr->pipe : other});
        if (status == TL_FAILED || status == TL_BLOCKED)
            return status;
        rest &= ~TL_BIT(other);
    }
    return core->sync.queued > 0 ? TL_RESCHEDULE : TL_GO_ON;
}

/* The clock lies in the frame, so that queued work keeps the time at which it was issued. */
static tl_status set_clock(const tl_core *core, const tl_hand_over *plan)
{
    int64_t *turns = &core->slot[plan->turns->index].number.i;
    *turns += plan->step == TL_START_TURN;
    core->slot[plan->clock->index].number.i = plan->time + (*turns * TL_TICKS_PER_BEAT);
    core->slot[plan->clock->index + 1].number.i = plan->horizon + (*turns * TL_TICKS_PER_BEAT);
    return TL_GO_ON;
}

static tl_status exec_hand_over(tl_core *core, const tl_step *step)
{
    const tl_hand_over *plan = step->plan;
    if (plan->clock != NULL)
        return set_clock(core, plan);
    tl_status status = join_pipes(core, step->instr, plan);
    if (status == TL_FAILED || status == TL_BLOCKED)
        return status;
    int64_t *turns = &core->slot[plan->turns->index].number.i;
    if (plan->step == TL_ENTER_SLOT || plan->step == TL_END_TURN) {
        tl_tensor *tensor = plan->tensor != NULL ? core->slot[plan->tensor->index].handle : NULL;
        if (tensor != NULL)
            move_by_slots(tensor, (plan->step == TL_ENTER_SLOT ? 1 : -1) * (*turns % plan->depth));
        *turns += plan->step == TL_END_TURN;
        return status;
    }
    uint32_t id = (uint32_t)plan->ids->items[*turns % plan->ids->count].constant;
    uint64_t *used_ids = &core->slot[plan->used_ids->index].number.u;
    if (plan->step == TL_AWAIT_FREE && !(*used_ids & TL_BIT(id))) {
        *used_ids |= TL_BIT(id);
        return status;
    }
    if (plan->step == TL_RECLAIM_ID && !(*used_ids & TL_BIT(id)))
        return status;
    status = tl_signal_in_block(core, step->instr, plan->step != TL_ANNOUNCE, id, false);
    if (plan->step == TL_RECLAIM_ID && status != TL_BLOCKED)
        *used_ids &= ~(uint64_t)TL_BIT(id);
    return status;
}

enum { NAME, PIPELINE, POSITION, PRELOAD };
enum { MOST_STAGES = TL_MAX_STAGE_CALLS * TL_CORE_KINDS };

static bool verify_begin(tl_verifier *v)
{
    const tl_value *arg = v->instr->arg;
    if (!tl_given(v->instr, NAME))
        return true;
    if (!tl_require_range(v, "pipeline", &arg[PIPELINE], 0, MOST_STAGES) ||
        !tl_require_range(v, "position", &arg[POSITION], 0, MOST_STAGES) ||
        !tl_require_range(v, "preload", &arg[PRELOAD], 0, TL_MOST_PRELOAD))
        return false;
    tl_stage *stage = tl_plan(v, sizeof *stage);
    *stage = (tl_stage){arg[NAME].text, arg[PIPELINE].constant, arg[POSITION].constant,
                        arg[PRELOAD].constant};
    stage->delay = tl_stage_delay(stage->position, stage->preload);
    return true;
}

static const tl_family begin = {
    .operands = {{"name", TL_STRING, "None"},
                 {"pipeline", TL_FIXED | TL_KEYWORD, "0"},
                 {"position", TL_FIXED | TL_KEYWORD, "0"},
                 {"preload", TL_FIXED | TL_KEYWORD, "0"}},
    .verify = verify_begin,
    .opens = TL_STAGE,
};
static const tl_family end = {.closes = TL_STAGE};
static const tl_family hand_over = {.exec = exec_hand_over};

const tl_op tl_hand_over_op = {"stage.hand_over", &hand_over};

const tl_op tl_stage_ops[] = {
    {"stage.begin", &begin},
    {"stage.end", &end},
    {0},
};
