/* SIMT launches, and the calls of their threads. */
#include <inttypes.h>

#include "ir/types.h"
#include "rules/checks.h"

/* The rest of the vector buffer is the threads' data cache. */
enum { MOST_TILE_BYTES = 216 << 10, WARP_LANES = 32 };

static void check_launch_tiles(const tl_judge *judge)
{
    const tl_value *tiles = &judge->instr->arg[tl_operand_named(judge, "tiles")];
    for (uint32_t i = 0; i < tiles->count; i++) {
        const tl_register *reg = tiles->items[i].reg;
        const tl_tile_type *tile = reg->type.tile;
        if (tile->space != TL_VEC)
            tl_breach(judge, "`%s` is in %s", reg->name, tl_space_names[tile->space]);
        else if (tile->layout != TL_ND && tile->cols != 1)
            tl_breach(judge, "`%s` has the layout %s", reg->name, tl_layout_names[tile->layout]);
        else if (tl_dtype_in(tile->dtype, TL_NIBBLES))
            tl_breach(judge, "`%s` is %s", reg->name, tl_dtype_name(tile->dtype));
    }
}

static bool uses_cache_bytes(const tl_register *reg)
{
    return (reg->type.kind == TL_TILE || reg->type.kind == TL_GROUP) && reg->uses != NULL &&
           reg->type.tile->space == TL_VEC && reg->type.end_byte > MOST_TILE_BYTES;
}

/* The launcher caps what it reserves, so a tile that is only declared does no harm. */
static void check_room_for_cache(const tl_judge *judge)
{
    const tl_body *body = judge->body;
    if (body->used_bytes[TL_VEC] <= MOST_TILE_BYTES)
        return;
    for (const tl_instr *instr = body->code; instr < body->code + body->length; instr++) {
        if (instr->result_count > 0 && uses_cache_bytes(instr->result[0])) {
            tl_breach(judge, "the kernel's Vec tiles reach to byte %u, past %d",
                      instr->result[0]->type.end_byte, MOST_TILE_BYTES);
            return;
        }
    }
}

/* A constant takes the dtype that its place calls for, so only a run-time value can be wrong. */
static void require_dtype(const tl_judge *judge, const char *name, tl_dtype_set allowed)
{
    int operand = tl_operand_named(judge, name);
    const tl_register *reg = operand >= 0 ? judge->instr->arg[operand].reg : NULL;
    if (reg != NULL && !reg->constant && !tl_dtype_in(tl_declared_dtype(reg), allowed))
        tl_breach(judge, "`%s` is %s, but must be %s", name, tl_dtype_name(tl_declared_dtype(reg)),
                  tl_dtypes_phrase(allowed).text);
}

static void check_atomic_operands(const tl_judge *judge)
{
    require_dtype(judge, "compare", TL_BIT(judge->instr->dtype));
    require_dtype(judge, "value", TL_BIT(judge->instr->dtype));
    require_dtype(judge, "limit", TL_BIT(judge->instr->dtype));
}

static void check_predicate(const tl_judge *judge)
{
    require_dtype(judge, "predicate", TL_DT(BOOL) | TL_DT(INT32));
}

static void check_shuffle_dtypes(const tl_judge *judge)
{
    require_dtype(judge, "src_lane", TL_DT(INT32));
    require_dtype(judge, "lane_mask", TL_DT(INT32));
    require_dtype(judge, "delta", TL_DT(UINT32));
    require_dtype(judge, "width", TL_DT(INT32));
}

static void check_shuffle_width(const tl_judge *judge)
{
    const tl_value *width = &judge->instr->arg[tl_operand_named(judge, "width")];
    int operand = tl_operand_named(judge, "lane_mask");
    const tl_value *mask = operand >= 0 ? &judge->instr->arg[operand] : NULL;
    if (!width->reg->constant)
        return;
    int64_t lanes = width->constant;
    if (lanes < 1 || lanes > WARP_LANES || (lanes & (lanes - 1)) != 0)
        tl_breach(judge, "`width` is %" PRId64, lanes);
    else if (mask != NULL && mask->reg->constant && mask->constant >= lanes)
        tl_breach(judge, "`lane_mask` is %" PRId64 ", but `width` is %" PRId64, mask->constant,
                  lanes);
}

