#include "machine/fractal.h"

enum { ACC_STRIP = 16 };

/* This ignores `compact`. Only the L0 buffers hold whole fractals. */
static uint32_t declared_lines(const tl_tile_type *type)
{
    if (tl_holds_scales(type))
        return tl_round_up(tl_is_turned(type->layout) ? type->rows : type->cols, TL_SCALE_PAIR);
    uint32_t lines = tl_is_turned(type->layout) ? type->cols : type->rows;
    bool exact = type->space == TL_VEC || type->space == TL_MAT;
    return exact ? lines : tl_round_up(lines, TL_FRACTAL_LINES);
}

tl_fractal_shape tl_fractal_of(const tl_tile_type *type)
{
    uint32_t strip = TL_BLOCK_BYTES * 8 / tl_dtype_bits(type->dtype);
    if (tl_holds_scales(type))
        strip = TL_SCALE_PAIR;
    else if (type->space == TL_ACC)
        strip = ACC_STRIP;
    return tl_is_turned(type->layout) ? (tl_fractal_shape){strip, TL_FRACTAL_LINES}
                                      : (tl_fractal_shape){TL_FRACTAL_LINES, strip};
}

uint64_t tl_fractal_elements(const tl_tile_type *type)
{
    tl_fractal_shape unit = tl_fractal_of(type);
    bool by_rows = tl_is_turned(type->layout) != tl_holds_scales(type);
    return (uint64_t)declared_lines(type) *
           (by_rows ? tl_round_up(type->rows, unit.rows) : tl_round_up(type->cols, unit.cols));
}

uint32_t tl_strip_lines(const tl_tile *tile)
{
    const tl_tile_type *type = tile->type;
    if (tile->strip_lines != 0)
        return tile->strip_lines;
    if (type->compact == 0 || type->space == TL_MAT)
        return declared_lines(type);
    bool scales = tl_holds_scales(type);
    uint32_t valid = tl_is_turned(type->layout) != scales ? tile->view.cols : tile->view.rows;
    return tl_round_up(valid, scales ? TL_SCALE_PAIR : TL_FRACTAL_LINES) + (type->compact == 2);
}

tl_view tl_fractal_view(const tl_tile *tile, uint32_t lines)
{
    const tl_tile_type *type = tile->type;
    tl_view view = tl_is_turned(type->layout) ? tl_transposed(tile->view) : tile->view;
    if (tl_dtype_in(view.dtype, TL_NIBBLES))
        tl_view_as_bytes(&view, view.rows, (view.cols + 1) / 2);
    view.step = view.size;
    if (tl_holds_scales(type)) {
        view.pitch = TL_SCALE_PAIR * view.step;
        view.across = (tl_boxes){TL_SCALE_PAIR, 0, (int32_t)(TL_FRACTAL_LINES * view.pitch)};
        view.down =
            (tl_boxes){TL_FRACTAL_LINES, 0, (int32_t)(TL_FRACTAL_LINES * lines * view.size)};
    } else {
        uint32_t strip = type->space == TL_ACC ? ACC_STRIP : TL_BLOCK_BYTES / view.size;
        view.pitch = strip * view.step;
        if (lines > 1) /* Strips of one line make a plain row. */
            view.across = (tl_boxes){(uint16_t)strip, 0, (int32_t)(lines * view.pitch)};
    }
    return tl_is_turned(type->layout) ? tl_transposed(view) : view;
}

tl_view tl_tile_part(const tl_tile *tile, tl_area area)
{
    tl_view view = tl_logical_view(tile);
    if (tl_dtype_in(tile->type->dtype, TL_NIBBLES)) {
        bool by_columns = tl_is_turned(tile->type->layout);
        uint32_t *start = by_columns ? &area.row : &area.col;
        uint32_t *extent = by_columns ? &area.rows : &area.cols;
        *start /= 2;
        *extent = (*extent + 1) / 2;
        view.dtype = TL_UINT8;
    }
    return tl_view_part(&view, area.row, area.col, area.rows, area.cols);
}
