/* The rounding modes that casts of tiles and of SIMT scalars share. */
#ifndef TL_OPS_TILE_CAST_H
#define TL_OPS_TILE_CAST_H

#include "ir/schema.h"
#include "numeric/convert.h"

enum { CAST_NONE, CAST_RINT, CAST_ROUND, CAST_FLOOR, CAST_CEIL, CAST_TRUNC, CAST_ODD };

extern const tl_enum tl_round_mode;

tl_rounding tl_rounding_of(int64_t mode, tl_dtype from, tl_dtype to);

#endif
