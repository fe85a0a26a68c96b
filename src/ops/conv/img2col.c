/* img2col: the windows of a feature map as the rows of a left operand. */
#include <inttypes.h>
#include <string.h>

#include "machine/fractal.h"
#include "ops/conv/conv.h"

enum { DST, SRC, KERNEL, STRIDE, DILATION, PADDING, PAD_VALUE, POS_M, POS_K };
enum { MAX_KERNEL = 255, MAX_STEP = 63, MAX_PADDING = 255, MAX_CHANNELS = 65535 };

static bool check_list(const tl_verifier *v, int operand, uint32_t count, int least, int most)
{
    if (!tl_require_items(v, operand, count))
        return false;
    tl_phrase name = {""};
    tl_phrase_add(&name, "an item of `%s`", tl_operand_of(v->instr, operand)->name);
    for (uint32_t i = 0; i < count; i++)
        if (!tl_require_range(v, name.text, &v->instr->arg[operand].items[i], least, most))
            return false;
    return true;
}

static bool verify_img2col(tl_verifier *v)
{
    const tl_instr *instr = v->instr;
    const tl_tile_type *dst = tl_tile_type_of(instr, DST), *src = tl_tile_type_of(instr, SRC);
    uint32_t c1_axis = src->layout == TL_NC1HWC0 ? 1 : 2;
    if (src->axes[0] != 1 || src->axes[c1_axis - 1] != 1)
        return tl_refuse_by(v, "img2col-shapes",
                            "`%s` must hold one feature map, so its N and D must be 1" TL_HINT
                            "loop over the batch and the depth, and load one slice at a time",
                            tl_name_of(instr, SRC));
    if (src->axes[c1_axis] * src->cols > MAX_CHANNELS)
        return tl_refuse(v, TL_OUT_OF_RANGE, "`%s` has %u channels, but img2col takes at most %d",
                         tl_name_of(instr, SRC), src->axes[c1_axis] * src->cols, MAX_CHANNELS);
    if (dst->rows % TL_FRACTAL_LINES != 0)
        return tl_refuse_by(v, "img2col-shapes", "`%s` has %u rows, but needs a multiple of 16",
                            tl_name_of(instr, DST), dst->rows);
    return check_list(v, KERNEL, 2, 1, MAX_KERNEL) && check_list(v, STRIDE, 2, 1, MAX_STEP) &&
           check_list(v, DILATION, 2, 1, MAX_STEP) && check_list(v, PADDING, 4, 0, MAX_PADDING) &&
           tl_require_range(v, "pos_m", &instr->arg[POS_M], 0, INT32_MAX) &&
           tl_require_range(v, "pos_k", &instr->arg[POS_K], 0, INT32_MAX);
}

/* How the kernel slides along the height or the width. */
typedef struct sweep {
    int64_t size, taps, stride, dilation, before;
    int64_t outputs;
} sweep;

typedef struct geometry {
    sweep down, across;
    int64_t c0;
    int64_t rows, cols; /* Of the whole matrix, */
    int64_t row, col;   /* and where the destination starts in it. */
} geometry;

static sweep sweep_of(const tl_call *call, size_t axis, int64_t size)
{
    const tl_instr *instr = call->instr;
    /* The device keeps eight bits of a padding. */
    sweep s = {size, instr->arg[KERNEL].items[axis].constant,
               instr->arg[STRIDE].items[axis].constant, instr->arg[DILATION].items[axis].constant,
               tl_item_at(call->core, call->step, PADDING, 2 * axis) & MAX_PADDING};
    int64_t after = tl_item_at(call->core, call->step, PADDING, (2 * axis) + 1) & MAX_PADDING;
    int64_t slack = size + s.before + after - (((s.taps - 1) * s.dilation) + 1);
    s.outputs = slack < 0 ? 0 : (slack / s.stride) + 1;
    return s;
}

static geometry geometry_of(const tl_call *call)
{
    tl_conv_shape map = tl_conv_shape_of(call->tile[SRC]);
    geometry g = {sweep_of(call, 0, map.h), sweep_of(call, 1, map.w), map.c0};
    g.rows = g.down.outputs * g.across.outputs;
    g.cols = map.c1 * g.down.taps * g.across.taps * g.c0;
    g.row = tl_number_at(call->core, call->step, POS_M).i;
    g.col = tl_number_at(call->core, call->step, POS_K).i;
    return g;
}

static void check_padding(const tl_call *call)
{
    for (size_t side = 0; side < 4; side++) {
        int64_t padding = tl_item_at(call->core, call->step, PADDING, side);
        if (padding < 0 || padding > MAX_PADDING)
            tl_find(call->core, call->instr, TL_OUT_OF_BOUNDS,
                    "a padding of %" PRId64 " is outside 0..%d, and was cut to %" PRId64, padding,
                    MAX_PADDING, padding & MAX_PADDING);
    }
}

