/* Prints a program as the passes have left it, for whoever works on the engine. */
#ifndef TL_IR_PRINT_H
#define TL_IR_PRINT_H

#include "ir/program.h"

/* The text loads again, as a program that computes the same, but has no places. Regions are
 * indented, and comments give the types and what the passes have added. */
void tl_print_program(tl_text *text, const tl_program *program);

#endif
