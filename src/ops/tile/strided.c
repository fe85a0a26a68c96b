#include "ops/tile/strided.h"

#include <math.h>

#include "kernels/rearrange.h"
#include "machine/fractal.h"
#include "ops/tile/copy.h"

bool tl_require_same_width(const tl_verifier *v, int a, int b)
{
    tl_dtype x = tl_type_of(v->instr, a)->dtype, y = tl_type_of(v->instr, b)->dtype;
    return tl_dtype_bits(x) == tl_dtype_bits(y) ||
           tl_refuse(v, TL_INVALID_TYPE,
                     "`%s` is %s and `%s` is %s, but their elements must have one width",
                     tl_name_of(v->instr, a), tl_dtype_name(x), tl_name_of(v->instr, b),
                     tl_dtype_name(y));
}

void tl_pack_nibbles(tl_view *view, tl_layout layout)
{
    if (!tl_dtype_in(view->dtype, TL_NIBBLES))
        return;
    uint32_t *line = tl_is_turned(layout) ? &view->rows : &view->cols;
    *line = (*line + 1) / 2;
    view->dtype = TL_UINT8;
}

static tl_tile with_compact(tl_tile tile, uint32_t compact)
{
    tl_tile_type type = *tile.type;
    type.compact = compact;
    tl_tile retyped = tile;
    retyped.type = &type;
    tile.strip_lines = tl_strip_lines(&retyped);
    return tile;
}

tl_tile tl_with_declared_pitch(const tl_tile *tile) { return with_compact(*tile, 0); }

tl_tile tl_with_packed_pitch(const tl_tile *tile) { return with_compact(*tile, 1); }

/* Of the dtypes that no scalar can have: the greatest value, and the least. */
static const uint8_t narrow_limits[TL_DTYPE_COUNT][2] = {
    [TL_BOOL] = {1, 0},          [TL_FP8E4M3FN] = {0x7E, 0xFE}, [TL_FP8E5M2] = {0x7C, 0xFC},
    [TL_FP8E8M0] = {0xFE, 0x00}, [TL_HF8] = {0x6F, 0xEF},       [TL_INT4] = {0x77, 0x88},
    [TL_UINT4] = {0xFF, 0x00},   [TL_FP4] = {0x77, 0xFF},       [TL_FP4E2M1] = {0x77, 0xFF},
    [TL_FP4E1M2] = {0x77, 0xFF}, [TL_HF4] = {0x77, 0xFF},
};

uint64_t tl_pad_bits(const tl_tile_type *tile)
{
    bool least = tile->pad == TL_PAD_MIN;
    if (tile->pad == TL_PAD_ZERO || tile->pad == TL_PAD_NULL)
        return 0;
    if (!tl_dtype_in(tile->dtype, TL_NUMBERS))
        return narrow_limits[tile->dtype][least];
    tl_number limit = {.f = least ? -INFINITY : INFINITY};
    uint64_t bits = 0;
    tl_number_store(&bits, tile->dtype, tl_number_convert(limit, TL_FP32, tile->dtype));
    return bits;
}

void tl_fill_view(tl_isa isa, const tl_view *view, uint64_t bits)
{
    if (tl_view_is_boxed(view)) {
        for (tl_piece piece = {0}; tl_next_piece(view, &piece);)
            tl_fill_view(isa, &piece.view, bits);
        return;
    }
    tl_view lines = tl_rows_are_contiguous(view) ? *view : tl_transposed(*view);
    if (!tl_view_is_empty(view))
        tl_rearrange_kernels(isa)->fill(tl_plane_of(&lines), bits, tl_extent_of(&lines),
                                        view->size);
}

void tl_pad_view(tl_isa isa, const tl_view *view, uint32_t rows, uint32_t cols, uint64_t bits)
{
    if (cols < view->cols) {
        tl_view right = tl_view_part(view, 0, cols, rows, view->cols - cols);
        tl_fill_view(isa, &right, bits);
    }
    if (rows < view->rows) {
        tl_view below = tl_view_part(view, rows, 0, view->rows - rows, view->cols);
        tl_fill_view(isa, &below, bits);
    }
}

void tl_copy_and_pad(tl_isa isa, const tl_view *to, const tl_view *from, uint64_t bits)
{
    tl_view part = *to;
    part.rows = from->rows;
    part.cols = from->cols;
    if (!tl_view_is_empty(&part))
        tl_copy_view(isa, &part, from);
    tl_pad_view(isa, to, from->rows, from->cols, bits);
}
