/* What tiles and tile groups share. */
#ifndef TL_OPS_TILE_TILE_H
#define TL_OPS_TILE_TILE_H

#include "exec/exec.h"

/* Sets the shape from a list operand, all of it valid. */
bool tl_read_tile_shape(const tl_verifier *v, int operand, tl_tile_type *tile);
/* Checks the layout and size of a type whose other fields are set, and fills in pitch and bytes. */
bool tl_lay_out_tile(const tl_verifier *v, tl_tile_type *tile);

/* The type of the tile or group that the instruction makes, still without an address. */
tl_type tl_made_type(const tl_verifier *v, tl_kind kind, const tl_tile_type *tile);

/* Refuses a tile of `bytes` at `address` that is misaligned or past its buffer, and otherwise
 * widens `type` to cover it. */
bool tl_place_tile(const tl_verifier *v, tl_type *type, int64_t address, int64_t bytes);

static inline int64_t tl_clamp(int64_t value, int64_t most)
{
    if (value < 0)
        return 0;
    return value < most ? value : most;
}

static inline void tl_make_tile(tl_tile *tile, const tl_core *core, const tl_tile_type *type,
                                size_t address)
{
    const tl_memory *buffer = &core->buffer[type->space];
    tl_tile_init(tile, type, buffer, buffer->base + address);
}

#endif
