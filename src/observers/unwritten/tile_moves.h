/* Follows a tile op that only moves bytes, by applying the same movement to their shadows. */
#ifndef TL_OBSERVERS_UNWRITTEN_TILE_MOVES_H
#define TL_OBSERVERS_UNWRITTEN_TILE_MOVES_H

#include "observers/unwritten/flow_rules.h"

/* Moves the inputs' cells as the op moves their bytes. False without memory. */
bool tl_gather_cells(const tl_transfer *transfer, const tl_cell_grid *out);

/* Gives the bytes that the op leaves alone the cells in `before`. False without memory. */
bool tl_keep_untouched_cells(const tl_transfer *transfer, const tl_cell_grid *out,
                             const tl_cell *before);

#endif
