/* The type of a value that may come from either of two places. */
#ifndef TL_IR_TYPES_H
#define TL_IR_TYPES_H

#include "ir/program.h"

/* The wider dtype; an integer and a float give fp32, and a bool counts as int64. */
tl_dtype tl_common_dtype(tl_dtype a, tl_dtype b);
/* Widens `type` to cover `other`. Returns false if nothing covers both. */
bool tl_type_join(tl_type *type, const tl_type *other);
bool tl_type_equal(const tl_type *a, const tl_type *b);
/* Such as "a tile of DT_FP32 [64, 64], ND in Vec". */
tl_phrase tl_type_phrase(const tl_type *type);

#endif
