/* The declared tiles that share bytes in a way that may be a mistake. */
#ifndef TL_IR_OVERLAPS_H
#define TL_IR_OVERLAPS_H

#include "ir/program.h"

/* The tile of a make_tile, or one of a make_tile_group. */
typedef struct tl_declared_tile {
    const tl_instr *maker;
    tl_space space;
    uint32_t first_byte;
    uint32_t end_byte;
    /* The tiles that it may overlap are those in [first_neighbour, end_neighbour). */
    uint32_t first_neighbour;
    uint32_t end_neighbour;
} tl_declared_tile;

/* The tiles of one maker, as positions in `tiles`. */
typedef struct tl_declaration {
    uint32_t count;
    uint32_t *tiles;
} tl_declaration;

typedef struct tl_overlaps {
    tl_declared_tile *tiles; /* By buffer and address. */
    uint32_t count;
    /* For each register, the declaration that its handle comes from. NULL if that is not certain.
     */
    const tl_declaration **declaration_of[TL_CORE_KINDS];
} tl_overlaps;

static inline bool tl_tiles_coincide(const tl_declared_tile *a, const tl_declared_tile *b)
{
    return a->first_byte == b->first_byte && a->end_byte == b->end_byte;
}

/* Whether they share bytes, and each has some of its own as well. */
static inline bool tl_tiles_cross(const tl_declared_tile *a, const tl_declared_tile *b)
{
    const tl_declared_tile *low = a->first_byte < b->first_byte ? a : b, *high = low == a ? b : a;
    return low->first_byte < high->first_byte && high->first_byte < low->end_byte &&
           low->end_byte < high->end_byte;
}

#endif
