/* The rules that an op states in its operands: spaces, layouts, dtypes and shapes. */
#ifndef TL_IR_RULES_H
#define TL_IR_RULES_H

#include "ir/verify.h"

/* Also sets the instruction's dtype, from its first TL_TYPED operand that is not a scalar. */
bool tl_check_declared_rules(const tl_verifier *v);

#endif
