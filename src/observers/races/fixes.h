/* Writes the code that mends a race. */
#ifndef TL_OBSERVERS_RACES_FIXES_H
#define TL_OBSERVERS_RACES_FIXES_H

#include "hints/insertions.h"
#include "observers/races/race.h"

void tl_fix_pipes(tl_hint *hint, const tl_core *core, const tl_side *first, const tl_side *second);
/* Fixes with different numbers take different event ids, so that they can be pasted together. */
void tl_fix_cores(tl_hint *hint, const tl_program *program, const tl_race *race, unsigned number);

/* Adds the lines that make `to` wait for the work so far of another pipe, `from`. */
void tl_add_flag_lines(tl_phrase *lines, const tl_side *side, tl_pipe from, tl_pipe to);

#endif
