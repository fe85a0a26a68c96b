/* gemm, convolution tiles and img2col. A gemm also keeps the rules of the calls that it expands to.
 */
#include "rules/checks.h"

enum { DST, SRC, OFFSET };
enum { PACKED_WEIGHT_RANK = 4 };

static bool is_conv_tile(const tl_judge *judge, int operand)
{
    return (TL_BIT(tl_tile_type_of(judge->instr, operand)->layout) & TL_CONV_LAYOUTS) != 0;
}

static void check_load_dtype(const tl_judge *judge)
{
    if (is_conv_tile(judge, DST))
        tl_check_same_dtype(judge);
}

static void check_weight_offset(const tl_judge *judge)
{
    if (is_conv_tile(judge, SRC) && !tl_given(judge->instr, OFFSET))
        tl_breach(judge, "the move of `%s` has no `offset`", tl_name_of(judge->instr, SRC));
}

static void check_weight_rank(const tl_judge *judge)
{
    unsigned rank = tl_tile_type_of(judge->instr, SRC)->rank;
    if (is_conv_tile(judge, SRC) && rank != PACKED_WEIGHT_RANK)
        tl_breach(judge, "`%s` has %u axes", tl_name_of(judge->instr, SRC), rank);
}

#define GEMM(id, condition, error)                                                                 \
    {id,                                                                                           \
     "gemm gemm_mx",                                                                               \
     condition,                                                                                    \
     error,                                                                                        \
     TL_ALWAYS,                                                                                    \
     TL_FROM_MANUAL,                                                                               \
     "the page of each call",                                                                      \
     .is_fatal = true}
#define FATAL(id, calls, condition, error)                                                         \
    {id, calls, condition, error, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true}

const tl_rule tl_convolution_rules[] = {
    GEMM("gemm-kinds",
         "The operands are tiles, or groups for staging, and the flags and steps are constants.",
         TL_INVALID_TYPE),
    GEMM("gemm-spaces", "Each tile is in the memory space that its parameter's name says.",
         TL_INVALID_TILE),
    GEMM("gemm-layout", "The factors in L1 are NZ or ZN.", TL_INVALID_FORMAT),
    GEMM("gemm-shapes",
         "The factors agree in K, the other tiles hold their share, and a step is the extent of "
         "its staging tile.",
         TL_INVALID_SHAPE),
    GEMM("gemm-extents", "A constant `m`, `n` or `k` lies within the tiles in L1.",
         TL_OUT_OF_RANGE),
    GEMM("gemm-options",
         "A bias needs `init`, a split needs a constant extent, and `splitn` is a multiple of 16 "
         "that excludes `splitk`, `m` and `bias`.",
         TL_INVALID_ARGUMENT),

    FATAL("conv-space", "TileType", "A convolution tile is in L1.", TL_INVALID_TILE),
    FATAL("conv-shape", "TileType",
          "A convolution tile has its layout's axes, of which the last holds 32 bytes.",
          TL_INVALID_SHAPE),
    FATAL("conv-size", "TileType", "A convolution tile fits into L1.", TL_OUT_OF_RANGE),
    FATAL("conv-dtype", "TileType",
          "A convolution tile holds integers or floats of 8 to 32 bits, other than HF8 and E8M0.",
          TL_INVALID_TYPE),
    FATAL("conv-options", "TileType", "A convolution tile has no `fractal`, `pad` or `compact=2`.",
          TL_INVALID_ARGUMENT),
    FATAL("conv-load-tensor", "load",
          "A convolution tile is loaded from an NCHW tensor, or from an NCDHW one if it has a "
          "depth.",
          TL_INVALID_FORMAT),
    FATAL("conv-load-order", "load", "A load into a convolution tile has no `order`.",
          TL_INVALID_ARGUMENT),
    {"conv-load-dtype", "load",
     "A convolution tile has the very dtype of the tensor that fills it.", TL_INVALID_TYPE,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py", check_load_dtype, "dst_tile src_tensor"},
    FATAL("conv-move-route", "move",
          "Of the convolution tiles only weights are moved, and only to Right.", TL_INVALID_FORMAT),
    {"conv-move-offset", "move", "A move of weights says where its window starts.",
     TL_INVALID_ARGUMENT, TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py", check_weight_offset,
     .hint = "pass [0, 0] for the first window"},
    {"conv-move-rank", "move", "Weights are moved from a tile of four axes.", TL_NOT_SUPPORTED,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py", check_weight_rank,
     .hint = "declare it as [C1*H*W, N/16, 16, C0]"},
    FATAL("img2col-shapes", "img2col",
          "The source holds one feature map, and the destination a multiple of 16 rows.",
          TL_INVALID_SHAPE),
    {0},
};
