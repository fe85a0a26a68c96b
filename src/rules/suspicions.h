/* Register code that builds, but is almost never meant. */
#ifndef TL_RULES_SUSPICIONS_H
#define TL_RULES_SUSPICIONS_H

#include "ir/program.h"

/* Notes findings of the code `suspicious` that are certain before a launch. */
void tl_find_suspicions(const tl_instr *instr, tl_report *report);

#endif
