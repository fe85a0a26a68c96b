/* What one would write by hand for the benchmarks' kernels: the same steps through a buffer,
 * with every size a constant and nothing checked. */
/* NOLINTBEGIN(misc-use-internal-linkage): ctypes finds these by name. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

enum { ROWS = 64, COLS = 128, MASK_PITCH = 32 };

/* Numbered as in cases/tile_compare.py. */
typedef enum { I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32 } element;

static _Alignas(4096) uint8_t buffer[256 * 1024];

/* Keeps the compiler from fusing steps or dropping repeats. */
INLINE void end_step(void) { __asm__ volatile("" : : "r"(buffer) : "memory"); }

INLINE size_t size_of(element type)
{
    static const uint8_t sizes[] = {1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4};
    return sizes[type];
}

#if defined(__AVX512BW__) && defined(__AVX512VL__)
#include <immintrin.h>

const int uses_intrinsics = 1;

/* One step handles this many elements. Narrow floats are widened first. */
INLINE size_t lanes_of(element type) { return type >= F16 ? 16 : 64 / size_of(type); }

INLINE __m512 load_floats(element type, const uint8_t *from)
{
    if (type == F32)
        return _mm512_loadu_ps(from);

    __m256i narrow = _mm256_loadu_si256((const __m256i *)from);
    if (type == F16) {
        __m512 wide = _mm512_cvtph_ps(narrow);
        __asm__("" : "+v"(wide)); /* Or clang 14 compares the halves one by one. */
        return wide;
    }
    return _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_cvtepu16_epi32(narrow), 16));
}

INLINE uint64_t greater(element type, const uint8_t *lhs, const uint8_t *rhs)
{
    if (type >= F16)
        return _mm512_cmp_ps_mask(load_floats(type, lhs), load_floats(type, rhs), _CMP_GT_OQ);

    __m512i a = _mm512_loadu_si512(lhs), b = _mm512_loadu_si512(rhs);
    switch (type) {
    case I8:
        return _mm512_cmpgt_epi8_mask(a, b);
    case U8:
        return _mm512_cmpgt_epu8_mask(a, b);
    case I16:
        return _mm512_cmpgt_epi16_mask(a, b);
    case U16:
        return _mm512_cmpgt_epu16_mask(a, b);
    case I32:
        return _mm512_cmpgt_epi32_mask(a, b);
    case U32:
        return _mm512_cmpgt_epu32_mask(a, b);
    case I64:
        return _mm512_cmpgt_epi64_mask(a, b);
    default:
        return _mm512_cmpgt_epu64_mask(a, b);
    }
}

INLINE uint64_t positive_halves(const uint8_t *from)
{
    return _mm512_cmp_ps_mask(load_floats(F16, from), _mm512_setzero_ps(), _CMP_GT_OQ);
}

INLINE void blend_16(uint8_t *out, uint16_t bits, const uint8_t *lhs, const uint8_t *rhs)
{
    _mm512_storeu_ps(out, _mm512_mask_blend_ps(bits, _mm512_loadu_ps(rhs), _mm512_loadu_ps(lhs)));
}

INLINE void copy_64(uint8_t *to, const uint8_t *from)
{
    _mm512_storeu_si512(to, _mm512_loadu_si512(from));
}

#else

const int uses_intrinsics = 0;

INLINE size_t lanes_of(element type) { return type == I64 || type == U64 ? 8 : 16; }

/* An integer that is ordered as the elements are. The benchmarks' data has no NaN. */
INLINE int64_t rank_of(element type, const uint8_t *from)
{
    uint64_t bits = 0, sign = UINT64_C(1) << (8 * size_of(type) - 1);

    memcpy(&bits, from, size_of(type));
    if (type >= F16)
        return bits & sign ? -(int64_t)(bits ^ sign) : (int64_t)bits;
    return (int64_t)((type % 2 == 0 ? bits ^ sign : bits) - sign);
}

INLINE uint64_t greater(element type, const uint8_t *lhs, const uint8_t *rhs)
{
    uint64_t bits = 0;

    for (size_t i = 0, at = 0; i < lanes_of(type); i++, at += size_of(type))
        bits |= (uint64_t)(rank_of(type, lhs + at) > rank_of(type, rhs + at)) << i;
    return bits;
}

INLINE uint64_t positive_halves(const uint8_t *from)
{
    static const uint8_t zeros[32];
    return greater(F16, from, zeros);
}

INLINE void blend_16(uint8_t *out, uint16_t bits, const uint8_t *lhs, const uint8_t *rhs)
{
    for (size_t i = 0; i < 16; i++)
        memcpy(out + 4 * i, (bits >> i & 1 ? lhs : rhs) + 4 * i, 4);
}

INLINE void copy_64(uint8_t *to, const uint8_t *from) { memcpy(to, from, 64); }

#endif

INLINE void copy_tile(uint8_t *to, size_t to_pitch, const uint8_t *from, size_t from_pitch,
                      size_t row_size)
{
    for (size_t r = 0; r < ROWS; r++)
        for (size_t at = 0; at < row_size; at += 64)
            copy_64(to + r * to_pitch + at, from + r * from_pitch + at);
    end_step();
}

