/* Writes the edits that make a flag or an event be set as often as it is awaited. Each function
 * adds nothing where the source does not show the cause, as when it depends on a branch. */
#ifndef TL_HINTS_SIGNAL_FIXES_H
#define TL_HINTS_SIGNAL_FIXES_H

#include "hints/insertions.h"

/* A channel of machine/sync.h, and the kind of core that owns it. */
typedef struct tl_signal_path {
    const tl_program *program;
    tl_core_kind kind;
    int channel;
} tl_signal_path;

/* For a wait that never ends. `is_first` says that the channel has served no wait yet, and
 * `is_final` that no set is held up on its way. */
void tl_fix_endless_wait(tl_hint *hint, tl_signal_path path, const tl_instr *wait, bool is_first,
                         bool is_final);
/* For the last set of a channel that has `left` of them pending when the kernel ends. */
void tl_fix_leftover_sets(tl_hint *hint, tl_signal_path path, const tl_instr *set, uint32_t left);
/* For a flag that `set` finds still set by `previous`. */
void tl_fix_repeated_set(tl_hint *hint, tl_signal_path path, const tl_instr *previous,
                         const tl_instr *set);

#endif
