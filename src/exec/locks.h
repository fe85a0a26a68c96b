/* Explicit locks and unlocks that do not pair up. */
#ifndef TL_EXEC_LOCKS_H
#define TL_EXEC_LOCKS_H

#include "ir/program.h"
#include "machine/core.h"

/* A lock of an id that `holder` already holds on that pipe, or with NULL an unlock of one that
 * nothing holds. */
void tl_report_unpaired_lock(const tl_core *core, const tl_instr *instr, uint32_t id,
                             const tl_instr *holder);
/* For a core that has ended. */
void tl_report_held_locks(const tl_core *core);

/* For an explicit or automatic lock of `ids`, which another pipe may have yet to unlock. */
void tl_find_lock_of_other_pipe(const tl_core *core, const tl_instr *instr, uint32_t ids);

/* For work that locks `ids` by itself, although its pipe holds them. */
void tl_report_nested_lock(const tl_core *core, const tl_instr *instr, uint32_t ids);

#endif
