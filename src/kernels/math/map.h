/* The loop of every elementwise kernel. */
#ifndef TL_KERNELS_MATH_MAP_H
#define TL_KERNELS_MATH_MAP_H

#include "kernels/kernels.h"
#include "kernels/math/floats.h"

/* Computes one vector. Floats of any dtype come and go as fp32, and a NaN is made canonical. */
typedef vu8 lanewise_fn(vu8 lhs, vu8 rhs, vu8 addend, tl_dtype dtype);

/* All but the planes and one_per_row should be constants. */
typedef struct mapping {
    tl_plane out, lhs, rhs, addend;
    bool one_per_row;
    int inputs;
    tl_dtype dtype;     /* Of lhs and rhs. */
    tl_dtype out_dtype; /* Of out and addend. */
    vu8 constant;       /* Stands for the addend of an op that has none. */
    bool is_cheap;      /* The op is worth a second copy of its loop. */
} mapping;

TL_INLINE vu8 map_load(const uint8_t *row, size_t col, size_t count, tl_dtype dtype)
{
    row += col * lane_size(dtype);
    if (tl_dtype_in(dtype, TL_FLOATS))
        return (vu8)load_floats(row, count, dtype);
    return load(row, count * lane_size(dtype));
}

TL_INLINE vu8 map_repeat(const uint8_t *element, tl_dtype dtype)
{
    size_t size = lane_size(dtype);
    vu8 value = splat(load_word(element, size), size);

    return tl_dtype_in(dtype, TL_FLOATS) ? (vu8)load_floats(&value, LANES, dtype) : value;
}

TL_INLINE void map_vector(mapping m, lanewise_fn *compute, vu8 rhs, size_t col, size_t count)
{
    vu8 lhs = map_load(m.lhs.data, col, count, m.dtype), addend = m.constant;
    uint8_t *to = m.out.data + (col * lane_size(m.out_dtype));

    if (m.inputs > 1 && !m.one_per_row)
        rhs = map_load(m.rhs.data, col, count, m.dtype);
    if (m.inputs > 2)
        addend = map_load(m.addend.data, col, count, m.out_dtype);
    vu8 result = compute(lhs, rhs, addend, m.out_dtype);
    if (tl_dtype_in(m.dtype, TL_FLOATS))
        store_floats(to, (vf32)result, count, m.out_dtype);
    else
        store(to, result, count * lane_size(m.dtype));
}

TL_INLINE void map_planes(mapping m, lanewise_fn *compute, tl_extent extent)
{
    size_t lanes = tl_dtype_in(m.dtype, TL_FLOATS) ? LANES : VECTOR_BYTES / lane_size(m.dtype);
    size_t tail = extent.cols % lanes, end = extent.cols - tail;

    for (size_t left = extent.rows; left > 0; left--) {
        vu8 repeated = m.one_per_row ? map_repeat(m.rhs.data, m.dtype) : splat(0, 1);
        size_t col = 0;
        /* With AVX2's short steps, testing one_per_row in each would cost as much as the op. */
        if (VECTOR_BYTES == 32 && m.one_per_row && m.is_cheap) {
            mapping with_scalar = m;
            with_scalar.one_per_row = true;
            for (; col + (2 * lanes) <= end; col += 2 * lanes) {
                map_vector(with_scalar, compute, repeated, col, lanes);
                map_vector(with_scalar, compute, repeated, col + lanes, lanes);
            }
        }
        for (; col < end; col += lanes)
            map_vector(m, compute, repeated, col, lanes);
        if (tail > 0)
            map_vector(m, compute, repeated, end, tail);
        m.out.data += m.out.pitch;
        m.lhs.data += m.lhs.pitch;
        if (m.inputs > 1)
            m.rhs.data += m.rhs.pitch;
        if (m.inputs > 2)
            m.addend.data += m.addend.pitch;
    }
}

/* These list the kernels of an op as X(op, dtype), and its table's entries as X(op, dtype, the
 * dtype whose kernel serves). Where the sign does not matter, the unsigned kernel does. */
// clang-format off
#define EACH_FLOAT(X, op) X(op, FP16) X(op, BF16) X(op, FP32)
#define EACH_SIGNED(X, op) X(op, INT8) X(op, INT16) X(op, INT32) X(op, INT64)
#define EACH_UNSIGNED(X, op) X(op, UINT8) X(op, UINT16) X(op, UINT32) X(op, UINT64)
#define EACH_NUMBER(X, op) EACH_SIGNED(X, op) EACH_UNSIGNED(X, op) EACH_FLOAT(X, op)
#define SIGNED_AS_UNSIGNED(X, op) \
    X(op, INT8, UINT8) X(op, INT16, UINT16) X(op, INT32, UINT32) X(op, INT64, UINT64)
#define FLOATS_AS_UNSIGNED(X, op) X(op, FP16, UINT16) X(op, BF16, UINT16) X(op, FP32, UINT32)
// clang-format on

#endif
