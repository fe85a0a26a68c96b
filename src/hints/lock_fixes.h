/* Writes the edits that pair up explicit locks. */
#ifndef TL_HINTS_LOCK_FIXES_H
#define TL_HINTS_LOCK_FIXES_H

#include "hints/insertions.h"

/* For a lock or an unlock of that id. It adds nothing if the other half stands in the source. */
void tl_fix_lock(tl_hint *hint, const tl_program *program, tl_core_kind kind, const tl_instr *half,
                 uint32_t id);

#endif
