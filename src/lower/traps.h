/* Decides at which steps the dispatch loop may have more to do than to run them. */
#ifndef TL_LOWER_TRAPS_H
#define TL_LOWER_TRAPS_H

#include "events/observer.h"

void tl_set_traps(tl_step *steps, uint32_t length, const tl_program *program, tl_core_kind kind,
                  const tl_observer *const *observers);

#endif
