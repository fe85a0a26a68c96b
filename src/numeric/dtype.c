#include "numeric/dtype.h"

#define DTYPE(name, bits) [TL_##name] = {"DT_" #name, bits}

const tl_dtype_info tl_dtypes[TL_DTYPE_COUNT] = {
    DTYPE(BOOL, 8),    DTYPE(INT8, 8),    DTYPE(UINT8, 8),  DTYPE(INT16, 16),    DTYPE(UINT16, 16),
    DTYPE(INT32, 32),  DTYPE(UINT32, 32), DTYPE(INT64, 64), DTYPE(UINT64, 64),   DTYPE(FP16, 16),
    DTYPE(BF16, 16),   DTYPE(FP32, 32),   DTYPE(FP64, 64),  DTYPE(FP8E4M3FN, 8), DTYPE(FP8E5M2, 8),
    DTYPE(FP8E8M0, 8), DTYPE(HF8, 8),     DTYPE(INT4, 4),   DTYPE(UINT4, 4),     DTYPE(FP4, 4),
    DTYPE(FP4E2M1, 4), DTYPE(FP4E1M2, 4), DTYPE(HF4, 4),
};

const char *tl_dtype_name(tl_dtype dtype)
{
    return (unsigned)dtype < TL_DTYPE_COUNT ? tl_dtypes[dtype].name : NULL;
}

unsigned tl_dtype_bits(tl_dtype dtype)
{
    return (unsigned)dtype < TL_DTYPE_COUNT ? tl_dtypes[dtype].bits : 0;
}
