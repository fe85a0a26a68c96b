/* Follows unwritten bytes through a core's scalar registers and struct fields. Nothing here runs
 * until the core has read some, which sets its `has_taint`. */
#ifndef TL_OBSERVERS_UNWRITTEN_SCALARS_H
#define TL_OBSERVERS_UNWRITTEN_SCALARS_H

#include "observers/unwritten/sources.h"

/* Before each instruction of such a core. */
void tl_follow_scalars(tl_core *core, const tl_step *step);

/* The source of the first unwritten scalar operand that is data, and no offset or extent. */
tl_source_id tl_unwritten_scalar_data(const tl_core *core, const tl_instr *instr);

/* For an op that reads its scalar result from memory. */
void tl_taint_result(tl_core *core, const tl_instr *instr, tl_source_id source);

#endif
