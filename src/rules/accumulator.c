/* Stores, moves and inserts from the accumulator. */
#include <string.h>

#include "machine/fractal.h"
#include "rules/checks.h"

enum { DST, SRC, OFFSET };
enum { MOST_COLUMNS = 4095 };

/* The instruction that PyPTO makes of a move or an insert. */
typedef enum transfer { NOT_FROM_ACC, WHOLE, EXTRACT, INSERT } transfer;

static const tl_tile_type *tile_at(const tl_judge *judge, int operand)
{
    return tl_tile_type_of(judge->instr, operand);
}

static const char *destination(const tl_judge *judge) { return tl_name_of(judge->instr, DST); }

static bool leaves_acc(const tl_judge *judge) { return tile_at(judge, SRC)->space == TL_ACC; }

static bool has(const tl_judge *judge, const char *option)
{
    int i = tl_operand_named(judge, option);
    return i >= 0 && tl_given(judge->instr, i);
}

static bool chooses(const tl_judge *judge, const char *option, const char *members)
{
    int i = tl_operand_named(judge, option);
    return has(judge, option) &&
           tl_lists_name(
               members,
               tl_operand_of(judge->instr, i)->choices->members[judge->instr->arg[i].constant]);
}

static bool fits_in(const tl_tile_type *part, const tl_tile_type *whole)
{
    return part->rows <= whole->rows && part->cols <= whole->cols;
}

static transfer transfer_of(const tl_judge *judge)
{
    const tl_tile_type *dst = tile_at(judge, DST), *src = tile_at(judge, SRC);
    if (!leaves_acc(judge))
        return NOT_FROM_ACC;
    if (strcmp(judge->instr->name, "insert") == 0)
        return INSERT;
    if (!tl_given(judge->instr, OFFSET))
        return WHOLE;
    bool grows = fits_in(src, dst) && !fits_in(dst, src);
    return grows && !has(judge, "acc_to_vec_mode") ? INSERT : EXTRACT;
}

static bool goes_to(const tl_judge *judge, tl_space space)
{
    return leaves_acc(judge) && tile_at(judge, DST)->space == space;
}

static bool splits(const tl_judge *judge) { return chooses(judge, "acc_to_vec_mode", "Dual*"); }

static void check_split_dtype(const tl_judge *judge)
{
    tl_dtype to = tile_at(judge, DST)->dtype, from = tile_at(judge, SRC)->dtype;
    if (splits(judge) && to != from)
        tl_breach(judge, "the split turns %s into the %s of `%s`", tl_dtype_name(from),
                  tl_dtype_name(to), destination(judge));
    else if (splits(judge) && has(judge, "scale"))
        tl_breach(judge, "the split has a `scale`");
}

static void check_split_layout(const tl_judge *judge)
{
    if (splits(judge) && tile_at(judge, DST)->layout == TL_DN)
        tl_breach(judge, "`%s` is DN", destination(judge));
}

static void check_split_relu(const tl_judge *judge)
{
    if (splits(judge) && has(judge, "relu_pre_mode"))
        tl_breach(judge, "the split has a `relu_pre_mode`, on which the device faults");
}

static void check_split_phase(const tl_judge *judge)
{
    uint32_t cols = tile_at(judge, SRC)->cols;
    if (chooses(judge, "acc_to_vec_mode", "DualModeSplitN") && has(judge, "phase") &&
        cols % 32 != 0)
        tl_breach(judge, "`%s` has %u columns, on which the device may hang",
                  tl_name_of(judge->instr, SRC), cols);
}

static void breach_shapes(const tl_judge *judge)
{
    const tl_tile_type *dst = tile_at(judge, DST), *src = tile_at(judge, SRC);
    tl_breach(judge, "`%s` is [%u, %u] and `%s` is [%u, %u]", destination(judge), dst->rows,
              dst->cols, tl_name_of(judge->instr, SRC), src->rows, src->cols);
}

