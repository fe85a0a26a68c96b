/* Lays an error or a finding out for a person. */
#ifndef TL_BASE_LAYOUT_H
#define TL_BASE_LAYOUT_H

#include "base/report.h"

/* Control characters in the user's text are spelt out, so that a terminal does not act on them. */
void tl_lay_out_entry(tl_text *text, const tl_entry *entry, const char *severity);
void tl_lay_out_assumption(tl_text *text, const tl_assumption *assumption);

#endif
