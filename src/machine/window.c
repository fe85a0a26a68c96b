#include "machine/window.h"

#include <string.h>

/* NULL unless all of the element is inside. */
static uint8_t *element_at(const tl_window *window, uint32_t row, uint32_t col)
{
    const tl_view *view = &window->view;
    __int128 offset = window->offset + ((__int128)row * view->pitch) + ((__int128)col * view->step);
    if (window->lost || offset < 0 || offset + view->size > view->memory->size)
        return NULL;
    return view->memory->base + (size_t)offset;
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
