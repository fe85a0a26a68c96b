/* The language: every family's rows. */
#ifndef TL_OPS_OPS_H
#define TL_OPS_OPS_H

#include "ir/schema.h"

extern const tl_language tl_kernel_language;

/* The instructions that linking adds. */
extern const tl_op tl_guard_op;
extern const tl_op tl_end_op;
/* What the pipeline pass puts around stages. */
extern const tl_op tl_hand_over_op;

#endif