/* A NULL rhs compares fp16 with zero. */
INLINE void compare_tile(element type, uint8_t *mask, const uint8_t *lhs, const uint8_t *rhs,
                         size_t cols)
{
    for (size_t r = 0; r < ROWS; r++) {
#pragma GCC unroll 16
        for (size_t c = 0; c < cols; c += lanes_of(type)) {
            size_t at = (r * cols + c) * size_of(type);
            uint64_t bits = rhs ? greater(type, lhs + at, rhs + at) : positive_halves(lhs + at);
            memcpy(mask + r * MASK_PITCH + c / 8, &bits, lanes_of(type) / 8);
        }
        /* The device writes whole groups of mask bytes, and zeroes the surplus. */
        memset(mask + r * MASK_PITCH + cols / 8, 0, (size_of(type) == 1 ? 32 : 16) - cols / 8);
    }
    end_step();
}

INLINE void select_tile(uint8_t *out, const uint8_t *mask, const uint8_t *lhs, const uint8_t *rhs,
                        size_t cols)
{
    for (size_t r = 0; r < ROWS; r++) {
#pragma GCC unroll 16
        for (size_t c = 0; c < cols; c += 16) {
            size_t at = (r * cols + c) * 4;
            uint16_t bits;
            memcpy(&bits, mask + r * MASK_PITCH + c / 8, sizeof bits);
            blend_16(out + at, bits, lhs + at, rhs + at);
        }
    }
    end_step();
}

/* One fp32 tile of out = where(gate ? gate > 0 : x > y, x, y). `pitch` is that of x, y and out. */
INLINE void choose_tile(const uint8_t *x, const uint8_t *y, const uint8_t *gate, uint8_t *out,
                        size_t cols, size_t pitch)
{
    size_t row = cols * 4, size = ROWS * row;
    uint8_t *lhs = buffer, *rhs = lhs + size, *chosen = rhs + size, *mask = chosen + size;
    uint8_t *halves = mask + 4096;

    copy_tile(lhs, row, x, pitch, row);
    copy_tile(rhs, row, y, pitch, row);
    if (gate) {
        copy_tile(halves, row / 2, gate, row / 2, row / 2);
        compare_tile(F16, mask, halves, NULL, cols);
    } else {
        compare_tile(F32, mask, lhs, rhs, cols);
    }
    select_tile(chosen, mask, lhs, rhs, cols);
    copy_tile(out, pitch, chosen, row, row);
}

void larger_64x64(const uint8_t *x, const uint8_t *y, uint8_t *out, size_t repeats)
{
    while (repeats--)
        choose_tile(x, y, NULL, out, 64, 64 * 4);
}

void gated_64x128(const uint8_t *x, const uint8_t *y, const uint8_t *gate, uint8_t *out,
                  size_t repeats)
{
    while (repeats--)
        choose_tile(x, y, gate, out, COLS, COLS * 4);
}

void larger_tiled(const uint8_t *x, const uint8_t *y, uint8_t *out, size_t side, size_t repeats)
{
    while (repeats--) {
        for (size_t r = 0; r < side; r += ROWS) {
            for (size_t c = 0; c < side; c += COLS) {
                size_t at = (r * side + c) * 4;
                choose_tile(x + at, y + at, NULL, out + at, COLS, side * 4);
            }
        }
    }
}

INLINE void repeat_compare(element type, const uint8_t *x, const uint8_t *y, uint8_t *bits,
                           size_t repeats)
{
    uint8_t *lhs = buffer, *rhs = buffer + 0x10000, *mask = buffer + 0x20000;

    memcpy(lhs, x, ROWS * COLS * size_of(type));
    memcpy(rhs, y, ROWS * COLS * size_of(type));
    while (repeats--)
        compare_tile(type, mask, lhs, rhs, COLS);
    for (size_t r = 0; r < ROWS; r++)
        memcpy(bits + r * COLS / 8, mask + r * MASK_PITCH, COLS / 8);
}

void gt_64x128(const uint8_t *x, const uint8_t *y, uint8_t *bits, size_t type, size_t repeats)
{
    /* Spelled out, so that each type gets a loop compiled for it alone. */
    if (type == I8)
        repeat_compare(I8, x, y, bits, repeats);
    if (type == U8)
        repeat_compare(U8, x, y, bits, repeats);
    if (type == I16)
        repeat_compare(I16, x, y, bits, repeats);
    if (type == U16)
        repeat_compare(U16, x, y, bits, repeats);
    if (type == I32)
        repeat_compare(I32, x, y, bits, repeats);
    if (type == U32)
        repeat_compare(U32, x, y, bits, repeats);
    if (type == I64)
        repeat_compare(I64, x, y, bits, repeats);
    if (type == U64)
        repeat_compare(U64, x, y, bits, repeats);
    if (type == F16)
        repeat_compare(F16, x, y, bits, repeats);
    if (type == BF16)
        repeat_compare(BF16, x, y, bits, repeats);
    if (type == F32)
        repeat_compare(F32, x, y, bits, repeats);
}
/* NOLINTEND(misc-use-internal-linkage) */
