/* Leads from a handle back to the variable that the author knows it by. */
#ifndef TL_IR_VARIABLES_H
#define TL_IR_VARIABLES_H

#include "ir/program.h"

/* The handle from which the instruction derives its result, as a group gives a tile, or NULL. */
const tl_register *tl_parent_handle(const tl_instr *instr);

/* What to call a handle in a message: its variable in backquotes, or else that of the group, tile
 * or tensor that it was taken from, or else the line that made it. */
tl_phrase tl_handle_phrase(const tl_register *handle);
/* The same for an operand, which may be an implicit one. */
tl_phrase tl_operand_phrase(const tl_instr *instr, int operand);

#endif
