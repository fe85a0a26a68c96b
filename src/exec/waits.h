/* When a signal, a barrier or a piece of work has to wait. */
#ifndef TL_EXEC_WAITS_H
#define TL_EXEC_WAITS_H

#include "exec/exec.h"

/* A core whose post the take still lacks, or NULL if it can go ahead. */
const tl_core *tl_awaited_core(const tl_core *core, const tl_edge *take);

/* Those of the ids that the pipe must wait for: another pipe has locked them, or needs them for an
 * entry of its queue that comes before `ticket`. */
uint32_t tl_busy_mutex_ids(const tl_core *core, tl_pipe pipe, uint32_t ids, uint64_t ticket);

/* One of the edge's units whose flag is still against its pipe, or -1. */
int tl_awaited_unit(const tl_core *core, const tl_edge *wait);

/* For an entry with nothing before it in its pipe's queue. */
bool tl_must_wait(const tl_core *core, const tl_queued *entry);

#endif
