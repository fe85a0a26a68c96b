/* What the ops on single elements share. */
#ifndef TL_OPS_SCALAR_ELEMENT_H
#define TL_OPS_SCALAR_ELEMENT_H

#include "exec/call.h"

/* A `locate` hook: makes operand 0's view the element at the offset that operand 1 gives. */
bool tl_locate_element(tl_call *call);

/* Moves a window at the start of `tensor`, which is operand 0, to the element at `index`. As on the
 * device, that goes by the shape; it is a finding if the strides lead elsewhere. */
void tl_index_tensor(tl_core *core, const tl_step *step, const tl_tensor *tensor,
                     const int64_t *index, tl_window *window);

#endif
