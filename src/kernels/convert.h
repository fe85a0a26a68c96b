/* Conversions of rows of elements, with the bits that tl_convert() gives. */
#ifndef TL_KERNELS_CONVERT_H
#define TL_KERNELS_CONVERT_H

#include "kernels/kernels.h"
#include "numeric/convert.h"

/* Takes any conversion, by the fastest route it has. The extent counts elements, 4-bit ones too.
 * The planes may be the same if the elements have one size; otherwise they do not overlap. */
void tl_convert_plane(tl_isa isa, const tl_conversion *how, tl_plane to, tl_plane from,
                      tl_extent extent);

/* One fp32 scale and offset for each row; offset.data may be NULL. */
typedef struct tl_row_factors {
    tl_plane scale;
    tl_plane offset;
} tl_row_factors;

typedef void tl_quantize_fn(tl_dtype integers, tl_plane to, tl_plane from,
                            const tl_row_factors *factors, tl_extent extent);

typedef struct tl_convert_table {
    /* False if there is no SIMD loop for it. 4-bit rows fill whole bytes. */
    bool (*convert)(const tl_conversion *how, tl_plane to, tl_plane from, tl_extent extent);
    /* from * scale + offset in fp32, then to int8 or uint8: ties to even, saturating. */
    tl_quantize_fn *quantize;
    /* (from - offset) * scale, from int8 or int16 to fp32. */
    tl_quantize_fn *dequantize;
} tl_convert_table;

TL_DECLARE_KERNELS(tl_convert_table, tl_convert_kernels)

#endif
