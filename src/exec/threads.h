/* The frames of a SIMT launch's threads, and how an executor stops the running one. */
#ifndef TL_EXEC_THREADS_H
#define TL_EXEC_THREADS_H

#include "exec/exec.h"

/* The executor of the step that opens SIMT code. Its plan is a tl_simt_plan. */
tl_status tl_start_threads(tl_core *core, const tl_step *launch);

/* A frame holds the registers and storage that SIMT code assigns. The one after the last thread's
 * holds their values before the launch. */
void tl_save_thread_frame(const tl_core *core, uint32_t thread);
void tl_load_thread_frame(const tl_core *core, uint32_t thread);

/* Ends a step by making the running thread wait at it. */
static inline tl_status tl_stop_thread(tl_core *core, tl_thread_state state)
{
    core->simt->threads[core->simt->current].state = state;
    return TL_RESCHEDULE;
}

/* A register of a thread that waits. */
tl_number *tl_thread_register(const tl_core *core, uint32_t thread, uint32_t index);
/* Gives a register of a thread that waits the taint of another thread's. */
void tl_copy_thread_taint(const tl_core *core, uint32_t to_thread, uint32_t to,
                          uint32_t from_thread, uint32_t from);

/* Stops the launch because `absent` does not come to where `waiting` waits. */
tl_status tl_fail_barrier(tl_core *core, uint32_t waiting, uint32_t absent);

#endif