static bool locate_img2col(tl_call *call)
{
    geometry g = geometry_of(call);
    tl_conv_shape map = tl_conv_shape_of(call->tile[SRC]);
    tl_view *dst = &call->arg[DST];
    *dst = tl_logical_view(call->tile[DST]);
    call->arg[SRC].rows = map.c1 * map.h * map.w;
    check_padding(call);
    if (g.row < 0 || g.col < 0 || g.row > INT32_MAX || g.col > INT32_MAX)
        return tl_call_fail(call, TL_OUT_OF_RANGE,
                            "pos_m is %" PRId64 " and pos_k is %" PRId64 ", but both must be in "
                            "0..%d",
                            g.row, g.col, INT32_MAX);
    if (g.rows == 0)
        return tl_call_fail(call, TL_INVALID_SHAPE,
                            "the dilated kernel is larger than the %u by %u map of `%s` with its "
                            "padding",
                            map.h, map.w, tl_name_of(call->instr, SRC));
    /* Rows that only complete a fractal may lie past the last position; the window slides on. */
    int64_t last_fractal = ((int64_t)dst->rows - 1) / TL_FRACTAL_LINES * TL_FRACTAL_LINES;
    if (!tl_view_is_empty(dst) && (g.row + last_fractal >= g.rows || g.col + dst->cols > g.cols))
        tl_find(call->core, call->instr, TL_OUT_OF_BOUNDS,
                "the [%u, %u] window at [%" PRId64 ", %" PRId64 "] is out of bounds of the "
                "[%" PRId64 ", %" PRId64 "] matrix that `%s` unfolds to" TL_HINT
                "check pos_m and pos_k, or narrow `%s` with pl.set_validshape",
                dst->rows, dst->cols, g.row, g.col, g.rows, g.cols, tl_name_of(call->instr, SRC),
                tl_name_of(call->instr, DST));
    return true;
}

/* Fills `strip`, a plain view of some channels of one tap, the first being column `col`. */
static void unfold_tap(const tl_view *strip, const tl_view *src, const geometry *g, int64_t col,
                       const uint8_t *filler)
{
    const sweep *down = &g->down, *across = &g->across;
    int64_t tap = col / g->c0, plane = tap / (down->taps * across->taps);
    int64_t top = (tap / across->taps % down->taps * down->dilation) - down->before;
    int64_t left = (tap % across->taps * across->dilation) - across->before;
    int64_t out_h = g->row / across->outputs, out_w = g->row % across->outputs;
    size_t bytes = (size_t)strip->cols * strip->size, channel = (size_t)(col % g->c0);
    for (uint32_t row = 0; row < strip->rows; row++) {
        int64_t h = top + (out_h * down->stride), w = left + (out_w * across->stride);
        bool inside = col < g->cols && h >= 0 && h < down->size && w >= 0 && w < across->size;
        size_t line = (size_t)((((plane * down->size) + h) * across->size) + w);
        const uint8_t *from = inside ? tl_element(src, line, channel) : filler;
        if (bytes == TL_BLOCK_BYTES)
            memcpy(tl_row(strip, row), from, TL_BLOCK_BYTES);
        else
            memcpy(tl_row(strip, row), from, bytes);
        if (++out_w == across->outputs) {
            out_w = 0;
            out_h++;
        }
    }
}

static void run_img2col(tl_call *call)
{
    const tl_view *dst = &call->arg[DST];
    geometry g = geometry_of(call);
    uint8_t padding[TL_BLOCK_BYTES], poison[TL_BLOCK_BYTES];
    for (size_t at = 0; at < sizeof padding; at += dst->size)
        memcpy(padding + at, call->arg[PAD_VALUE].data, dst->size);
    memset(poison, TL_POISON, sizeof poison);
    for (uint32_t col = 0; col < dst->cols;) {
        /* A step ends with a line of the source, or of the destination. */
        int64_t from = g.col + col, used = from % g.c0 > col % g.c0 ? from % g.c0 : col % g.c0;
        uint32_t room = (uint32_t)(g.c0 - used), left = dst->cols - col;
        tl_view strip = tl_view_part(dst, 0, col, dst->rows, room < left ? room : left);
        unfold_tap(&strip, &call->arg[SRC], &g, from, from < g.cols ? padding : poison);
        col += strip.cols;
    }
}

static const tl_family img2col = {
    .pipe = TL_PIPE_MTE1,
    .flow = TL_FLOW_GATHER,
    .operands = {{"dst_tile", TL_OUT | TL_TYPED, .spaces = TL_BIT(TL_LEFT),
                  .layouts = TL_BIT(TL_NZ)},
                 {"src_tile", TL_IN | TL_TYPED, .spaces = TL_BIT(TL_MAT),
                  .layouts = TL_FEATURE_MAPS},
                 {"kernel", TL_FIXED | TL_LIST | TL_KEYWORD},
                 {"stride", TL_FIXED | TL_LIST | TL_KEYWORD},
                 {"dilation", TL_FIXED | TL_LIST | TL_KEYWORD},
                 {"padding", TL_INDEX | TL_LIST | TL_KEYWORD},
                 {"pad_value", TL_FIXED | TL_TYPED | TL_KEYWORD},
                 {"pos_m", TL_INDEX | TL_KEYWORD},
                 {"pos_k", TL_INDEX | TL_KEYWORD}},
    .verify = verify_img2col,
    .locate = locate_img2col,
    .run = run_img2col,
};

/* pl.img2col takes the geometry as one Img2ColConfig, which the front end spreads out.
 * An empty doc names the call in messages, and generates no Python for it. */
const tl_op tl_img2col_ops[] = {
    {"img2col", &img2col, .dtypes = TL_DT(FP16) | TL_DT(BF16), .doc = ""},
    {0},
};
