/* What all SIMD kernels share. Each file in isa/ is built once per instruction set and exports
 * one table; a launch picks by index. */
#ifndef TL_KERNELS_KERNELS_H
#define TL_KERNELS_KERNELS_H

#include "tilelab.h"

/* Rows of contiguous elements, at any alignment. */
typedef struct tl_plane {
    uint8_t *data;
    ptrdiff_t pitch; /* Bytes from one row to the next. */
} tl_plane;

static inline uint8_t *tl_plane_row(tl_plane plane, size_t row)
{
    return plane.data + ((ptrdiff_t)row * plane.pitch);
}

/* In elements; neither is 0. A kernel touches no byte outside its extent. */
typedef struct tl_extent {
    uint32_t rows;
    uint32_t cols;
} tl_extent;

/* Declares a family's tables and `name(isa)`, which picks one. `isa` is never the default. */
#ifdef __x86_64__
#define TL_DECLARE_KERNELS(type, name)                                                             \
    extern const type name##_baseline, name##_avx2, name##_avx512;                                 \
    static inline const type *name(tl_isa isa)                                                     \
    {                                                                                              \
        if (isa == TL_ISA_AVX512)                                                                  \
            return &name##_avx512;                                                                 \
        return isa == TL_ISA_AVX2 ? &name##_avx2 : &name##_baseline;                               \
    }
#else
#define TL_DECLARE_KERNELS(type, name)                                                             \
    extern const type name##_baseline;                                                             \
    static inline const type *name(tl_isa isa)                                                     \
    {                                                                                              \
        (void)isa;                                                                                 \
        return &name##_baseline;                                                                   \
    }
#endif

/* Names the table that a file in isa/ defines. The build sets TL_ISA_SUFFIX, as to `avx2`. */
#define TL_KERNELS(name) TL_JOIN(name, TL_ISA_SUFFIX)
#define TL_JOIN(name, suffix) TL_JOIN_EXPANDED(name, suffix)
#define TL_JOIN_EXPANDED(name, suffix) name##_##suffix

/* The best instruction set of this CPU. */
tl_isa tl_isa_best(void);

#endif
