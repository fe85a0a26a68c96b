/* Matches an instruction's arguments to its op's operands, as Python matches a call. */
#ifndef TL_IR_BIND_H
#define TL_IR_BIND_H

#include "ir/statement.h"

extern const tl_enum tl_layout_enum;

/* Fills instr->arg from its statement and the defaults, which `reader` parses. */
bool tl_bind(tl_reader *reader, tl_instr *instr);
/* Checks that each bound value is of a kind that its operand accepts, and decodes constants. */
bool tl_check_operands(tl_instr *instr, tl_report *report);

/* Such as "a tile or an integer". */
tl_phrase tl_kinds_phrase(uint32_t is, const tl_enum *choices);
/* Such as "DT_FP16 or DT_FP32". */
tl_phrase tl_dtypes_phrase(tl_dtype_set dtypes);
/* The members of a set, from a table of their names: "ND or DN". */
tl_phrase tl_set_phrase(unsigned set, const char *const *names);

#endif
