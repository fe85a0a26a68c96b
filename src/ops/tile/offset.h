/* What moves out of the vector buffer and out of L1 share: the offset, and their refusals. */
#ifndef TL_OPS_TILE_OFFSET_H
#define TL_OPS_TILE_OFFSET_H

#include "exec/call.h"
#include "machine/fractal.h"

bool tl_refuse_route(const tl_verifier *v);
bool tl_require_one_dtype(const tl_verifier *v);

/* The offset must lie in a tile of this shape. */
bool tl_verify_offset(const tl_verifier *v, tl_extent shape);

/* Finds as much of `wanted` as the operand `larger` has from the offset on, or from its corner if
 * there is none, and reports the rest. `turned`: all this counts in the tile's transpose. */
bool tl_locate_offset(const tl_call *call, int larger, bool turned, tl_extent wanted,
                      tl_area *area);

#endif
