/* Memories, and the views through which ops reach them. */
#ifndef TL_MACHINE_VIEW_H
#define TL_MACHINE_VIEW_H

#include "base/device.h"
#include "numeric/dtype.h"

/* What unwritten and stray bytes read as: NaN in every wide float, -1 in every signed integer. */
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

/* Element (r, c) is at data + r * pitch + c * step. A scalar has both strides 0 and no memory. */
typedef struct tl_view {
    uint8_t *data;
    const tl_memory *memory;
    ptrdiff_t pitch;
    ptrdiff_t step;
    uint32_t rows;
    uint32_t cols;
    tl_dtype dtype;
    uint32_t size; /* Of an element. */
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

/* From the first byte to past the last, of a view that has elements and no negative stride. */
static inline size_t tl_view_span(const tl_view *view)
{
    return ((size_t)(view->rows - 1) * view->pitch) + ((size_t)(view->cols - 1) * view->step) +
           view->size;
}

static inline tl_view tl_transposed(tl_view view)
{
    tl_view turned = view;
    turned.pitch = view.step;
    turned.step = view.pitch;
    turned.rows = view.cols;
    turned.cols = view.rows;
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
