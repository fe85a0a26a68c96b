/* The reducing forms of maximum and minimum, whose rows stand beside their elementwise forms. */
#ifndef TL_OPS_TILE_REDUCE_H
#define TL_OPS_TILE_REDUCE_H

#include "ir/schema.h"
#include "kernels/reduce.h"

/* Takes (out, lhs, rhs, *, dim), with the kernel TL_REDUCE_MAX or TL_REDUCE_MIN. */
extern const tl_family tl_reduce_family;

/* Of both directions; the family refuses those that one direction lacks. */
#define TL_REDUCE_MAX_DTYPES TL_NUMBERS
#define TL_REDUCE_MIN_DTYPES TL_NUMBERS

#endif
