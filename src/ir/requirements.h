/* What an op requires of its operands: spaces, layouts, dtypes and shapes. */
#ifndef TL_IR_REQUIREMENTS_H
#define TL_IR_REQUIREMENTS_H

#include "ir/verify.h"

/* Also sets the instruction's dtype, from its first TL_TYPED operand that is not a scalar. */
bool tl_check_requirements(const tl_verifier *v);

#endif
