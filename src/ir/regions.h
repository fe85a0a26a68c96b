/* Finds a body's regions from the instructions that open and close them. */
#ifndef TL_IR_REGIONS_H
#define TL_IR_REGIONS_H

#include "ir/program.h"

/* Sets each instruction's `region` and `opened`. Refuses a region that is left open, and a jump
 * that enters or leaves one. A pass that moves instructions calls it again. */
bool tl_find_regions(tl_program *program, const tl_body *body, tl_report *report);

#endif
