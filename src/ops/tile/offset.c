#include "ops/tile/offset.h"

#include <inttypes.h>

#include "ops/tile/tile.h"

enum { DST, SRC, OFFSET };

bool tl_refuse_route(const tl_verifier *v)
{
    const tl_instr *instr = v->instr;
    return tl_refuse_by(v, "move-path",
                        "there is no such path from %s, where `%s` is, to %s, where `%s` is" TL_HINT
                        "Vec and Acc lead to Vec and Mat; pl.move takes Mat to Left, Right, Bias, "
                        "Scaling, ScaleLeft and ScaleRight",
                        tl_space_names[tl_tile_type_of(instr, SRC)->space], tl_name_of(instr, SRC),
                        tl_space_names[tl_tile_type_of(instr, DST)->space], tl_name_of(instr, DST));
}

bool tl_require_one_dtype(const tl_verifier *v)
{
    tl_dtype to = tl_type_of(v->instr, DST)->dtype, from = tl_type_of(v->instr, SRC)->dtype;
    return to == from ||
           tl_refuse_by(v, "move-same-dtype",
                        "`%s` is %s and `%s` is %s, but they must have one dtype" TL_HINT
                        "convert with pl.cast",
                        tl_name_of(v->instr, DST), tl_dtype_name(to), tl_name_of(v->instr, SRC),
                        tl_dtype_name(from));
}

bool tl_verify_offset(const tl_verifier *v, tl_extent shape)
{
    const tl_value *offset = v->instr->arg[OFFSET].items;
    return tl_require_items(v, OFFSET, 2) &&
           tl_require_range(v, "the row offset", &offset[0], 0, (int64_t)shape.rows - 1) &&
           tl_require_range(v, "the column offset", &offset[1], 0, (int64_t)shape.cols - 1);
}

bool tl_locate_offset(const tl_call *call, int larger, bool turned, tl_extent wanted, tl_area *area)
{
    const tl_instr *instr = call->instr;
    const tl_tile *tile = call->tile[larger];
    int64_t rows = turned ? tile->room_cols : tile->room_rows;
    int64_t cols = turned ? tile->room_rows : tile->room_cols;
    int64_t row = tl_given(instr, OFFSET) ? tl_item_at(call->core, call->step, OFFSET, 0) : 0;
    int64_t col = tl_given(instr, OFFSET) ? tl_item_at(call->core, call->step, OFFSET, 1) : 0;
    *area = (tl_area){0};
    if (row >= 0 && col >= 0 && row < rows && col < cols)
        *area = (tl_area){(uint32_t)row, (uint32_t)col,
                          (uint32_t)tl_clamp(rows - row, (int64_t)wanted.rows),
                          (uint32_t)tl_clamp(cols - col, (int64_t)wanted.cols)};
    if (wanted.rows > 0 && wanted.cols > 0 &&
        (area->rows < wanted.rows || area->cols < wanted.cols))
        tl_find(call->core, instr, TL_OUT_OF_BOUNDS,
                "the [%zu, %zu] window at [%" PRId64 ", %" PRId64
                "] is out of bounds of `%s`, whose "
                "%sshape is [%" PRId64 ", %" PRId64 "]; what lies outside %s" TL_HINT
                "check the offset, or narrow `%s` with pl.set_validshape",
                (size_t)wanted.rows, (size_t)wanted.cols, row, col, tl_name_of(instr, larger),
                turned ? "transposed " : "", rows, cols,
                larger == SRC ? "reads as poison" : "was dropped", tl_name_of(instr, !larger));

    int64_t along = tl_is_turned(tile->type->layout) != turned ? row : col;
    return !tl_dtype_in(tile->type->dtype, TL_NIBBLES) || along % 2 == 0 ||
           tl_call_fail(call, TL_INVALID_ARGUMENT,
                        "the offset %" PRId64 " splits a byte of the 4-bit tile `%s`", along,
                        tl_name_of(instr, larger));
}
