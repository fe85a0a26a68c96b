/* Loops over runs of shadow cells, four at a time. */
#ifndef TL_OBSERVERS_UNWRITTEN_CELLS_H
#define TL_OBSERVERS_UNWRITTEN_CELLS_H

#include <string.h>

#include "observers/unwritten/shadow.h"

typedef uint32_t tl_four_cells __attribute__((vector_size(16), aligned(1), may_alias));

static inline uint32_t tl_cell_bits(tl_cell cell)
{
    uint32_t bits;
    memcpy(&bits, &cell, sizeof bits);
    return bits;
}

static inline uint32_t tl_or_of_four(tl_four_cells four)
{
    typedef uint64_t halves __attribute__((vector_size(16)));
    uint64_t half = ((halves)four)[0] | ((halves)four)[1];
    return (uint32_t)(half | (half >> 32));
}

/* How many cells at the start have the bits `wanted` where `field` is set. */
static inline size_t tl_cells_alike(const tl_cell *cells, size_t count, tl_cell field,
                                    tl_cell wanted)
{
    uint32_t looked_at = tl_cell_bits(field), bits = tl_cell_bits(wanted);
    size_t i = 0;
    for (; i + 16 <= count; i += 16) {
        const tl_four_cells *at = (const tl_four_cells *)(cells + i);
        tl_four_cells odd = (at[0] ^ bits) | (at[1] ^ bits) | (at[2] ^ bits) | (at[3] ^ bits);
        if (tl_or_of_four(odd) & looked_at)
            break;
    }
    while (i < count && ((tl_cell_bits(cells[i]) ^ bits) & looked_at) == 0)
        i++;
    return i;
}

static inline size_t tl_written_at_start(const tl_cell *cells, size_t count)
{
    return tl_cells_alike(cells, count, (tl_cell){.unwritten = UINT8_MAX}, (tl_cell){0});
}

/* How many cells at the start equal the first. */
static inline size_t tl_equal_at_start(const tl_cell *cells, size_t count)
{
    return tl_cells_alike(cells, count, (tl_cell){UINT8_MAX, UINT8_MAX, UINT8_MAX, UINT8_MAX},
                          cells[0]);
}

/* The OR of a granule's cells. */
static inline tl_cell tl_union_of_granule(const tl_cell *cells)
{
    const tl_four_cells *at = (const tl_four_cells *)cells;
    uint32_t bits = tl_or_of_four(at[0] | at[1] | at[2] | at[3]);
    tl_cell all;
    memcpy(&all, &bits, sizeof all);
    return all;
}

static inline void tl_fill_cells(tl_cell *cells, size_t count, tl_cell cell)
{
    for (size_t i = 0; i < count / 4; i++)
        ((tl_four_cells *)cells)[i] = (tl_four_cells){0} + tl_cell_bits(cell);
    for (size_t i = 0; i < count % 4; i++)
        cells[count - 1 - i] = cell;
}

/* Makes the cells unwritten. One that is already keeps its source. */
static inline void tl_taint_cells(tl_cell *cells, size_t count, tl_source_id source)
{
    const tl_cell tainted = {.unwritten = UINT8_MAX, .read_at = source};
    uint32_t unwritten = tl_cell_bits((tl_cell){.unwritten = UINT8_MAX});
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        tl_four_cells *at = (tl_four_cells *)(cells + i);
        tl_four_cells written = (tl_four_cells)((*at & unwritten) == 0);
        *at = (*at & ~written) | (tl_cell_bits(tainted) & written);
    }
    for (; i < count; i++)
        if (cells[i].unwritten == 0)
            cells[i] = tainted;
}

#endif
