/* What the ops on single elements share. */
#ifndef TL_OPS_SCALAR_ELEMENT_H
#define TL_OPS_SCALAR_ELEMENT_H

#include "ops/call.h"

/* A `locate` hook: makes operand 0's view the element at the offset that operand 1 gives. */
bool tl_locate_element(tl_call *call);

#endif
