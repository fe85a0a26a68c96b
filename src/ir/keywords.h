/* What to pass instead of a keyword that a call does not take. */
#ifndef TL_IR_KEYWORDS_H
#define TL_IR_KEYWORDS_H

#include "ir/program.h"

/* Names the successor of a removed or foreign keyword, or else lists the call's operands. */
tl_phrase tl_keyword_hint(const tl_operand *operands, const char *keyword);

#endif
