/* What the synchronising ops share. */
#ifndef TL_OPS_SYNC_SYNC_H
#define TL_OPS_SYNC_SYNC_H

#include "exec/exec.h"

extern const tl_enum tl_pipe_enum;

#define TL_PIPE_OPERAND(name) {name, TL_CHOICE | TL_KEYWORD, NULL, &tl_pipe_enum}

/* The set of the core kinds that have the pipe. */
unsigned tl_cores_with_pipe(int64_t pipe);
bool tl_require_one_pipe(const tl_verifier *v, int operand);
/* The set of the ids that the operand may be. */
static inline uint32_t tl_ids_of(const tl_instr *instr, int operand)
{
    return instr->arg[operand].reg->constant ? TL_BIT(instr->arg[operand].constant & 31)
                                             : UINT32_MAX;
}

/* Reads an id, and faults unless it is below `count`. */
bool tl_read_id(tl_core *core, const tl_step *step, int operand, uint32_t count, uint32_t *id);
/* Waits for the work of one pipe, or of all. If false, the core is blocked and will run the
 * instruction again. */
bool tl_drain_pipes(tl_core *core, const tl_step *step, tl_pipe pipe);
/* Ends an instruction with a signal. If that blocks the core, the instruction will run again. */
const tl_instr *tl_signal_and_go_on(tl_core *core, const tl_signal *signal);
/* The same, by an event between a block's cube and both its vector cores. If it `picks_core`, the
 * cube deals with one only: the second from id TL_EVENT_IDS on. */
tl_status tl_signal_in_block(tl_core *core, const tl_step *step, bool takes, uint32_t id,
                                   bool picks_core);

#endif
