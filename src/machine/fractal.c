#include "machine/fractal.h"

enum { ACC_STRIP = 16, SCALE_STRIP = 2 };

static bool is_turned(const tl_tile_type *type)
{
    return type->layout == TL_ZN || type->layout == TL_NN;
}

static bool holds_scales(const tl_tile_type *type)
{
    return type->layout == TL_NN || (type->layout == TL_ZZ && type->space != TL_LEFT);
}

uint32_t tl_strip_lines(const tl_tile *tile)
{
    const tl_tile_type *type = tile->type;
    bool by_columns = is_turned(type) != holds_scales(type);
    uint32_t declared = by_columns ? type->cols : type->rows;
    uint32_t valid = by_columns ? tile->view.cols : tile->view.rows;
    uint32_t unit = holds_scales(type) ? SCALE_STRIP : TL_FRACTAL_LINES;
    if (type->compact == 0 || type->space == TL_MAT)
        return type->space == TL_VEC ? declared : tl_round_up(declared, unit);
    return tl_round_up(valid, unit) + (type->compact == 2);
}

tl_view tl_fractal_view(const tl_tile *tile, uint32_t lines)
{
    const tl_tile_type *type = tile->type;
    tl_view view = is_turned(type) ? tl_transposed(tile->view) : tile->view;
    if (tl_dtype_in(view.dtype, TL_NIBBLES))
        tl_view_as_bytes(&view, view.rows, (view.cols + 1) / 2);
    view.step = view.size;
    if (holds_scales(type)) {
        view.pitch = SCALE_STRIP * view.step;
        view.across = (tl_boxes){SCALE_STRIP, 0, (int32_t)(TL_FRACTAL_LINES * view.pitch)};
        view.down =
            (tl_boxes){TL_FRACTAL_LINES, 0, (int32_t)(TL_FRACTAL_LINES * lines * view.size)};
    } else {
        uint32_t strip = type->space == TL_ACC ? ACC_STRIP : TL_BLOCK_BYTES / view.size;
        view.pitch = strip * view.step;
        view.across = (tl_boxes){(uint16_t)strip, 0, (int32_t)(lines * view.pitch)};
    }
    return is_turned(type) ? tl_transposed(view) : view;
}
