/* What the synchronising ops share. */
#ifndef TL_OPS_SYNC_SYNC_H
#define TL_OPS_SYNC_SYNC_H

#include "exec/queues.h"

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

/* The rest return as an executor does. */

/* A post or take on one of the core's own channels. */
static inline tl_status tl_signal(tl_core *core, const tl_instr *instr, tl_pipe pipe, bool takes,
                                  int channel)
{
    return tl_issue_edge(
        core, &(tl_edge){TL_EDGE_SIGNAL, instr, pipe, takes, .channel = channel, .owners = {core}});
}

/* The same for an event between a block's cube and both its vector cores. If it `picks_core`, the
 * cube deals with one only: the second from id TL_EVENT_IDS on. */
tl_status tl_signal_in_block(tl_core *core, const tl_instr *instr, bool takes, uint32_t id,
                             bool picks_core);

/* What the sync_all at `instr` does. */
tl_status tl_sync_all(tl_core *core, const tl_instr *instr);

#endif
