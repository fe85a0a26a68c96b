/* What an instruction can ask of the core that runs it. */
#ifndef TL_EXEC_EXEC_H
#define TL_EXEC_EXEC_H

#include "ir/verify.h"
#include "machine/core.h"

static inline tl_number tl_number_at(const tl_core *core, const tl_step *step, int operand)
{
    return core->slot[step->src[operand]].number;
}

static inline void *tl_handle_at(const tl_core *core, const tl_step *step, int operand)
{
    return core->slot[step->src[operand]].handle;
}

/* An item of a list of integers. */
static inline int64_t tl_item_at(const tl_core *core, const tl_step *step, int operand,
                                 size_t item)
{
    return core->slot[step->instr->arg[operand].items[item].reg->index].number.i;
}

/* Those that the instruction holds while it runs. */
static inline uint32_t tl_locked_mutex_ids(const tl_core *core, const tl_step *step)
{
    uint32_t ids = 0;
    for (unsigned rest = step->instr->locks; rest != 0; rest &= rest - 1)
        ids |= ((const tl_tile *)tl_handle_at(core, step, __builtin_ctz(rest)))->mutex_ids;
    return ids;
}

static inline uint32_t tl_mutex_ids_in_list(const tl_core *core, const tl_value *list)
{
    uint32_t ids = 0;
    for (uint32_t i = 0; i < list->count; i++)
        if (tl_kind_of(&list->items[i]) == TL_TILE)
            ids |= ((const tl_tile *)core->slot[list->items[i].reg->index].handle)->mutex_ids;
    return ids;
}

/* The instruction's own bytes in this core; its verifier sets instr->storage_size. */
static inline void *tl_storage(const tl_core *core, const tl_step *step)
{
    return core->storage + step->storage;
}

/* The next five end an instruction, and return what it returns. */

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

static inline tl_status tl_jump(tl_core *core, const tl_step *step)
{
    if (--core->jumps_left > 0)
        return step->target;
    core->pc = step->target;
    return TL_FAILED;
}

/* Returns false, after an error that names `instr`, if the launch is interrupted or out of time.
 * It reads the clock, so it is for long work. */
bool tl_may_go_on(tl_core *core, const tl_instr *instr);

/* Runs instr->own_exec, if the launch may go on. */
tl_status tl_exec_checkpoint(tl_core *core, const tl_step *step);

/* Stops the launch with an error. */
const tl_instr *tl_fault(tl_core *core, const tl_instr *instr, const char *code, const char *format,
                         ...) TL_PRINTF(4);

/* Reports what the device would let pass. */
void tl_find(tl_core *core, const tl_instr *instr, const char *code, const char *format, ...)
    TL_PRINTF(4);

/* `core` may be NULL, before a launch. */
tl_origin tl_origin_on(const tl_core *core, const tl_instr *instr);

#endif
