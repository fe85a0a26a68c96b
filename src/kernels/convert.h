/* Conversions of rows of elements, with the bits that tl_convert() gives. */
#ifndef TL_KERNELS_CONVERT_H
#define TL_KERNELS_CONVERT_H

#include "kernels/kernels.h"
#include "numeric/convert.h"

/* How a tile's cast treats what does not fit, while CTRL is as a kernel finds it. The loops are
 * fastest for this and for what registers do. */
static inline tl_saturation tl_tile_saturation(tl_dtype from, tl_dtype to)
{
    if ((from == TL_FP16 && (to == TL_INT8 || to == TL_UINT8 || to == TL_INT16)) ||
        ((from == TL_FP32 || from == TL_INT32) && to == TL_INT16) ||
        (from == TL_INT64 && to == TL_INT32))
        return TL_UNSATURATED;
    if (from == TL_FP32 && (to == TL_FP16 || to == TL_BF16))
        return TL_SATURATED_IF_FINITE;
    bool saturates = tl_dtype_in(to, TL_INTS | TL_DT(INT4)) || (from == TL_BF16 && to == TL_FP16);
    return saturates ? TL_SATURATED : TL_UNSATURATED;
}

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
