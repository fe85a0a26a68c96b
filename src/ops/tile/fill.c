/* Fills: with one value, with a count, and around a valid region. */
#include <math.h>

#include "kernels/rearrange.h"
#include "machine/fractal.h"
#include "ops/tile/strided.h"

enum { OUT, VALUE };

/* Unlike a TL_TYPED scalar, a float constant may lose its fraction to an integer tile. */
static bool check_value(const tl_verifier *v)
{
    tl_register value = *v->instr->arg[VALUE].reg;
    if (tl_dtype_in(value.type.dtype, TL_FLOATS) && tl_dtype_in(v->instr->dtype, TL_INTS))
        value.exact.f = trunc(value.exact.f);
    return tl_require_fit(v, &value, v->instr->dtype);
}

static uint64_t bits_of(tl_number value, tl_dtype from, tl_dtype to)
{
    uint64_t bits = 0;
    tl_number_store(&bits, to, tl_number_convert(value, from, to));
    return bits;
}

static uint64_t value_bits(const tl_call *call)
{
    const tl_instr *instr = call->instr;
    const tl_register *value = instr->arg[VALUE].reg;
    if (value->constant)
        return bits_of(value->exact, value->exact_dtype, instr->dtype);
    return bits_of(tl_number_at(call->core, call->step, VALUE), value->type.dtype, instr->dtype);
}

/* L1 is filled by the pipe that loads it. */
static void choose_pipe(tl_instr *instr)
{
    if (tl_tile_type_of(instr, OUT)->space == TL_MAT)
        instr->pipe = TL_PIPE_MTE2;
}

static bool verify_expands(tl_verifier *v)
{
    choose_pipe(v->instr);
    return check_value(v);
}

/* In L1 the valid shape is ignored. */
static bool shape_expands(tl_call *call)
{
    const tl_tile *tile = call->tile[OUT];
    call->arg[OUT] =
        tile->type->space == TL_MAT
            ? tl_tile_part(tile, (tl_area){.rows = tile->room_rows, .cols = tile->room_cols})
            : tl_logical_view(tile);
    return true;
}

static void run_expands(tl_call *call)
{
    tl_fill_view(call->isa, &call->arg[OUT], value_bits(call));
}

static bool verify_fill_index(tl_verifier *v)
{
    uint32_t rows = tl_tile_type_of(v->instr, OUT)->rows;
    if (rows != 1)
        return tl_refuse_by(v, "fill-index-rows", "`%s` has %u rows, but must have one",
                            tl_name_of(v->instr, OUT), rows);
    return check_value(v);
}

static void run_fill_index(tl_call *call)
{
    const tl_view *out = &call->arg[OUT];
    tl_rearrange_kernels(call->isa)->count(out->data, (uint32_t)value_bits(call), out->cols,
                                           out->size);
}

enum { SRC = 1, MODE };
enum { NORMAL, EXPAND, INPLACE };

static const tl_enum mode_enum = {"FillPadMode",
                                  (const char *const[]){"NORMAL", "EXPAND", "INPLACE", 0},
                                  "How the output of fillpad relates to its source."};

#define NOT_IN_PLACE                                                                               \
    "`%s` and `%s` must have one address in mode INPLACE" TL_HINT                                  \
    "leave `mode` out to pad into another tile"

static bool verify_fillpad(tl_verifier *v)
{
    const tl_instr *instr = v->instr;
    const tl_type *out = tl_type_of(instr, OUT), *src = tl_type_of(instr, SRC);
    const char *out_name = tl_name_of(instr, OUT), *src_name = tl_name_of(instr, SRC);
    int64_t mode = instr->arg[MODE].constant;
    choose_pipe(v->instr);
    if (out->tile->space != src->tile->space)
        return tl_refuse_by(v, "fillpad-space", "`%s` and `%s` must be in one memory space",
                            out_name, src_name);
    if (!tl_require_same_width(v, OUT, SRC))
        return false;
    if (out->tile->layout != src->tile->layout)
        return tl_refuse(v, TL_INVALID_FORMAT, "`%s` and `%s` must have one layout", out_name,
                         src_name);
    if (out->tile->pad == TL_PAD_NULL && out->tile->space != TL_MAT) /* L1 gets zeros. */
        return tl_refuse_by(v, "fillpad-pad",
                            "`%s` has no pad value" TL_HINT
                            "give its TileType pad=pl.TilePad.zero, .min or .max",
                            out_name);
    bool holds = out->tile->rows >= src->tile->rows && out->tile->cols >= src->tile->cols;
    bool same = out->tile->rows == src->tile->rows && out->tile->cols == src->tile->cols;
    if (mode == EXPAND ? !holds : !same)
        return tl_refuse_by(
            v, "fillpad-shape", "`%s` is [%u, %u] and `%s` is [%u, %u], but %s" TL_HINT "%s",
            out_name, out->tile->rows, out->tile->cols, src_name, src->tile->rows, src->tile->cols,
            mode == EXPAND ? "out must not be smaller" : "they must have one shape",
            holds ? "pass mode=pl.FillPadMode.EXPAND" : "");
    if (mode == INPLACE && (out->first_byte >= src->end_byte || src->first_byte >= out->end_byte))
        return tl_refuse_by(v, "fillpad-in-place", NOT_IN_PLACE, out_name, src_name);
    *(uint64_t *)tl_plan(v, sizeof(uint64_t)) = tl_pad_bits(out->tile);
    return true;
}

/* Each valid row of `out` is filled to its declared end; under DN, each valid column. In L1, all of
 * it is filled. */
