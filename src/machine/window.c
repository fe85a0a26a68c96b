#include "machine/window.h"

#include <string.h>

/* NULL unless all of the element is inside. */
static uint8_t *element_at(const tl_window *window, uint32_t row, uint32_t col)
{
    const tl_view *view = &window->view;
    __int128 offset = window->offset + tl_wide_offset(view->down, view->pitch, row) +
                      tl_wide_offset(view->across, view->step, col);
    if (window->lost || offset < 0 || offset + view->size > view->memory->size)
        return NULL;
    return view->memory->base + (size_t)offset;
}

/* Widens [*first, *last] by what an axis reaches. The extremes lie at the ends of the first two and
 * the last two boxes. */
static void reach(tl_boxes boxes, ptrdiff_t stride, uint32_t extent, __int128 *first,
                  __int128 *last)
{
    int64_t length = boxes.length > 0 ? boxes.length : extent;
    int64_t second = length - boxes.skipped;
    int64_t final = extent - 1 - ((extent - 1 + boxes.skipped) % length);
    int64_t ends[] = {second - 1, second, second + length - 1, final - length,
                      final - 1,  final,  extent - 1};
    __int128 least = 0, most = 0;
    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++) {
        if (ends[i] < 0 || ends[i] >= extent)
            continue;
        __int128 offset = tl_wide_offset(boxes, stride, (uint32_t)ends[i]);
        least = offset < least ? offset : least;
        most = offset > most ? offset : most;
    }
    *first += least;
    *last += most;
}

bool tl_boxed_window_is_inside(const tl_window *window)
{
    const tl_view *view = &window->view;
    __int128 first = window->offset, last = first;
    reach(view->down, view->pitch, view->rows, &first, &last);
    reach(view->across, view->step, view->cols, &first, &last);
    return !window->lost && first >= 0 && last + view->size <= view->memory->size;
}

void tl_window_read(const tl_window *window, uint8_t *packed)
{
    size_t size = window->view.size;
    for (uint32_t row = 0; row < window->view.rows; row++) {
        for (uint32_t col = 0; col < window->view.cols; col++, packed += size) {
            const uint8_t *element = element_at(window, row, col);
            if (element != NULL)
                memcpy(packed, element, size);
            else
                memset(packed, TL_POISON, size);
        }
    }
}

void tl_window_write(const tl_window *window, const uint8_t *packed)
{
    size_t size = window->view.size;
    for (uint32_t row = 0; row < window->view.rows; row++) {
        for (uint32_t col = 0; col < window->view.cols; col++, packed += size) {
            uint8_t *element = element_at(window, row, col);
            if (element != NULL)
                memcpy(element, packed, size);
        }
    }
}
