#include "kernels/matmul.h"

#include "kernels/math/floats.h"

/* A block of sums stays in registers: two vectors across, and as many rows as leave room. */
#if defined(__AVX512F__) || defined(__aarch64__)
enum { BLOCK_ROWS = 8, LAST_ROWS = 8 };
#elif defined(__AVX2__) /* Eight sums would barely hide the latency of two FMA units. */
enum { BLOCK_ROWS = 6, LAST_ROWS = 4 };
#else
enum { BLOCK_ROWS = 4, LAST_ROWS = 4 };
#endif

#if defined(__FMA__) || defined(__aarch64__)
enum { HAS_FMA = 1 };
#define FUSED_LINKAGE TL_INLINE
#else
enum { HAS_FMA = 0 };
/* gcc 12 crashes on a block's worth of the emulation. */
#define FUSED_LINKAGE static __attribute__((noinline))
#endif

FUSED_LINKAGE vf32 fused(vf32 a, vf32 b, vf32 c) { return floats_mul_add(a, b, c, TL_FP32); }

TL_INLINE float *element_at(tl_float_strips matrix, size_t row, size_t col)
{
    return matrix.data + (col / TL_STRIP_COLS * matrix.stride) + (row * TL_STRIP_COLS) +
           (col % TL_STRIP_COLS);
}

TL_INLINE void multiply_block(const tl_product *p, size_t row, size_t col, size_t rows,
                              bool unfused)
{
    const float *rhs[2] = {element_at(p->rhs, 0, col), element_at(p->rhs, 0, col + LANES)};
    float *halves[2] = {element_at(p->sums, row, col), element_at(p->sums, row, col + LANES)};
    vf32 sums[BLOCK_ROWS][2];

#pragma GCC unroll 16
    for (size_t i = 0; i < 2 * rows; i++) {
        const float *start = halves[i % 2] + (i / 2 * TL_STRIP_COLS);
        sums[i / 2][i % 2] = (vf32)(p->accumulates ? load(start, VECTOR_BYTES) : splat(0, 4));
    }
    for (size_t k = 0; k < p->depth;) {
        const float *lhs = element_at(p->lhs, row, k);
        for (size_t end = k + TL_STRIP_COLS < p->depth ? k + TL_STRIP_COLS : p->depth; k < end;
             k++, lhs++) {
            vf32 right[2] = {(vf32)load(rhs[0] + (k * TL_STRIP_COLS), VECTOR_BYTES),
                             (vf32)load(rhs[1] + (k * TL_STRIP_COLS), VECTOR_BYTES)};
#pragma GCC unroll 16
            for (size_t i = 0; i < 2 * rows; i++) {
                /* splat() would go through an integer register, at half the speed. */
                vf32 left = lhs[i / 2 * TL_STRIP_COLS] - (vf32){0};
                vf32 *sum = &sums[i / 2][i % 2];
                *sum = unfused ? (left * right[i % 2]) + *sum : fused(left, right[i % 2], *sum);
            }
        }
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < 2 * rows; i++)
        store(halves[i % 2] + (i / 2 * TL_STRIP_COLS), (vu8)floats_canonical(sums[i / 2][i % 2]),
              VECTOR_BYTES);
}

static void multiply(const tl_product *product)
{
    tl_product p = *product;
    for (size_t col = 0; col < p.cols; col += 2 * LANES) {
        /* Pairs of tall blocks leave a whole number of short ones. */
        size_t row = 0, tall = BLOCK_ROWS > LAST_ROWS ? p.rows - (p.rows % (2 * BLOCK_ROWS)) : 0;
        for (; row < tall; row += BLOCK_ROWS)
            multiply_block(&p, row, col, BLOCK_ROWS, false);
        for (; row < p.rows; row += LAST_ROWS) {
            if (!HAS_FMA && p.exact_terms)
                multiply_block(&p, row, col, LAST_ROWS, true);
            else
                multiply_block(&p, row, col, LAST_ROWS, false);
        }
    }
}

/* HF32 keeps 10 of the 23 fraction bits. A carry out of them correctly raises the exponent. */
static void round_to_hf32(float *values, size_t count, bool ties_away)
{
    enum { DROPPED_BITS = 13, UNDER_HALF = (1 << (DROPPED_BITS - 1)) - 1 };
    for (size_t i = 0; i < count; i += LANES) {
        vu32 bits = (vu32)load(values + i, VECTOR_BYTES);
        vu32 tie_goes_up = ((bits >> DROPPED_BITS) | (uint32_t)ties_away) & 1;
        vu32 rounded = (bits + UNDER_HALF + tie_goes_up) >> DROPPED_BITS << DROPPED_BITS;
        store(values + i, (vu8)blend_f32(mask_nan((vf32)bits), (vf32)bits, (vf32)rounded),
              VECTOR_BYTES);
    }
}

static void add_saturating(int32_t *sums, const int32_t *terms, size_t count)
{
    for (size_t i = 0; i < count; i += LANES) {
        vu32 a = (vu32)load(sums + i, VECTOR_BYTES), b = (vu32)load(terms + i, VECTOR_BYTES);
        vu32 sum = a + b, limit = (a >> 31) + INT32_MAX;
        vu32 overflows = -(((a ^ sum) & (b ^ sum)) >> 31);
        store(sums + i, (vu8)((limit & overflows) | (sum & ~overflows)), VECTOR_BYTES);
    }
}

const tl_matmul_table TL_KERNELS(tl_matmul_kernels) = {multiply, round_to_hf32, add_saturating};
