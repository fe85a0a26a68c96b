/* A rectangle of global memory as a kernel asks for it, which may reach outside its argument. */
#ifndef TL_MACHINE_WINDOW_H
#define TL_MACHINE_WINDOW_H

#include "machine/view.h"

typedef struct tl_window {
    tl_view view; /* All but `data`. */
    int64_t offset;
    bool lost; /* The address overflowed: no element is inside. */
} tl_window;

/* Adds count * bytes to the offset. */
static inline void tl_window_advance(tl_window *window, int64_t count, int64_t bytes)
{
    window->lost |= __builtin_mul_overflow(count, bytes, &bytes);
    window->lost |= __builtin_add_overflow(window->offset, bytes, &window->offset);
}

/* As tl_axis_offset, for strides of any size. */
static inline __int128 tl_wide_offset(tl_boxes boxes, ptrdiff_t stride, uint32_t index)
{
    if (boxes.length == 0)
        return (__int128)index * stride;
    return tl_axis_offset(boxes, 0, index) +
           ((__int128)((int64_t)((index + boxes.skipped) % boxes.length) - boxes.skipped) * stride);
}

/* The rest need a window that has elements. */
bool tl_boxed_window_is_inside(const tl_window *window);

static inline bool tl_window_is_inside(const tl_window *window)
{
    const tl_view *view = &window->view;
    if (tl_view_is_boxed(view))
        return tl_boxed_window_is_inside(window);
    __int128 down = (__int128)(view->rows - 1) * view->pitch;
    __int128 across = (__int128)(view->cols - 1) * view->step;
    __int128 first = window->offset + (down < 0 ? down : 0) + (across < 0 ? across : 0);
    __int128 last = window->offset + (down > 0 ? down : 0) + (across > 0 ? across : 0);
    return !window->lost && first >= 0 && last + view->size <= view->memory->size;
}

/* Fills `packed`, row by row, with the elements inside and poison for the rest. */
void tl_window_read(const tl_window *window, uint8_t *packed);
/* Writes the elements inside and drops the rest. */
void tl_window_write(const tl_window *window, const uint8_t *packed);

#endif
