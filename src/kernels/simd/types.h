/* The vector types of the instruction set that the file is built for. Include simd.h instead. */
#ifndef TL_KERNELS_SIMD_TYPES_H
#define TL_KERNELS_SIMD_TYPES_H

#include <string.h>

#include "numeric/dtype.h"

#if defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define VECTOR_BYTES ((size_t)64)
#define TL_SIMD_HEADER "kernels/simd/avx512.h"
#elif defined(__AVX2__) && defined(__F16C__)
#define VECTOR_BYTES ((size_t)32)
#define TL_SIMD_HEADER "kernels/simd/avx2.h"
#elif defined(__SSE2__)
#define VECTOR_BYTES ((size_t)16)
#define TL_SIMD_HEADER "kernels/simd/sse2.h"
#elif defined(__aarch64__)
#define VECTOR_BYTES ((size_t)16)
#define TL_SIMD_HEADER "kernels/simd/neon.h"
#else
#error "tilelab needs an x86-64 or AArch64 CPU"
#endif

/* The lanes of a vf32. */
#define LANES (VECTOR_BYTES / 4)

/* For functions whose sizes, dtypes and callbacks must fold to constants in the caller. */
#define TL_INLINE static inline __attribute__((always_inline))

/* C's operators work lane by lane, and a cast between these types keeps the bits. */
typedef int8_t vi8 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint8_t vu8 __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t vi16 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t vu16 __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t vi32 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t vu32 __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t vi64 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t vu64 __attribute__((vector_size(VECTOR_BYTES)));
typedef float vf32 __attribute__((vector_size(VECTOR_BYTES)));

/* Half a vector: LANES elements of 16 bits. */
typedef uint16_t vhalf __attribute__((vector_size(VECTOR_BYTES / 2)));

/* Every lane of `size` bytes holds the low bytes of `bits`. */
TL_INLINE vu8 splat(uint64_t bits, size_t size)
{
    switch (size) {
    case 1:
        return (vu8){0} + (uint8_t)bits;
    case 2:
        return (vu8)((vu16){0} + (uint16_t)bits);
    case 4:
        return (vu8)((vu32){0} + (uint32_t)bits);
    default:
        return (vu8)((vu64){0} + bits);
    }
}

/* tl_dtype_size() for TL_NUMBERS, in a form that folds to a constant. */
TL_INLINE size_t lane_size(tl_dtype dtype)
{
    if (tl_dtype_in(dtype, TL_DT(INT8) | TL_DT(UINT8)))
        return 1;
    if (tl_dtype_in(dtype, TL_DT(INT64) | TL_DT(UINT64)))
        return 8;
    return tl_dtype_in(dtype, TL_DT(INT32) | TL_DT(UINT32) | TL_DT(FP32)) ? 4 : 2;
}

/* Up to 8 bytes as a number. Two overlapping reads cover any length. */
TL_INLINE uint64_t load_word(const void *from, size_t bytes)
{
    const uint8_t *at = from;
    uint64_t word = 0;

    if (__builtin_constant_p(bytes) || bytes == 8) {
        memcpy(&word, at, bytes);
    } else if (bytes >= 4) {
        uint32_t low;
        uint32_t high;
        memcpy(&low, at, 4);
        memcpy(&high, at + bytes - 4, 4);
        word = low | ((uint64_t)high << (8 * (bytes - 4)));
    } else if (bytes > 0) {
        word = at[0] | ((uint64_t)at[bytes / 2] << (8 * (bytes / 2))) |
               ((uint64_t)at[bytes - 1] << (8 * (bytes - 1)));
    }
    return word;
}

/* The low `bytes` bytes of a word, up to 8. */
TL_INLINE void store_word(void *to, uint64_t word, size_t bytes)
{
    uint8_t *at = to;

    if (__builtin_constant_p(bytes) || bytes == 8) {
        memcpy(at, &word, bytes);
    } else if (bytes >= 4) {
        uint64_t high = word >> (8 * (bytes - 4));
        memcpy(at, &word, 4);
        memcpy(at + bytes - 4, &high, 4);
    } else if (bytes > 0) {
        at[0] = (uint8_t)word;
        at[bytes / 2] = (uint8_t)(word >> (8 * (bytes / 2)));
        at[bytes - 1] = (uint8_t)(word >> (8 * (bytes - 1)));
    }
}

#endif
