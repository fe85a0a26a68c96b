/* Tells the faults that a kernel has only because `compact` defaults to 1, and not to 0 as under
 * TILELAB_API=2026-08. Each test asks whether the read would then have met only written bytes. */
#ifndef TL_OBSERVERS_UNWRITTEN_DEFAULT_COMPACT_H
#define TL_OBSERVERS_UNWRITTEN_DEFAULT_COMPACT_H

#include "observers/unwritten/pitches.h"
#include "observers/unwritten/sources.h"

/* Ends the hint of such a finding. */
#define TL_DEFAULT_COMPACT_HINT "; or run with TILELAB_API=2026-08, where compact defaults to 0"

/* Whether `compact` decides the pitch at which `instr`, which is no product, reads such a tile. */
bool tl_read_follows_compact(const tl_instr *instr, const tl_tile_type *type);

/* For a read of `tile` by any op but a product. */
bool tl_misreads_by_default(const tl_core *core, const tl_instr *instr, const tl_tile *tile);

/* For a product's read of a factor that `fill` wrote. */
bool tl_misfills_by_default(const tl_core *core, const tl_tile_use *fill, const tl_tile_use *read);

/* For the read that is first to meet some unwritten bytes, while it is being followed. */
bool tl_is_unwritten_by_default(const tl_source *source);

#endif