static void check_same_shape(const tl_judge *judge)
{
    const tl_tile_type *dst = tile_at(judge, DST), *src = tile_at(judge, SRC);
    if (transfer_of(judge) == WHOLE && !has(judge, "acc_to_vec_mode") &&
        (dst->rows != src->rows || dst->cols != src->cols) &&
        (dst->rows != src->cols || dst->cols != src->rows))
        breach_shapes(judge);
}

static void check_nested_shapes(const tl_judge *judge)
{
    if (transfer_of(judge) == EXTRACT && !has(judge, "acc_to_vec_mode") &&
        !fits_in(tile_at(judge, DST), tile_at(judge, SRC)))
        breach_shapes(judge);
}

static void check_window_layout(const tl_judge *judge)
{
    tl_layout layout = tile_at(judge, DST)->layout;
    if (transfer_of(judge) == EXTRACT && goes_to(judge, TL_VEC) && layout == TL_DN)
        tl_breach(judge, "`%s` is DN", destination(judge));
}

static void check_l1_layout(const tl_judge *judge)
{
    tl_layout layout = tile_at(judge, DST)->layout;
    if (goes_to(judge, TL_MAT) && transfer_of(judge) != WHOLE && layout != TL_NZ)
        tl_breach(judge, "`%s` is %s", destination(judge), tl_layout_names[layout]);
}

static void check_window_scale(const tl_judge *judge)
{
    if (transfer_of(judge) == EXTRACT && goes_to(judge, TL_VEC) && has(judge, "scale"))
        tl_breach(judge, "the move to `%s` has both `offset` and `scale`", destination(judge));
}

/* `allowed` is the set of spaces for which the row's options are refused. */
static void check_insert_options(const tl_judge *judge)
{
    static const char *const options[] = {"relu_pre_mode", "scale", "phase"};
    if (transfer_of(judge) != INSERT ||
        !(judge->rule->allowed & TL_BIT(tile_at(judge, DST)->space)))
        return;
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        if (has(judge, options[i]))
            tl_breach(judge, "the sums fill a part of `%s`, so the call cannot take `%s`",
                      destination(judge), options[i]);
}

static void check_l1_scale(const tl_judge *judge)
{
    if (goes_to(judge, TL_MAT) && has(judge, "scale") && tile_at(judge, DST)->dtype == TL_FP32)
        tl_breach(judge, "`%s` is DT_FP32", destination(judge));
}

static void check_l1_route(const tl_judge *judge)
{
    if (goes_to(judge, TL_MAT) && transfer_of(judge) != INSERT)
        tl_breach(judge, "`%s` is in Mat", destination(judge));
}

static void check_move_phase(const tl_judge *judge)
{
    if (leaves_acc(judge) && has(judge, "phase"))
        tl_breach(judge, "it cannot take `phase`");
}

static void check_signed_scales(const tl_judge *judge)
{
    const tl_tile_type *scales = tl_tile_named(judge, "scale");
    if (scales != NULL && scales->dtype != TL_INT64)
        tl_breach(judge, "`%s` is %s", tl_name_of(judge->instr, tl_operand_named(judge, "scale")),
                  tl_dtype_name(scales->dtype));
}

static void check_store_width(const tl_judge *judge)
{
    if (leaves_acc(judge) && tile_at(judge, SRC)->cols > MOST_COLUMNS)
        tl_breach(judge, "`%s` has %u columns", tl_name_of(judge->instr, SRC),
                  tile_at(judge, SRC)->cols);
}

static void check_store_strips(const tl_judge *judge)
{
    const tl_type *tensor = tl_type_of(judge->instr, DST);
    uint32_t cols = tile_at(judge, SRC)->cols;
    if (leaves_acc(judge) && tensor->layout == TL_NZ &&
        tl_dtype_bytes(tensor->dtype, cols) % TL_BLOCK_BYTES != 0)
        tl_breach(judge, "`%s` has %u columns, which do not fill the strips of the %s tensor `%s`",
                  tl_name_of(judge->instr, SRC), cols, tl_dtype_name(tensor->dtype),
                  destination(judge));
}

