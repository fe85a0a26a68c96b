/* The operands of load, store, move and insert. The memory spaces of a call's tiles decide which
 * family runs it, and all those families share these lists. */
#ifndef TL_OPS_TILE_MOVEMENT_H
#define TL_OPS_TILE_MOVEMENT_H

#include "ir/schema.h"

enum { TL_MOVE_DST, TL_MOVE_SRC, TL_MOVE_OFFSET };            /* Of all four. */
enum { TL_MOVE_RELU = 3, TL_MOVE_SCALE, TL_MOVE_PHASE };      /* Of all but load. */
enum { TL_LOAD_ORDER = 3 };                                   /* Of load. */
enum { TL_STORE_ORDER = TL_MOVE_PHASE + 1, TL_STORE_ATOMIC }; /* Of store. */
enum { TL_MOVE_MODE = TL_MOVE_PHASE + 1 };                    /* Of move. */

/* The `kernel` of a load or store: what its offsets count. */
enum { TL_IN_ELEMENTS, TL_IN_TILES };

enum { TL_TO_VEC0, TL_TO_VEC1, TL_SPLIT_M, TL_SPLIT_N }; /* AccToVecMode */

extern const tl_enum tl_atomic_enum, tl_load_hint_enum, tl_store_hint_enum, tl_acc_to_vec_enum,
    tl_relu_enum, tl_store_phase_enum;

/* clang-format off */
#define TL_FIXPIPE_OPERANDS                                                                        \
    {"relu_pre_mode", TL_CHOICE | TL_KEYWORD, "None", &tl_relu_enum},                              \
    {"scale", TL_SCALAR | TL_IN | TL_KEYWORD, "None", .spaces = TL_ANY_SPACE,                      \
     .layouts = TL_ANY_LAYOUT,                                                                     \
     .hint = "a scale must be one number, or a tile in Scaling with one for each column; a "       \
             "scale Tensor is not supported for per-channel quantization"},                        \
    {"phase", TL_CHOICE | TL_KEYWORD, "None", &tl_store_phase_enum}

#define TL_LOAD_OPERANDS(offsets)                                                                  \
    {"dst_tile", TL_OUT, .spaces = TL_BIT(TL_VEC) | TL_BIT(TL_MAT),                                \
     .layouts = TL_ANY_LAYOUT | TL_CONV_LAYOUTS},                                                  \
    {"src_tensor", TL_TENSOR | TL_READ},                                                           \
    {offsets, TL_INDEX | TL_LIST},                                                                 \
    {"order", TL_FIXED | TL_LIST | TL_KEYWORD, "None"},                                            \
    {"l2_cache_mode", TL_CHOICE | TL_KEYWORD, "None", &tl_load_hint_enum}

#define TL_STORE_OPERANDS(offsets)                                                                 \
    {"dst_tensor", TL_TENSOR | TL_WRITE},                                                          \
    {"src_tile", TL_IN, .spaces = TL_BIT(TL_VEC) | TL_BIT(TL_ACC), .layouts = TL_ANY_LAYOUT},      \
    {offsets, TL_INDEX | TL_LIST},                                                                 \
    TL_FIXPIPE_OPERANDS,                                                                           \
    {"order", TL_FIXED | TL_LIST | TL_KEYWORD, "None"},                                            \
    {"atomic", TL_CHOICE | TL_KEYWORD, "AtomicType.AtomicNone", &tl_atomic_enum},                  \
    {"l2_cache_mode", TL_CHOICE | TL_KEYWORD, "None", &tl_store_hint_enum}

#define TL_TILE_TO_TILE_OPERANDS(default_offset, source_layouts)                                   \
    {"dst_tile", TL_OUT, .spaces = TL_ANY_SPACE, .layouts = TL_ANY_LAYOUT},                        \
    {"src_tile", TL_IN, .spaces = TL_ANY_SPACE, .layouts = (source_layouts)},                      \
    {"offset", TL_INDEX | TL_LIST, default_offset},                                                \
    TL_FIXPIPE_OPERANDS

#define TL_INSERT_OPERANDS TL_TILE_TO_TILE_OPERANDS(NULL, TL_ANY_LAYOUT)

#define TL_MOVE_OPERANDS                                                                           \
    TL_TILE_TO_TILE_OPERANDS("None", TL_ANY_LAYOUT | TL_CONV_LAYOUTS),                             \
    {"acc_to_vec_mode", TL_CHOICE | TL_KEYWORD, "None", &tl_acc_to_vec_enum}
/* clang-format on */

/* Refuses the options that only a source in Acc takes, for a source that is elsewhere. */
bool tl_refuse_fixpipe_options(const struct tl_verifier *v);

#endif
