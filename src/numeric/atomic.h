/* What an atomic operation leaves in its element. */
#ifndef TL_NUMERIC_ATOMIC_H
#define TL_NUMERIC_ATOMIC_H

#include "numeric/number.h"

typedef enum tl_atomic {
    TL_ATOMIC_LOAD,
    TL_ATOMIC_EXCH,
    TL_ATOMIC_CAS,
    TL_ATOMIC_ADD,
    TL_ATOMIC_SUB,
    TL_ATOMIC_MAX,
    TL_ATOMIC_MIN,
    TL_ATOMIC_AND, /* The rest take integers only. */
    TL_ATOMIC_OR,
    TL_ATOMIC_XOR,
    TL_ATOMIC_INC,
    TL_ATOMIC_DEC,
} tl_atomic;

/* All three numbers have the dtype, which may be any integer or FP16, BF16 or FP32. `value` is the
 * limit of INC and DEC. Only CAS reads `expected`, and compares bits. */
tl_number tl_atomic_update(tl_atomic kind, tl_dtype dtype, tl_number old, tl_number value,
                           tl_number expected);

#endif
