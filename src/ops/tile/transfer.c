/* Loads and stores between global memory and tiles. */
#include "ops/cube/fixpipe.h"
#include "ops/tile/addressing.h"
#include "ops/tile/copy.h"

enum { DST, SRC, OFFSETS };

static bool check_dtypes(const tl_verifier *v)
{
    const tl_instr *instr = v->instr;
    tl_dtype to = tl_type_of(instr, DST)->dtype, from = tl_type_of(instr, SRC)->dtype;
    if (instr->is_atomic && (to != from || !tl_dtype_in(to, TL_NUMBERS)))
        return tl_refuse(v, TL_INVALID_TYPE, "an atomic add needs one dtype of %s on both sides",
                         tl_dtypes_phrase(TL_NUMBERS).text);
    if (tl_dtype_bits(to) == tl_dtype_bits(from))
        return true;
    return tl_refuse(v, TL_INVALID_TYPE,
                     "`%s` is %s and `%s` is %s, but their dtypes must have one width" TL_HINT
                     "a transfer copies bits and converts nothing",
                     tl_name_of(instr, DST), tl_dtype_name(to), tl_name_of(instr, SRC),
                     tl_dtype_name(from));
}

static bool verify_transfer(tl_verifier *v)
{
    tl_instr *instr = v->instr;
    bool stores = instr->pipe == TL_PIPE_MTE3;
    if (stores && tl_leaves_acc(instr))
        return tl_become(v, &tl_acc_store_ops[instr->op->kernel]);
    if (stores && !tl_refuse_fixpipe_options(v))
        return false;
    int order = stores ? TL_STORE_ORDER : TL_LOAD_ORDER;
    instr->is_atomic = stores && instr->arg[TL_STORE_ATOMIC].constant != 0;
    v->program->serial |= instr->is_atomic; /* Sums of floats depend on their order. */
    tl_addressing *addressing = tl_plan(v, sizeof *addressing);
    *addressing = (tl_addressing){.tile = stores ? SRC : DST,
                                  .tensor = stores ? DST : SRC,
                                  .offsets = OFFSETS,
                                  .in_tiles = instr->op->kernel == TL_IN_TILES};
    const tl_tile_type *tile = tl_tile_type_of(instr, addressing->tile);
    if (tile->space != TL_VEC || !(TL_BIT(tile->layout) & TL_STRIDED) ||
        tl_type_of(instr, addressing->tensor)->layout != TL_ND)
        return tl_refuse(
            v, TL_NOT_SUPPORTED,
            "`%s` is %s with layout %s in memory space %s; transfers are not supported "
            "yet for the cube's buffers and fractal layouts",
            tl_name_of(instr, addressing->tile), tl_dtype_name(tile->dtype),
            tl_layout_names[tile->layout], tl_space_names[tile->space]);
    if (!check_dtypes(v) || !tl_verify_addressing(v, addressing, order))
        return false;
    return !stores || !tl_given(instr, order) || addressing->axis[0] < addressing->axis[1] ||
           tl_refuse(v, TL_INVALID_ARGUMENT, "order must be ascending: a store cannot transpose");
}

static bool locate_transfer(tl_call *call) { return tl_locate_transfer(call, call->instr->plan); }

static void run_transfer(tl_call *call)
{
    if (call->instr->is_atomic)
        tl_add_view(call->isa, &call->arg[DST], &call->arg[SRC]);
    else
        tl_copy_view(call->isa, &call->arg[DST], &call->arg[SRC]);
}

#define LOAD(offsets)                                                                              \
    {.pipe = TL_PIPE_MTE2,                                                                         \
     .flow = TL_FLOW_COPY,                                                                         \
     .operands = {TL_LOAD_OPERANDS(offsets)},                                                      \
     .verify = verify_transfer,                                                                    \
     .locate = locate_transfer,                                                                    \
     .run = run_transfer}

#define STORE(offsets)                                                                             \
    {.pipe = TL_PIPE_MTE3,                                                                         \
     .flow = TL_FLOW_COPY,                                                                         \
     .operands = {TL_STORE_OPERANDS(offsets)},                                                     \
     .verify = verify_transfer,                                                                    \
     .locate = locate_transfer,                                                                    \
     .run = run_transfer}

static const tl_family load = LOAD("offsets"), load_tile = LOAD("tile_offsets");
static const tl_family store = STORE("offsets"), store_tile = STORE("tile_offsets");

const tl_op tl_transfer_ops[] = {
    {"load", &load, TL_IN_ELEMENTS,
     .doc = "Fill the tile's valid region from the tensor. `order` names the tensor's axes "
            "along the tile's rows and columns: by default the last two."},
    {"load_tile", &load_tile, TL_IN_TILES,
     .doc = "As load, with the offsets on the tile's two axes counted in tiles."},
    {"store", &store, TL_IN_ELEMENTS,
     .doc = "Write the tile's valid region to the tensor. `order` is as for load, but ascending."},
    {"store_tile", &store_tile, TL_IN_TILES,
     .doc = "As store, with the offsets on the tile's two axes counted in tiles."},
    {0},
};
