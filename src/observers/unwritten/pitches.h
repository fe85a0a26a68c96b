/* Finds a tile that is read with its strips another distance apart than they were written. */
#ifndef TL_OBSERVERS_UNWRITTEN_PITCHES_H
#define TL_OBSERVERS_UNWRITTEN_PITCHES_H

#include "events/call.h"

#define TL_PRODUCT_SPACES                                                                          \
    (TL_BIT(TL_LEFT) | TL_BIT(TL_RIGHT) | TL_BIT(TL_ACC) | TL_BIT(TL_SCALE_LEFT) |                 \
     TL_BIT(TL_SCALE_RIGHT))

/* One use of a tile. */
typedef struct tl_tile_use {
    const tl_instr *instr;
    int operand;
    const tl_tile_type *type;
    const uint8_t *start; /* Of the tile. */
    const uint8_t *end;   /* Of the bytes that are used. */
    int32_t pitch;        /* 0 if it uses one strip. */
    uint32_t valid[2];
    tl_view source; /* Of a move from L1: its source from the offset on. Otherwise zeros. */
} tl_tile_use;

enum { TL_REMEMBERED_WRITES = 32 };

/* The latest writes to the buffers that products use, and to fractal tiles in Vec. None overlaps
 * another. */
typedef struct tl_pitches {
    int count;
    tl_tile_use written[TL_REMEMBERED_WRITES];
    tl_tile_use last_read[TL_DDR]; /* In each buffer. */
} tl_pitches;

/* Scales are cut along both axes, and only the longer stride varies. */
static inline int32_t tl_strip_pitch(const tl_view *view)
{
    return view->down.stride > view->across.stride ? view->down.stride : view->across.stride;
}

/* For a tile in one of TL_PRODUCT_SPACES, or a fractal one in Vec. A call's reads come before its
 * writes. */
void tl_check_pitch(const struct tl_call *call, int operand, bool writes);

#endif
