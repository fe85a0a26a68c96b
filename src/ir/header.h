/* The lines before the first `core`: the kernel, its places and its parameters. */
#ifndef TL_IR_HEADER_H
#define TL_IR_HEADER_H

#include "ir/statement.h"

/* `places` maps the numbers of the places declared so far to them. */
bool tl_read_declaration(tl_program *program, tl_reader *reader, tl_names *places, tl_instr *instr);

#endif
