/* The language's subset of printf formats. A kernel's format never reaches the C library. */
#ifndef TL_OPS_DEBUG_FORMAT_H
#define TL_OPS_DEBUG_FORMAT_H

#include "exec/exec.h"

/* Checks the string operand `format` against the list operand that follows it. */
bool tl_verify_format(const tl_verifier *v, int format);
/* Appends what a verified format prints. */
void tl_add_formatted(tl_text *text, const tl_core *core, const tl_step *step, int format);
/* Appends as "%f" does in the C locale. */
void tl_add_float(tl_text *text, double value);

#endif
