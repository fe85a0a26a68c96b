/* Copies between views of any strides. */
#ifndef TL_OPS_TILE_COPY_H
#define TL_OPS_TILE_COPY_H

#include "machine/view.h"

/* The views have elements, and one shape and element size. They are the same or do not overlap. */
void tl_copy_view(tl_isa isa, const tl_view *to, const tl_view *from);
/* Likewise, but adds. The dtype is one of TL_NUMBERS. */
void tl_add_view(tl_isa isa, const tl_view *to, const tl_view *from);

#endif
