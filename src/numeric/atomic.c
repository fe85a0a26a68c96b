#include "numeric/atomic.h"

#include <math.h>

static double update_float(tl_atomic kind, double old, double value)
{
    if (kind == TL_ATOMIC_ADD || kind == TL_ATOMIC_SUB)
        return kind == TL_ATOMIC_ADD ? old + value : old - value;
    if (isnan(old) || isnan(value))
        return NAN;
    bool is_less = old < value || (old == value && signbit(old));
    return is_less == (kind == TL_ATOMIC_MAX) ? value : old;
}

static uint64_t update_integer(tl_atomic kind, bool is_less, uint64_t old, uint64_t value)
{
    switch (kind) {
    case TL_ATOMIC_ADD:
        return old + value;
    case TL_ATOMIC_SUB:
        return old - value;
    case TL_ATOMIC_AND:
        return old & value;
    case TL_ATOMIC_OR:
        return old | value;
    case TL_ATOMIC_XOR:
        return old ^ value;
    case TL_ATOMIC_INC:
        return old >= value ? 0 : old + 1;
    case TL_ATOMIC_DEC:
        return old == 0 || old > value ? value : old - 1;
    default:
        return is_less == (kind == TL_ATOMIC_MAX) ? value : old;
    }
}

tl_number tl_atomic_update(tl_atomic kind, tl_dtype dtype, tl_number old, tl_number value,
                           tl_number expected)
{
    if (kind == TL_ATOMIC_LOAD || (kind == TL_ATOMIC_CAS && old.u != expected.u))
        return old;
    if (kind == TL_ATOMIC_EXCH || kind == TL_ATOMIC_CAS)
        return value;
    if (tl_dtype_in(dtype, TL_FLOATS)) {
        double result = update_float(kind, old.f, value.f);
        return isnan(result) ? tl_computed_nan(dtype)
                             : tl_number_convert((tl_number){.f = result}, TL_FP64, dtype);
    }
    bool is_less = tl_dtype_in(dtype, TL_UNSIGNED_INTS) ? old.u < value.u : old.i < value.i;
    tl_number result = {.u = update_integer(kind, is_less, old.u, value.u)};
    return tl_number_convert(result, TL_UINT64, dtype);
}
