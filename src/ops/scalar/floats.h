/* The scalar unit's floats, where they are more than IEEE 754's four operations. */
#ifndef TL_OPS_SCALAR_FLOATS_H
#define TL_OPS_SCALAR_FLOATS_H

#include "numeric/number.h"

/* Converts a run-time scalar outside SIMT code. The scalar unit has no BF16, so PyPTO converts it
 * with integer operations, which keep a NaN's payload and do not saturate. */
tl_number tl_scalar_cast(tl_number value, tl_dtype from, tl_dtype to);

/* Python's %, // and a rounded-up //, with every step in FP32. A zero divisor gives NaN. */
tl_number tl_float_remainder(float a, float b, tl_dtype dtype);
float tl_float_quotient(float a, float b, bool rounds_up);

#endif
