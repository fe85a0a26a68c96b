/* Chooses which thread of a SIMT launch a core runs. */
#ifndef TL_VM_THREADS_H
#define TL_VM_THREADS_H

#include "exec/threads.h"

/* Points the core at the next thread that can go on, or after the last at the launch's closing
 * step, and returns TL_GO_ON. Otherwise the core's turn is over, and this returns why. */
tl_status tl_resume_thread(tl_core *core);

/* After the running thread has stopped: by itself, or with TL_YIELD because its jumps are used up.
 */
void tl_suspend_thread(tl_core *core, tl_status status);

/* The step that says most about where the core is. */
const tl_step *tl_step_in_progress(const tl_core *core);

#endif