/* Of the calls that compute a scalar from scalars, only those of math have TL_TYPED operands. */
static void check_literals(const tl_judge *judge)
{
    const tl_instr *instr = judge->instr;
    for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++) {
        const tl_register *reg = instr->arg[i].reg;
        if ((tl_operand_of(instr, i)->is & TL_TYPED) && tl_kind_of(&instr->arg[i]) == TL_SCALAR &&
            reg->constant && reg->type.dtype != instr->dtype)
            tl_breach(judge, "the literal %s is %s, but the call works on %s", reg->name,
                      tl_dtype_name(reg->type.dtype), tl_dtype_name(instr->dtype));
    }
}

#define CAST_HINT "convert it with pl.simt.cast"

const tl_rule tl_simt_rules[] = {
    {"simt-only", "simt.*", "Only SIMT code calls `pl.simt`.", TL_INVALID_OPERATION, TL_ALWAYS,
     TL_FROM_UNIT_TEST, "test_simt.py", .is_fatal = true},
    {"simt-tile-call", "", "SIMT code has no calls on whole tiles, and none of `pl.system`.",
     TL_INVALID_OPERATION, TL_ALWAYS, TL_FROM_UNIT_TEST, "test_simt.py", .is_fatal = true},
    {"simt-other-call", "",
     "SIMT code calls nothing of `pl` outside `pl.simt`, but for `pl.range`.", TL_NOT_SUPPORTED,
     TL_ALWAYS, TL_FROM_UNIT_TEST, "test_simt.py",
     .hint = "use a subscript, Python's min or max, or a call of pl.simt, such as cast or "
             "block_idx; or do it before the launch"},
    {"simt-launch-place", "simt.launch",
     "Threads are launched by a kernel's own code, not by a vector or SIMT function.",
     TL_INVALID_OPERATION, TL_ALWAYS, TL_FROM_UNIT_TEST, "test_simt.py", .is_fatal = true},
    {"simt-launch-axes", "simt.launch", "A launch has one to three axes.", TL_INVALID_SHAPE,
     TL_ALWAYS, TL_FROM_UNIT_TEST, "test_simt.py", .is_fatal = true},
    {"simt-launch-size", "simt.launch",
     "A launch has from 1 to `max_threads` threads, and a grid at most 65535 blocks.",
     TL_OUT_OF_RANGE, TL_ALWAYS, TL_FROM_UNIT_TEST, "test_simt.py", .is_fatal = true},
    {"simt-launch-tile", "simt.launch",
     "A tile that is passed to threads is in Vec, is row-major, and has elements of whole bytes, "
     "even if they do not use it.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_UNIT_TEST, "test_simt.py", check_launch_tiles},
    {"simt-cache-room", "simt.launch",
     "In a kernel with SIMT code, the Vec tiles that are used end within 216 KB, since the rest is "
     "the threads' cache.",
     TL_OUT_OF_RANGE, TL_SINCE_2026_12, TL_FROM_MANUAL, "the guide to SIMT", check_room_for_cache},
    {"simt-element-index", "",
     "A thread names an element of a tile or tensor by one index for each axis.", TL_INVALID_TYPE,
     TL_ALWAYS, TL_FROM_UNIT_TEST, "test_simt.py", .is_fatal = true},
    {"simt-element-layout", "", "What a thread indexes is row-major.", TL_INVALID_FORMAT, TL_ALWAYS,
     TL_FROM_UNIT_TEST, "test_simt.py", .is_fatal = true},
    {"simt-static-shape", "", "A tensor that a thread indexes has no dynamic axis.",
     TL_INVALID_SHAPE, TL_ALWAYS, TL_FROM_UNIT_TEST, "test_simt.py", .is_fatal = true},
    {"simt-index-range", "", "A thread's constant index lies within its axis.", TL_OUT_OF_RANGE,
     TL_ALWAYS, TL_FROM_UNIT_TEST, "test_simt.py", .is_fatal = true},
    {"simt-atomic-tile-dtype", "simt.atomic_*", "Atomics on 64 bits work on tensors, not on tiles.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_FRONT_END, "simt_ops.cpp", .is_fatal = true},
    {"simt-atomic-kind", "simt.atomic_*",
     "An atomic on integers takes no float, and one on floats no run-time integer.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_UNIT_TEST, "test_simt.py", .is_fatal = true},
    {"simt-atomic-operand", "simt.atomic_*",
     "A run-time operand of an atomic has exactly the target's dtype. Arithmetic with an integer "
     "literal gives INT64.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_FRONT_END, "simt_ops.cpp", check_atomic_operands,
     .hint = CAST_HINT},
    {"simt-cast-pair", "simt.cast",
     "No cast joins 8-bit or 16-bit integers and FP32, or goes from 8-bit integers to a float.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_FRONT_END, "simt_ops.cpp", .is_fatal = true},
    {"simt-cast-mode", "simt.cast", "A cast has a rounding mode that its pair of dtypes allows.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_FRONT_END, "simt_ops.cpp", .is_fatal = true},
    {"simt-bitcast-pair", "simt.bitcast",
     "A bitcast joins a float and an integer of the same width.", TL_INVALID_TYPE, TL_ALWAYS,
     TL_FROM_FRONT_END, "simt_ops.cpp", .is_fatal = true},
    {"simt-math-dtype", "simt.*", "A math function's operand has a dtype that its reference lists.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_FRONT_END, "simt_ops.cpp", .is_fatal = true},
    {"simt-math-same-dtype", "simt.*", "A math function's operands have one dtype.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_FRONT_END, "simt_ops.cpp", .is_fatal = true},
    {"simt-math-literal", "simt.*",
     "A math function does not convert a literal, which is INT64 or FP32, to the dtype that it "
     "works on.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_FRONT_END, "simt_ops.py", check_literals,
     .hint = CAST_HINT},
    {"simt-round-dtype", "simt.rint simt.round",
     "The result has the value's dtype or, from FP32, INT64.", TL_INVALID_TYPE, TL_ALWAYS,
     TL_FROM_MANUAL, "rint.md", .is_fatal = true},
    {"simt-warp-dtype", "simt.warp_*",
     "A shuffle or a reduction takes no integer below 32 bits, and a reduction no BF16.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_FRONT_END, "simt_ops.cpp", .is_fatal = true},
    {"simt-reduce-dtype", "simt.warp_reduce_*", "A warp reduces INT32, UINT32, FP16 or FP32.",
     TL_NOT_SUPPORTED, TL_ALWAYS, TL_FROM_FRONT_END, "simt_ops.cpp", tl_check_dtypes, "value",
     TL_DT(INT32) | TL_DT(UINT32) | TL_DT(FP16) | TL_DT(FP32), .hint = CAST_HINT},
    {"simt-vote-dtype", "simt.warp_all simt.warp_any simt.warp_ballot",
     "A run-time predicate is a bool or INT32.", TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_FRONT_END,
     "simt_ops.cpp", check_predicate, .hint = "compare it with 0"},
    {"simt-shuffle-dtype", "simt.warp_shfl*",
     "At run time a shuffle's `delta` is UINT32, and its lane, mask and width are INT32.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_FRONT_END, "simt_ops.cpp", check_shuffle_dtypes,
     .hint = CAST_HINT},
    {"simt-shuffle-width", "simt.warp_shfl*",
     "A constant width is 1, 2, 4, 8, 16 or 32, and above a constant `lane_mask`.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_FRONT_END, "simt_ops.cpp", check_shuffle_width},
    {"simt-shuffle-lane", "simt.warp_shfl*",
     "A shuffle's constant lane, delta or mask is in 0..31.", TL_OUT_OF_RANGE, TL_ALWAYS,
     TL_FROM_FRONT_END, "simt_ops.cpp", .is_fatal = true},
    {"simt-partition-size", "simt.tiled_partition",
     "A partition's constant size is a power of two up to 32, and below that of a partition that "
     "it divides.",
     TL_INVALID_VAL, TL_ALWAYS, TL_FROM_MANUAL, "tiled_partition.md", .is_fatal = true},
    {0},
};
