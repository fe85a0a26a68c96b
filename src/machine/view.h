/* Memories, and the views through which ops reach them. */
#ifndef TL_MACHINE_VIEW_H
#define TL_MACHINE_VIEW_H

#include "base/device.h"
#include "numeric/dtype.h"

/* What unwritten and out-of-bounds bytes read as: NaN in every wide float, -1 in every signed
 * integer. */
enum { TL_POISON = 0xFF };

/* An on-chip buffer, or the bytes of one argument. */
typedef struct tl_memory {
    uint8_t *base;
    size_t size;
    tl_space space;
    const char *name;

    /* Arguments that share bytes form a class, named by its first. */
    uint32_t alias_class;
    int64_t alias_offset; /* From the start of that first one. */
    bool may_be_written;  /* Through any argument of the class. */
} tl_memory;

/* An axis that the cube's layouts cut into boxes: its stride holds only within one. */
typedef struct tl_boxes {
    uint16_t length;  /* In elements; 0 if the axis is not cut. */
    uint16_t skipped; /* Elements of the first box that lie before the view. */
    int32_t stride;   /* Bytes from one box to the next. */
} tl_boxes;

/* Element (r, c) is at data + r * pitch + c * step, unless an axis is cut into boxes; then that
 * holds in each of the view's pieces. A scalar has both strides 0 and no memory. */
typedef struct tl_view {
    uint8_t *data;
    const tl_memory *memory;
    ptrdiff_t pitch;
    ptrdiff_t step;
    uint32_t rows;
    uint32_t cols;
    tl_dtype dtype;
    uint32_t size; /* Of an element. */
    tl_boxes down;
    tl_boxes across;
} tl_view;

static inline uint8_t *tl_row(const tl_view *view, size_t row)
{
    return view->data + ((ptrdiff_t)row * view->pitch);
}

static inline uint8_t *tl_element(const tl_view *view, size_t row, size_t col)
{
    return tl_row(view, row) + ((ptrdiff_t)col * view->step);
}

static inline bool tl_view_is_scalar(const tl_view *view) { return view->memory == NULL; }

static inline bool tl_view_is_empty(const tl_view *view)
{
    return view->rows == 0 || view->cols == 0;
}

static inline bool tl_rows_are_contiguous(const tl_view *view)
{
    return view->step == (ptrdiff_t)view->size;
}

static inline bool tl_view_is_boxed(const tl_view *view)
{
    return (view->down.length | view->across.length) != 0;
}

static inline ptrdiff_t tl_axis_offset(tl_boxes boxes, ptrdiff_t stride, uint32_t index)
{
    if (boxes.length == 0)
        return index * stride;
    index += boxes.skipped;
    return ((ptrdiff_t)(index / boxes.length) * boxes.stride) +
           (((ptrdiff_t)(index % boxes.length) - boxes.skipped) * stride);
}

/* Bytes from the first element to this one, in any view. */
static inline ptrdiff_t tl_element_offset(const tl_view *view, uint32_t row, uint32_t col)
{
    return tl_axis_offset(view->down, view->pitch, row) +
           tl_axis_offset(view->across, view->step, col);
}

/* From the first byte to past the last, of a view that has elements and no negative stride. */
static inline size_t tl_view_span(const tl_view *view)
{
    return (size_t)tl_element_offset(view, view->rows - 1, view->cols - 1) + view->size;
}

/* `rows` by `cols` elements from (row, col) on. An axis that stays in one box is no longer cut. */
tl_view tl_view_part(const tl_view *view, uint32_t row, uint32_t col, uint32_t rows, uint32_t cols);

/* A part of a view that is not cut into boxes, and where in the view it starts. */
typedef struct tl_piece {
    tl_view view;
    uint32_t row;
    uint32_t col;
} tl_piece;

/* for (tl_piece piece = {0}; tl_next_piece(view, &piece);) visits all of any view. */
bool tl_next_piece(const tl_view *view, tl_piece *piece);

static inline tl_view tl_transposed(tl_view view)
{
    tl_view turned = view;
    turned.pitch = view.step;
    turned.step = view.pitch;
    turned.rows = view.cols;
    turned.cols = view.rows;
    turned.down = view.across;
    turned.across = view.down;
    return turned;
}

/* The first `bytes` of each of the first `rows` of a row-major view. */
static inline void tl_view_as_bytes(tl_view *view, uint32_t rows, uint32_t bytes)
{
    view->rows = rows;
    view->cols = bytes;
    view->dtype = TL_UINT8;
    view->step = view->size = 1;
}

#endif
