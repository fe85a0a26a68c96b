/* What each element type is, and sets of them. */
#ifndef TL_NUMERIC_DTYPE_H
#define TL_NUMERIC_DTYPE_H

#include "tilelab.h"

typedef uint32_t tl_dtype_set;

#define TL_DT(name) ((tl_dtype_set)1 << TL_##name)
#define TL_SIGNED_INTS (TL_DT(INT8) | TL_DT(INT16) | TL_DT(INT32) | TL_DT(INT64))
#define TL_UNSIGNED_INTS (TL_DT(UINT8) | TL_DT(UINT16) | TL_DT(UINT32) | TL_DT(UINT64))
#define TL_INTS (TL_SIGNED_INTS | TL_UNSIGNED_INTS)
#define TL_FLOATS (TL_DT(FP16) | TL_DT(BF16) | TL_DT(FP32))
#define TL_NUMBERS (TL_INTS | TL_FLOATS)
#define TL_SCALAR_DTYPES (TL_NUMBERS | TL_DT(BOOL))
#define TL_BYTE_FLOATS (TL_DT(FP8E4M3FN) | TL_DT(FP8E5M2) | TL_DT(FP8E8M0) | TL_DT(HF8))
#define TL_NIBBLES                                                                                 \
    (TL_DT(INT4) | TL_DT(UINT4) | TL_DT(FP4) | TL_DT(FP4E2M1) | TL_DT(FP4E1M2) | TL_DT(HF4))
#define TL_ANY_DTYPE (TL_SCALAR_DTYPES | TL_BYTE_FLOATS | TL_NIBBLES)

typedef struct tl_dtype_info {
    const char *name;
    unsigned bits;
} tl_dtype_info;

extern const tl_dtype_info tl_dtypes[TL_DTYPE_COUNT];

static inline bool tl_dtype_in(tl_dtype dtype, tl_dtype_set set) { return (set >> dtype) & 1U; }

/* Bytes that `count` elements fill; 4-bit ones lie two to a byte, the first in the low half. */
static inline size_t tl_dtype_bytes(tl_dtype dtype, size_t count)
{
    return ((count * tl_dtypes[dtype].bits) + 7) / 8;
}

static inline size_t tl_dtype_size(tl_dtype dtype) { return tl_dtype_bytes(dtype, 1); }

#endif