static void check_atomic_sign(const tl_judge *judge)
{
    if (leaves_acc(judge) && judge->instr->is_atomic &&
        tl_type_of(judge->instr, DST)->dtype == TL_UINT8)
        tl_breach(judge, "`%s` is DT_UINT8", destination(judge));
}

static void check_feature_map_options(const tl_judge *judge)
{
    static const char *const options[] = {"relu_pre_mode", "scale", "phase", "order",
                                          "l2_cache_mode"};
    tl_layout layout = tl_type_of(judge->instr, DST)->layout;
    const char *given = judge->instr->is_atomic ? "atomic" : NULL;
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        given = has(judge, options[i]) ? options[i] : given;
    if (leaves_acc(judge) && (layout == TL_NCHW || layout == TL_NCDHW) && given != NULL)
        tl_breach(judge, "`%s` is %s, so the store cannot take `%s`", destination(judge),
                  tl_layout_names[layout], given);
}

#define STORES "store store_tile"
#define ALL "store store_tile move insert"
#define ON_EACH_HALF "move each half with SingleModeVec0 or SingleModeVec1, or "

const tl_rule tl_accumulator_rules[] = {
    {"acc-dtypes", ALL,
     "Sums are FP32 or INT32, and leave as a dtype that the cube's page lists for them, with or "
     "without a scale.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_ISA, "TStore.hpp, common.hpp", .is_fatal = true},
    {"acc-scale-dtypes", ALL, "No scale gives UINT8 or BF16.", TL_INVALID_TYPE, TL_UNTIL_2026_08,
     TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"scale-scalar-dtype", ALL, "A run-time scale is FP32, INT32 or INT64.", TL_INVALID_TYPE,
     TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"scale-tile-space", ALL, "A tile of scales is in Scaling.", TL_INVALID_TILE, TL_ALWAYS,
     TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"scale-tile-dtype", ALL, "A tile of scales holds 64-bit integers.", TL_INVALID_TYPE, TL_ALWAYS,
     TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"scale-tile-signed", ALL, "A tile of scales is INT64, and not UINT64.", TL_INVALID_TYPE,
     TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", check_signed_scales},
    {"scale-tile-shape", ALL, "A tile of scales is one row of up to 512, in multiples of 16.",
     TL_INVALID_SHAPE, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"scale-tile-atomic", STORES, "An atomic store takes no tile of scales.", TL_INVALID_ARGUMENT,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"scale-tile-options", STORES, "A store with a tile of scales has no ReLU and no phase.",
     TL_INVALID_ARGUMENT, TL_UNTIL_2026_08, TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},

    {"acc-store-layout", STORES, "Sums are stored to an ND, NZ, NCHW or NCDHW tensor.",
     TL_INVALID_FORMAT, TL_ALWAYS, TL_FROM_ISA, "TStore.hpp", .is_fatal = true},
    {"acc-store-order", STORES, "The `order` of a store from Acc ascends.", TL_INVALID_ARGUMENT,
     TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"acc-store-width", STORES, "A tile that is stored from Acc has at most 4095 columns.",
     TL_INVALID_SHAPE, TL_ALWAYS, TL_FROM_ISA, "TStore.hpp", check_store_width},
    {"acc-store-strips", STORES,
     "The columns of a tile that is stored from Acc to an NZ tensor fill whole strips of 32 bytes.",
     TL_INVALID_SHAPE, TL_ALWAYS, TL_FROM_MANUAL, "store.md", check_store_strips},
    {"acc-atomic-bytes", STORES, "An atomic store from Acc adds no 8-bit floats.", TL_INVALID_TYPE,
     TL_ALWAYS, TL_FROM_ISA, "TStore.hpp", .is_fatal = true},
    {"acc-atomic-signed", STORES, "An atomic store from Acc adds no unsigned integers.",
     TL_INVALID_TYPE, TL_SINCE_2026_12, TL_FROM_ISA, "TStore.hpp", check_atomic_sign},
    {"acc-store-feature-map", "store", "A store to an NCHW or NCDHW tensor takes no option.",
     TL_NOT_SUPPORTED, TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py",
     check_feature_map_options},

    {"acc-move-layout", "move insert", "Sums go to an ND, DN or NZ tile.", TL_INVALID_FORMAT,
     TL_ALWAYS, TL_FROM_ISA, "common.hpp", .is_fatal = true},
    {"acc-move-same-shape", "move",
     "Without an offset or a mode, sums go to a tile of their shape, or of its transpose.",
     TL_INVALID_SHAPE, TL_UNTIL_2026_08, TL_FROM_FRONT_END, "block_ops.py", check_same_shape},
    {"acc-move-phase", "move", "Only a store reads the accumulator with a phase.",
     TL_INVALID_ARGUMENT, TL_UNTIL_2026_08, TL_FROM_FRONT_END, "block_ops.py", check_move_phase},
    {"acc-mode-to-vec", "move", "Only a move to Vec has an `acc_to_vec_mode`.", TL_INVALID_ARGUMENT,
     TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"acc-offset-shapes", "move",
     "With an offset and no mode, one of the two tiles fits into the other.", TL_INVALID_SHAPE,
     TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", check_nested_shapes},
    {"acc-offset-phase", "move insert", "From Acc to Vec, an offset excludes a phase.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"acc-offset-scale", "move", "From Acc to Vec, an offset excludes a scale.", TL_NOT_SUPPORTED,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py", check_window_scale,
     .hint = "move all the sums with `scale`, and slice the result"},
    {"acc-window-layout", "move", "A window of the accumulator goes to an ND or NZ tile in Vec.",
     TL_INVALID_FORMAT, TL_ALWAYS, TL_FROM_ISA, "TExtract.hpp", check_window_layout},
    {"acc-insert-options", "move insert",
     "Sums that fill a part of a tile in Vec have no ReLU and no scale.", TL_NOT_SUPPORTED,
     TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", check_insert_options, .allowed = TL_BIT(TL_VEC),
     .hint = "move them to a tile of their own shape, and insert that"},
    {"acc-l1-insert-options", "move insert",
     "Sums that fill a part of a tile in L1 have no ReLU, no scale and no phase.",
     TL_INVALID_ARGUMENT, TL_UNTIL_2026_08, TL_FROM_FRONT_END, "block_ops.py", check_insert_options,
     .allowed = TL_BIT(TL_MAT)},
    {"acc-l1-move", "move", "Sums reach L1 only by an insert.", TL_NOT_SUPPORTED, TL_UNTIL_2026_08,
     TL_FROM_FRONT_END, "block_ops.py", check_l1_route, .hint = "call pl.insert"},
    {"acc-l1-offset-layout", "move insert", "With an offset, sums reach L1 only in an NZ tile.",
     TL_INVALID_FORMAT, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", check_l1_layout},
    {"acc-l1-scale", "move insert", "Scaled sums do not reach L1 as FP32.", TL_INVALID_TYPE,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py", check_l1_scale,
     .hint = "leave out `scale`, or convert to a narrower dtype"},

    {"split-scale", "move", "A split between the vector cores takes no scale.", TL_INVALID_ARGUMENT,
     TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"split-conversion", "move", "A split between the vector cores leaves the sums as they are.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_ISA, "common.hpp", check_split_dtype,
     .hint = ON_EACH_HALF "convert with pl.cast on the vector cores"},
    {"split-layout", "move", "A split between the vector cores fills an ND or NZ tile.",
     TL_INVALID_FORMAT, TL_ALWAYS, TL_FROM_ISA, "common.hpp", check_split_layout},
    {"split-relu", "move", "A split between the vector cores applies no ReLU.", TL_NOT_SUPPORTED,
     TL_ALWAYS, TL_FROM_REPORT, "a fault on the device", check_split_relu,
     .hint = ON_EACH_HALF "call pl.relu on the vector cores"},
    {"split-phase", "move", "With a `phase`, a split by columns takes a multiple of 32 of them.",
     TL_INVALID_SHAPE, TL_SINCE_2026_12, TL_FROM_MANUAL, "move.md", check_split_phase,
     .hint = "pad the product's columns, or leave out `phase`"},
    {0},
};
