/* The type of a value that may come from either of two places. */
#ifndef TL_IR_TYPES_H
#define TL_IR_TYPES_H

#include "ir/program.h"

/* The dtype that PyPTO gives a value. C computes with at least 32 bits, so a register that holds a
 * sum of narrower integers is wider than that. */
static inline tl_dtype tl_declared_dtype(const tl_register *reg)
{
    return reg->declared != TL_NO_DTYPE ? reg->declared : reg->type.dtype;
}

/* The narrowest dtype that holds both integer dtypes' values, or else UINT64. With a float it is
 * fp32, and a bool counts as int64. */
tl_dtype tl_enclosing_dtype(tl_dtype a, tl_dtype b);
/* Widens `type` to cover `other`. Returns false if nothing covers both. */
bool tl_type_join(tl_type *type, const tl_type *other);
bool tl_type_equal(const tl_type *a, const tl_type *b);
/* Such as "a tile of DT_FP32 [64, 64], ND in Vec". */
tl_phrase tl_type_phrase(const tl_type *type);

#endif
