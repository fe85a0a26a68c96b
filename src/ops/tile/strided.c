#include "ops/tile/strided.h"

#include "kernels/rearrange.h"
#include "ops/tile/copy.h"

bool tl_require_strided(const tl_verifier *v, int operand)
{
    const tl_tile_type *tile = tl_tile_type_of(v->instr, operand);
    return (tile->space == TL_VEC && (TL_BIT(tile->layout) & TL_STRIDED)) ||
           tl_refuse(v, TL_NOT_SUPPORTED,
                     "`%s` has layout %s in memory space %s; the cube's buffers and fractal "
                     "layouts are not supported yet",
                     tl_name_of(v->instr, operand), tl_layout_names[tile->layout],
                     tl_space_names[tile->space]);
}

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
    uint32_t *line = layout == TL_DN ? &view->rows : &view->cols;
    *line = (*line + 1) / 2;
    view->dtype = TL_UINT8;
}

void tl_fill_view(tl_isa isa, const tl_view *view, uint64_t bits)
{
    tl_view lines = tl_rows_are_contiguous(view) ? *view : tl_transposed(*view);
    if (!tl_view_is_empty(view))
        tl_rearrange_kernels(isa)->fill(tl_plane_of(&lines), bits, tl_extent_of(&lines),
                                        view->size);
}

void tl_copy_and_pad(tl_isa isa, const tl_view *to, const tl_view *from, uint64_t bits)
{
    tl_view part = *to;
    part.rows = from->rows;
    part.cols = from->cols;
    if (!tl_view_is_empty(&part))
        tl_copy_view(isa, &part, from);
    if (from->cols < to->cols) {
        part.data = tl_element(to, 0, from->cols);
        part.cols = to->cols - from->cols;
        tl_fill_view(isa, &part, bits);
    }
    if (from->rows < to->rows) {
        part.data = tl_row(to, from->rows);
        part.rows = to->rows - from->rows;
        part.cols = to->cols;
        tl_fill_view(isa, &part, bits);
    }
}