static bool shape_fillpad(tl_call *call)
{
    tl_view *out = &call->arg[OUT], *src = &call->arg[SRC];
    const tl_tile *tile = call->tile[OUT];
    bool by_columns = tl_is_turned(tile->type->layout), all = tile->type->space == TL_MAT;
    if (by_columns || all)
        out->rows = tile->room_rows;
    if (!by_columns || all)
        out->cols = tile->room_cols;
    if (all && tile->type->pads_last_fractal && tile->type->layout == TL_NZ) {
        uint32_t rows = tl_round_up(tile->view.rows, TL_FRACTAL_LINES);
        uint32_t cols =
            tl_round_up(tile->view.cols, TL_BLOCK_BYTES * 8 / tl_dtype_bits(out->dtype));
        out->rows = rows < out->rows ? rows : out->rows;
        out->cols = cols < out->cols ? cols : out->cols;
    }
    if (src->rows > out->rows || src->cols > out->cols)
        return tl_call_fail(call, TL_INVALID_SHAPE,
                            "the [%u, %u] valid elements of `%s` do not fit the [%u, %u] of `%s` "
                            "that are filled" TL_HINT "widen `%s` with pl.set_validshape",
                            src->rows, src->cols, tl_name_of(call->instr, SRC), out->rows,
                            out->cols, tl_name_of(call->instr, OUT), tl_name_of(call->instr, OUT));
    *out = tl_tile_part(tile, (tl_area){.rows = out->rows, .cols = out->cols});
    *src = tl_tile_part(call->tile[SRC], (tl_area){.rows = src->rows, .cols = src->cols});
    return true;
}

static bool locate_fillpad(tl_call *call)
{
    const tl_instr *instr = call->instr;
    /* In place, the device writes only the padding, which the load before it has left alone. */
    if (instr->pipe == TL_PIPE_MTE2 && call->arg[OUT].data == call->arg[SRC].data)
        tl_emit_pipe_edge(call->core, instr, instr->pipe, instr->pipe);
    else if (instr->pipe == TL_PIPE_MTE2 && instr->arg[MODE].constant == NORMAL)
        tl_find(call->core, instr, TL_IGNORED_ARGUMENT,
                "in L1 the device only pads `%s`, and copies nothing from `%s`" TL_HINT
                "load into `%s`, and pass it as both operands",
                tl_name_of(instr, OUT), tl_name_of(instr, SRC), tl_name_of(instr, OUT));
    return instr->arg[MODE].constant != INPLACE || call->arg[OUT].data == call->arg[SRC].data ||
           tl_call_fail(call, TL_INVALID_ARGUMENT, NOT_IN_PLACE, tl_name_of(instr, OUT),
                        tl_name_of(instr, SRC));
}

/* After an odd number of 4-bit elements, the padding starts in the middle of a byte. */
static void pad_half_bytes(const tl_call *call, uint64_t bits)
{
    bool by_columns = tl_is_turned(call->tile[OUT]->type->layout);
    tl_view out = by_columns ? tl_transposed(call->arg[OUT]) : call->arg[OUT];
    tl_view valid = by_columns ? tl_transposed(call->tile[SRC]->view) : call->tile[SRC]->view;
    for (uint32_t row = 0; valid.cols % 2 == 1 && row < valid.rows; row++) {
        uint8_t *byte = out.data + tl_element_offset(&out, row, valid.cols / 2);
        *byte = (uint8_t)((*byte & 0x0FU) | (bits & 0xF0U));
    }
}

static void run_fillpad(tl_call *call)
{
    uint64_t bits = *(const uint64_t *)call->instr->plan;
    tl_copy_and_pad(call->isa, &call->arg[OUT], &call->arg[SRC], bits);
    if (tl_dtype_in(call->instr->dtype, TL_NIBBLES))
        pad_half_bytes(call, bits);
}

#define VEC_OR_MAT .spaces = TL_BIT(TL_VEC) | TL_BIT(TL_MAT), .layouts = TL_ANY_LAYOUT

static const tl_family expands = {
    .pipe = TL_PIPE_V,
    .operands = {{"out", TL_OUT | TL_TYPED, VEC_OR_MAT}, {"scalar", TL_SCALAR}},
    .verify = verify_expands,
    .shape = shape_expands,
    .run = run_expands,
};

static const tl_family fill_index = {
    .pipe = TL_PIPE_V,
    .operands = {{"out", TL_OUT | TL_TYPED}, {"start", TL_SCALAR}},
    .verify = verify_fill_index,
    .run = run_fill_index,
};

static const tl_family fillpad = {
    .pipe = TL_PIPE_V,
    .flow = TL_FLOW_COPY,
    .operands = {{"out", TL_OUT | TL_TYPED, VEC_OR_MAT},
                 {"src", TL_IN, VEC_OR_MAT},
                 {"mode", TL_CHOICE | TL_KEYWORD, "FillPadMode.NORMAL", &mode_enum}},
    .verify = verify_fillpad,
    .shape = shape_fillpad,
    .locate = locate_fillpad,
    .run = run_fillpad,
    .runs_when_empty = true,
};

const tl_op tl_fill_ops[] = {
    {"expands", &expands, 0, TL_NUMBERS,
     "Fill the valid region with the scalar; in L1, all of the tile. An integer tile drops a "
     "float's fraction."},
    {"fill_index", &fill_index, 0, TL_DT(INT16) | TL_DT(UINT16) | TL_DT(INT32) | TL_DT(UINT32),
     "Fill the valid columns of a one-row tile with start, start + 1 and so on."},
    {"fillpad", &fillpad, 0, TL_ANY_DTYPE & ~(TL_DT(INT64) | TL_DT(UINT64)),
     "Copy the valid region of src to out, and fill the rest of out's valid rows, to their "
     "declared end, with its TileType's `pad`. For floats, min and max are the infinities."},
    {0},
};
