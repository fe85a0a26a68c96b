#include "lower/traps.h"

/* Cost counts in bytes of a tile. Between two checkpoints lies under a millisecond of it, so even a
 * turn whose every jump avoids them is short. */
enum { COST_BETWEEN_CHECKPOINTS = 16 << 10, COST_OF_ANY_STEP = 64, COST_OF_A_CALL = 256 };

static size_t cost_of(const tl_instr *instr)
{
    if (instr->op->family->run == NULL)
        return COST_OF_ANY_STEP;
    size_t cost = COST_OF_A_CALL;
    for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++)
        if (tl_kind_of(&instr->arg[i]) == TL_TILE)
            cost += tl_tile_type_of(instr, i)->bytes;
    return cost;
}

/* A function is issued and queued as one piece of work, whatever is in it. */
static uint32_t queue_traps(const tl_instr *instr)
{
    const tl_family *family = instr->op->family;
    if (instr->function != NULL)
        return family->closes != TL_NO_REGION ? TL_TRAP_RETIRE : 0;
    if (instr->opened != NULL || family->drains_pipes)
        return TL_TRAP_ISSUE;
    return family->run != NULL ? TL_TRAP_ISSUE | TL_TRAP_RETIRE : 0;
}

/* An atomic counts its own writes, since it knows whether they change anything. */
static bool may_change_memory(const tl_instr *instr)
{
    if (instr->pipe == TL_PIPE_S)
        return instr->writes != 0 && !instr->is_atomic;
    return instr->pipe != TL_PIPE_ALL && instr->function == NULL;
}

/* A block's two vector cores run side by side on the device, so where both update the same bytes,
 * both read before either stores. Changing cores at each store gives that race the same result. */
static bool alternates_at_stores(const tl_program *program, tl_core_kind kind)
{
    return kind == TL_VECTOR_CORE && program->body[TL_CUBE_CORE].present && !program->polls &&
           !program->mixes_locks;
}

void tl_set_traps(tl_step *steps, uint32_t length, const tl_program *program, tl_core_kind kind,
                  const tl_observer *const *observers)
{
    size_t cost = 0;
    for (tl_step *step = steps; step < steps + length; step++) {
        const tl_instr *instr = step->instr;
        step->traps = TL_TRAP_RESUME | queue_traps(instr);
        cost += cost_of(instr);
        if (cost >= COST_BETWEEN_CHECKPOINTS) {
            step->traps |= TL_TRAP_CHECKPOINT;
            cost = 0;
        }
        if (alternates_at_stores(program, kind) && instr->pipe == TL_PIPE_MTE3 &&
            instr->writes != 0)
            step->traps |= TL_TRAP_PREEMPT;
        if (program->polls && !tl_is_in(instr, TL_SIMT_FUNCTION) &&
            (instr->polls || may_change_memory(instr)))
            step->traps |= TL_TRAP_PROGRESS;
        if (program->interleaves && instr->is_atomic && instr->pipe == TL_PIPE_S &&
            instr->writes != 0 && instr->function == NULL)
            step->traps |= TL_TRAP_HOLD;
        for (int i = 0; observers[i] != NULL; i++)
            if (observers[i]->subscribe != NULL)
                step->traps |= observers[i]->subscribe(instr) << tl_topic_shift(i);
    }
}
