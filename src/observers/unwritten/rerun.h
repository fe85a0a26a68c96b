/* Learns what an op does with its data by running it on other bytes. */
#ifndef TL_OBSERVERS_UNWRITTEN_RERUN_H
#define TL_OBSERVERS_UNWRITTEN_RERUN_H

#include "observers/unwritten/flow_rules.h"

/* Moves the inputs' cells as the op moves their bytes. False without memory. */
bool tl_gather_cells(const tl_transfer *transfer, const tl_cell_grid *out);

/* Gives the bytes that the op leaves alone the cells in `before`. False without memory. */
bool tl_keep_untouched_cells(const tl_transfer *transfer, const tl_cell_grid *out,
                             const tl_cell *before);

/* Of a bitwise op: a bit is written if the written input decides it, as in x & 0. */
void tl_clear_decided_bits(const tl_transfer *transfer, const tl_cell_grid *out);

#endif
