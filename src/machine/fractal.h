/* The cube's layouts, which cut a matrix into boxes of 32-byte lines.
 *
 *   NZ  strips of C0 columns, one after another, each row-major. C0 is 32 bytes of elements,
 *       or 16 elements in the accumulator.
 *   ZN  the bytes of the transpose in NZ.
 *   ZZ  MX scales: row-major boxes of 16 rows by 2 columns, in row-major order.
 *   NN  the bytes of the transpose in ZZ. */
#ifndef TL_MACHINE_FRACTAL_H
#define TL_MACHINE_FRACTAL_H

#include "machine/handles.h"

enum { TL_FRACTAL_LINES = 16, TL_SCALE_PAIR = 2 };

static inline bool tl_is_fractal(tl_layout layout) { return layout != TL_ND && layout != TL_DN; }

/* Whether neighbours in memory share a column. */
static inline bool tl_is_turned(tl_layout layout)
{
    return layout == TL_DN || layout == TL_ZN || layout == TL_NN;
}

/* In Left, ZZ is the older devices' name for the operand's layout, and is stored as NZ. */
static inline bool tl_holds_scales(const tl_tile_type *type)
{
    return type->layout == TL_NN || (type->layout == TL_ZZ && type->space != TL_LEFT);
}

static inline uint32_t tl_round_up(uint32_t value, uint32_t unit)
{
    return (value + unit - 1) / unit * unit;
}

typedef struct tl_fractal_shape {
    uint32_t rows;
    uint32_t cols;
} tl_fractal_shape;

/* The box that the device moves at once, in elements. */
tl_fractal_shape tl_fractal_of(const tl_tile_type *type);

/* How many elements a fractal type takes, with its padding. */
uint64_t tl_fractal_elements(const tl_tile_type *type);

/* The extent that sets the distance between a fractal tile's strips: its rows under NZ, its
 * columns under ZN. It is the declared one, or with `compact` follows the valid shape. */
uint32_t tl_strip_lines(const tl_tile *tile);

/* The tile's valid region, with strips `lines` apart. 4-bit elements are viewed as bytes. */
tl_view tl_fractal_view(const tl_tile *tile, uint32_t lines);

/* The valid region of a tile of any layout, element by element. */
static inline tl_view tl_logical_view(const tl_tile *tile)
{
    return tl_is_fractal(tile->type->layout) ? tl_fractal_view(tile, tl_strip_lines(tile))
                                             : tile->view;
}

typedef struct tl_area {
    uint32_t row;
    uint32_t col;
    uint32_t rows;
    uint32_t cols;
} tl_area;

static inline tl_area tl_turned_area(tl_area area)
{
    return (tl_area){area.col, area.row, area.cols, area.rows};
}

/* Any area of a tile of any layout, valid or not. 4-bit elements are viewed as bytes. */
tl_view tl_tile_part(const tl_tile *tile, tl_area area);

#endif
