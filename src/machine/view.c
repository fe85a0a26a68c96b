#include "machine/view.h"

static tl_boxes boxes_of_part(tl_boxes boxes, uint32_t start, uint32_t count)
{
    if (boxes.length == 0)
        return boxes;
    boxes.skipped = (uint16_t)((boxes.skipped + start) % boxes.length);
    return boxes.skipped + count <= boxes.length ? (tl_boxes){0} : boxes;
}

tl_view tl_view_part(const tl_view *view, uint32_t row, uint32_t col, uint32_t rows, uint32_t cols)
{
    tl_view part = *view;
    part.data += tl_element_offset(view, row, col);
    part.rows = rows;
    part.cols = cols;
    part.down = boxes_of_part(view->down, row, rows);
    part.across = boxes_of_part(view->across, col, cols);
    return part;
}

static uint32_t left_in_box(tl_boxes boxes, uint32_t start, uint32_t extent)
{
    uint32_t left = extent - start;
    uint32_t in_box =
        boxes.length > 0 ? boxes.length - ((boxes.skipped + start) % boxes.length) : left;
    return in_box < left ? in_box : left;
}

bool tl_next_piece(const tl_view *view, tl_piece *piece)
{
    piece->col += piece->view.cols;
    if (piece->col == view->cols) {
        piece->col = 0;
        piece->row += piece->view.rows;
    }
    if (piece->row == view->rows || view->cols == 0)
        return false;
    piece->view =
        tl_view_part(view, piece->row, piece->col, left_in_box(view->down, piece->row, view->rows),
                     left_in_box(view->across, piece->col, view->cols));
    return true;
}
