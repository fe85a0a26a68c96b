/* Finds a body's regions: from the instructions that open and close them, and from its jumps. */
#ifndef TL_IR_REGIONS_H
#define TL_IR_REGIONS_H

#include "ir/program.h"

/* Sets each instruction's `region`, `function` and `opened`. Refuses a function or stage that is
 * left open, and a jump that enters or leaves a function. */
bool tl_find_regions(tl_arena *arena, const tl_body *body, tl_report *report);

#endif
