/* What an executor can ask of the core that runs it. */
#ifndef TL_EXEC_EXEC_H
#define TL_EXEC_EXEC_H

#include "events/emit.h"
#include "ir/verify.h"

/* Those that the step's work holds while it runs. */
static inline uint32_t tl_mutex_ids_of(const tl_core *core, const tl_step *step)
{
    const tl_instr *instr = step->instr;
    uint32_t ids = 0;
    for (unsigned rest = instr->locks; rest != 0; rest &= rest - 1) {
        int operand = __builtin_ctz(rest);
        if (instr->opened == NULL)
            ids |= ((const tl_tile *)tl_handle_at(core, step, operand))->mutex_ids;
        for (uint32_t i = 0; instr->opened != NULL && i < instr->arg[operand].count; i++)
            ids |= ((const tl_tile *)tl_slot_of_item(core, step, operand, i).handle)->mutex_ids;
    }
    return ids;
}

/* The next three set the step's result, and return TL_GO_ON. */

static inline tl_status tl_give_number(tl_core *core, const tl_step *step, tl_number value)
{
    core->slot[step->dst[0]].number = value;
    return TL_GO_ON;
}

static inline tl_status tl_give_int(tl_core *core, const tl_step *step, int64_t value)
{
    return tl_give_number(core, step, (tl_number){.i = value});
}

static inline tl_status tl_give_handle(tl_core *core, const tl_step *step, void *handle)
{
    core->slot[step->dst[0]].handle = handle;
    return TL_GO_ON;
}

/* The executors of the steps that open and close a function call these. */
tl_status tl_enter_function(tl_core *core, const tl_step *step);
tl_status tl_leave_function(tl_core *core, const tl_step *step);

/* Returns false, after an error that names `instr`, if the launch is interrupted or out of time.
 * It reads the clock, so it is for long work. */
bool tl_may_go_on(tl_core *core, const tl_instr *instr);

#endif
