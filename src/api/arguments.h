/* Checks a launch's arguments against the parameters. */
#ifndef TL_API_ARGUMENTS_H
#define TL_API_ARGUMENTS_H

#include "ir/program.h"
#include "machine/handles.h"

/* `binding` points into itself, so it must stay where it is. */
bool tl_bind_argument(const tl_program *program, uint32_t index, const tl_arg *arg,
                      tl_binding *binding, tl_report *report);
/* Notes which arguments share bytes, as the input and output of a call in place do. */
void tl_find_aliases(const tl_program *program, tl_binding *bindings);

/* Hosts lack some dtypes, so these carry their bits. */
tl_dtype_set tl_carriers_of(tl_dtype dtype);

bool tl_share_bytes(const tl_memory *a, const tl_memory *b);

#endif
