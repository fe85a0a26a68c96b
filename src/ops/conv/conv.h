/* Convolution tiles, which have several axes and lie in L1 as dense 32-byte lines of channels.
 * Their type's rows and columns count those lines and the elements of one. */
#ifndef TL_OPS_CONV_CONV_H
#define TL_OPS_CONV_CONV_H

#include "exec/call.h"

#define TL_FEATURE_MAPS (TL_BIT(TL_NC1HWC0) | TL_BIT(TL_NDC1HWC0))
#define TL_WEIGHTS (TL_BIT(TL_FRACTAL_Z) | TL_BIT(TL_FRACTAL_Z_3D))

static inline bool tl_is_conv_tile(const tl_tile_type *type)
{
    return (TL_BIT(type->layout) & TL_CONV_LAYOUTS) != 0;
}

/* The operands of a tile type that concern a convolution tile. */
typedef struct tl_conv_declaration {
    int shape;
    int valid_shape;
    int fractal;
} tl_conv_declaration;

/* Completes a type whose dtype, space, layout, pad and compact are set. */
bool tl_lay_out_conv_tile(const tl_verifier *v, tl_tile_type *tile, tl_conv_declaration operands);

static inline uint32_t tl_valid_axis(const tl_tile *tile, uint32_t axis)
{
    return tile->valid_axes[axis] != 0 ? tile->valid_axes[axis] : tile->type->valid_axes[axis];
}

/* The valid extents, whichever way the layout spells them. An axis that it lacks is 1. */
typedef struct tl_conv_shape {
    uint32_t n;
    uint32_t d;
    uint32_t c1; /* Of weights with four axes, the whole first axis. */
    uint32_t h;
    uint32_t w;
    uint32_t c0;
} tl_conv_shape;

tl_conv_shape tl_conv_shape_of(const tl_tile *tile);

/* What these calls become for a convolution tile. */
extern const tl_op tl_conv_set_validshape, tl_conv_valid_extent, tl_conv_load, tl_conv_move;

#endif
