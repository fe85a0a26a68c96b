/* The way from a core to the host's standard output. */
#ifndef TL_OPS_DEBUG_OUTPUT_H
#define TL_OPS_DEBUG_OUTPUT_H

#include "exec/exec.h"

#define TL_LOC_OPERAND {"loc", TL_FIXED | TL_KEYWORD, "False"}

/* Appends "[file:line] " if the operand `loc` asks for it. */
void tl_add_location(tl_text *text, const tl_instr *instr, int loc);

/* Prints the text and leaves it empty and freed. Returns false after an error. The instruction's
 * verifier must have made the program serial, which keeps it on the launching thread. */
bool tl_print(tl_core *core, const tl_step *step, tl_text *text);

#endif
