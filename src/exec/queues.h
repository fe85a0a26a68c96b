/* The queues of a core's pipes. On the device a wait stalls only its own pipe, while the scalar
 * unit goes on issuing. So what is issued to a stalled pipe is queued, and runs when the wait is
 * over. */
#ifndef TL_EXEC_QUEUES_H
#define TL_EXEC_QUEUES_H

#include "exec/exec.h"

/* Issues a signal, or an edge between the core's pipes, and returns as an executor does. A wait for
 * another core blocks this one for as long as some core can go on, which keeps program order. */
tl_status tl_issue_edge(tl_core *core, const tl_edge *edge);

/* Before a step that is work. Returns TL_GO_ON if it can run now, and otherwise TL_BLOCKED or
 * TL_PIPE_BLOCKED. */
tl_status tl_admit_work(tl_core *core, const tl_step *step);

/* After TL_PIPE_BLOCKED: queues the work at the core's pc, and moves past it. Returns
 * TL_RESCHEDULE, or TL_BLOCKED if the queues are full. */
tl_status tl_queue_work(tl_core *core);

/* Carries out the queued edges that no longer have to wait. If it comes to work that can start, it
 * suspends the core's own code and points the core at that work. False after an error. */
bool tl_advance_queues(tl_core *core);

/* After the last step of that work: resumes the core's own code. */
void tl_retire_work(tl_core *core);

/* Of the entries that a set of pipes stand at, the one that was issued first; or NULL. */
const tl_queued *tl_oldest_head(const tl_core *core, unsigned pipes);

#endif
