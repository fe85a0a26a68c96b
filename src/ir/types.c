#include "ir/types.h"

#include <string.h>

#include "ir/bind.h"

tl_dtype tl_enclosing_dtype(tl_dtype a, tl_dtype b)
{
    if (a == b)
        return a;
    if (tl_dtype_in(a, TL_FLOATS) || tl_dtype_in(b, TL_FLOATS))
        return TL_FP32;
    a = a == TL_BOOL ? TL_INT64 : a;
    b = b == TL_BOOL ? TL_INT64 : b;
    bool is_unsigned = tl_dtype_in(a, TL_UNSIGNED_INTS);
    if (is_unsigned == tl_dtype_in(b, TL_UNSIGNED_INTS))
        return tl_dtype_size(a) > tl_dtype_size(b) ? a : b;
    tl_dtype with_sign = is_unsigned ? b : a, without = is_unsigned ? a : b;
    if (tl_dtype_size(with_sign) > tl_dtype_size(without))
        return with_sign;
    static const tl_dtype wider[TL_DTYPE_COUNT] = {[TL_UINT8] = TL_INT16,
                                                   [TL_UINT16] = TL_INT32,
                                                   [TL_UINT32] = TL_INT64,
                                                   [TL_UINT64] = TL_UINT64};
    return wider[without];
}

/* The valid shape is a tile's state, and no part of what makes two tiles interchangeable. */
static bool same_tiles(const tl_tile_type *a, const tl_tile_type *b)
{
    if (a == NULL || b == NULL)
        return a == b;
    return a->dtype == b->dtype && a->space == b->space && a->layout == b->layout &&
           a->rows == b->rows && a->cols == b->cols && a->fractal == b->fractal &&
           a->compact == b->compact && a->pads_last_fractal == b->pads_last_fractal &&
           a->pad == b->pad && memcmp(a->axes, b->axes, sizeof a->axes) == 0;
}

bool tl_type_join(tl_type *type, const tl_type *other)
{
    if (type->kind == TL_SCALAR && other->kind == TL_SCALAR) {
        type->dtype = tl_enclosing_dtype(type->dtype, other->dtype);
        return true;
    }
    if (type->kind == TL_VMASK && other->kind == TL_VMASK) /* It is only bits. */
        return true;
    if (type->kind != other->kind || type->dtype != other->dtype || type->rank != other->rank ||
        type->layout != other->layout || !same_tiles(type->tile, other->tile))
        return false;
    if (other->first_byte < type->first_byte)
        type->first_byte = other->first_byte;
    if (other->end_byte > type->end_byte)
        type->end_byte = other->end_byte;
    if (type->maker != other->maker)
        type->maker = NULL;
    for (int axis = 0; axis < type->rank; axis++)
        if (type->shape[axis] != other->shape[axis])
            type->shape[axis] = TL_DYNAMIC;
    type->params |= other->params;
    type->mutex_id_counts |= other->mutex_id_counts;
    if (type->length != other->length)
        type->length = 0;
    return true;
}

bool tl_type_equal(const tl_type *a, const tl_type *b)
{
    return a->kind == b->kind && a->dtype == b->dtype && a->first_byte == b->first_byte &&
           a->end_byte == b->end_byte && a->maker == b->maker && a->params == b->params &&
           a->mutex_id_counts == b->mutex_id_counts && a->length == b->length &&
           memcmp(a->shape, b->shape, sizeof a->shape) == 0;
}

tl_phrase tl_type_phrase(const tl_type *type)
{
    tl_phrase phrase = tl_kinds_phrase(type->kind, NULL);
    const tl_tile_type *tile = type->tile;
    tl_phrase_add(&phrase, " of %s", tl_dtype_name(type->dtype));
    if (tile != NULL)
        tl_phrase_add(&phrase, " [%u, %u], %s in %s", tile->rows, tile->cols,
                      tl_layout_names[tile->layout], tl_space_names[tile->space]);
    if (type->kind == TL_TENSOR)
        tl_phrase_add(&phrase, " with %d dimensions", type->rank);
    return phrase;
}
