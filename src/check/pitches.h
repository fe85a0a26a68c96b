/* Finds a tile that is read with its strips another distance apart than they were written. */
#ifndef TL_CHECK_PITCHES_H
#define TL_CHECK_PITCHES_H

#include "ir/program.h"
#include "machine/handles.h"

struct tl_call;

/* One use of a tile. */
typedef struct tl_tile_use {
    const tl_instr *instr;
    int operand;
    const tl_tile_type *type;
    const uint8_t *start; /* Of the tile. */
    const uint8_t *end;   /* Of the bytes that are used. */
    int32_t pitch;
    uint32_t valid[2];
} tl_tile_use;

enum { TL_REMEMBERED_WRITES = 32 };

/* The latest writes to the buffers that products use. None overlaps another. */
typedef struct tl_pitches {
    int count;
    tl_tile_use written[TL_REMEMBERED_WRITES];
} tl_pitches;

/* For a tile whose view is cut into boxes. A call's reads come before its writes. */
void tl_check_pitch(const struct tl_call *call, int operand, bool writes);

#endif
