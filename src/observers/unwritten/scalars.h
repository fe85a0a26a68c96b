/* Follows unwritten bytes through a core's scalar registers and struct fields. Nothing here runs
 * until the core has read some, which sets its `holds_unwritten`. */
#ifndef TL_OBSERVERS_UNWRITTEN_SCALARS_H
#define TL_OBSERVERS_UNWRITTEN_SCALARS_H

#include "observers/unwritten/sources.h"

/* Before each instruction of such a core. */
void tl_follow_scalars(tl_core *core, const tl_instr *instr);

/* The source of the first unwritten scalar operand that is data, and no offset or extent. */
tl_source_id tl_unwritten_scalar_data(const tl_core *core, const tl_instr *instr);

/* For an op that reads its scalar result from memory. False without memory. */
bool tl_set_result_source(tl_core *core, const tl_instr *instr, tl_source_id source);
/* Each 8-byte word of the core's frame has a source, once core->holds_unwritten is set. */
tl_source_id *tl_source_at(const tl_core *core, const void *word);

#endif
