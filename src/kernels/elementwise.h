/* Arithmetic on planes; a register or a lane is a plane of one row. Integers wrap. Narrow floats
 * widen, compute and round once, and a computed NaN has every bit set but the sign. As on the 950,
 * division and the functions from SQRT to LOG read and write a subnormal as a zero of its sign; the
 * _PRECISE twins keep subnormals. docs/fidelity.md has the special cases. `out` is an input
 * exactly, or does not overlap it. */
#ifndef TL_KERNELS_ELEMENTWISE_H
#define TL_KERNELS_ELEMENTWISE_H

#include "kernels/kernels.h"

typedef enum tl_binary {
    /* For TL_NUMBERS. */
    TL_BINARY_ADD,
    TL_BINARY_SUB,
    TL_BINARY_MUL,
    TL_BINARY_DIV, /* Integers truncate, and a divisor of 0 gives all ones, or 0 in 64 bits. */
    TL_BINARY_DIV_PRECISE,
    TL_BINARY_REM, /* lhs - floor(lhs / rhs) * rhs. Floats are not exact, and INT64 truncates. */
    TL_BINARY_MAX, /* These two pass a NaN on, and put -0 below +0. */
    TL_BINARY_MIN,
    TL_BINARY_AND,
    TL_BINARY_OR,
    TL_BINARY_XOR,
    /* For TL_INTS. A negative count is as one past the width, which shifts every bit out. */
    TL_BINARY_SHL,
    TL_BINARY_SHR,
    TL_BINARY_COUNT
} tl_binary;

typedef enum tl_unary {
    /* For TL_NUMBERS. Of a float, NEG and ABS change only the sign bit. */
    TL_UNARY_NEG,
    TL_UNARY_ABS,
    TL_UNARY_NOT,
    TL_UNARY_RELU,
    /* For TL_FLOATS. */
    TL_UNARY_SQRT,
    TL_UNARY_RSQRT, /* SQRT and then RECIP, each rounded to the dtype. */
    TL_UNARY_RECIP,
    TL_UNARY_EXP,
    TL_UNARY_LOG,
    TL_UNARY_SQRT_PRECISE,
    TL_UNARY_EXP_PRECISE,
    TL_UNARY_LOG_PRECISE,
    TL_UNARY_TIMES_MINUS_ONE, /* As NEG, but a NaN comes out as a computed one. */
    TL_UNARY_COUNT
} tl_unary;

/* With `one_per_row`, each row of rhs is one element that stands for all columns. A scalar is that
 * with a pitch of 0; a pitch of 0 alone repeats one row. */
typedef void tl_binary_fn(tl_plane out, tl_plane lhs, tl_plane rhs, bool one_per_row,
                          tl_extent extent);

typedef void tl_unary_fn(tl_plane out, tl_plane src, tl_extent extent);

/* lhs * rhs + addend, rounded once. */
typedef void tl_fused_fn(tl_plane out, tl_plane lhs, tl_plane rhs, bool one_per_row,
                         tl_plane addend, tl_extent extent);

typedef struct tl_binary_table {
    tl_binary_fn *binary[TL_BINARY_COUNT][TL_DTYPE_COUNT];
} tl_binary_table;

typedef struct tl_unary_table {
    tl_unary_fn *unary[TL_UNARY_COUNT][TL_DTYPE_COUNT];
} tl_unary_table;

typedef struct tl_fused_table {
    tl_fused_fn *mul_add[TL_DTYPE_COUNT]; /* For TL_NUMBERS. */
    tl_fused_fn *mul_add_widening;        /* The factors are fp16; addend and out are fp32. */
} tl_fused_table;

TL_DECLARE_KERNELS(tl_binary_table, tl_binary_kernels)
TL_DECLARE_KERNELS(tl_unary_table, tl_unary_kernels)
TL_DECLARE_KERNELS(tl_fused_table, tl_fused_kernels)

#endif
