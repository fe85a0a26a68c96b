/* Loads, stores, gathers and scatters of registers. */
#include <inttypes.h>
#include <string.h>

#include "base/registers.h"
#include "rules/checks.h"

#define GENERATOR TL_FROM_CODE_GENERATOR, "backend_cce_vf_ops.cpp"
#define WIDE (TL_DT(INT64) | TL_DT(UINT64))

enum { BY_ELEMENTS, BLOCK_LOAD, BLOCK_COPY };

static const tl_value *value_named(const tl_judge *judge, const char *name)
{
    static const tl_value absent;
    int operand = tl_operand_named(judge, name);
    return operand >= 0 ? &judge->instr->arg[operand] : &absent;
}

static bool moves_blocks(const tl_judge *judge)
{
    return value_named(judge, "data_copy_mode")->constant != BY_ELEMENTS;
}

static bool has_plain_dist(const tl_judge *judge)
{
    return value_named(judge, "dist")->constant == 0;
}

/* The front end folds an address register into the address. */
static bool has_address_register(const tl_judge *judge)
{
    const tl_site *made = value_named(judge, "tile")->reg->definitions;
    return made != NULL && strcmp(made->instr->name, "vf.displace") == 0;
}

static bool reads_tile(const tl_judge *judge)
{
    return tl_kind_of(&judge->instr->arg[0]) == TL_ADDRESS;
}

static void check_load_without_offset(const tl_judge *judge)
{
    const tl_instr *instr = judge->instr;
    if (tl_is_passed(judge, "offset") || instr->result_count != 1)
        return;
    if (instr->result[0]->type.kind == TL_VREG && !has_plain_dist(judge))
        tl_breach(judge, "it has a `dist`, but no offset");
    else
        tl_check_left_out(judge);
}

static void check_pair_load_options(const tl_judge *judge)
{
    if (judge->instr->result_count == 2)
        tl_check_left_out(judge);
}

static void check_pair_load_dist(const tl_judge *judge)
{
    if (judge->instr->result_count == 2 && has_plain_dist(judge))
        tl_breach(judge, "it loads two registers with LoadDist.NORM");
}

static void check_pair_store(const tl_judge *judge)
{
    if (tl_operand_named(judge, "src_odd") < 0)
        return;
    if (!tl_is_passed(judge, "dist"))
        tl_breach(judge, "it stores two registers, but has no `dist`");
    else
        tl_check_left_out(judge);
}

static void check_constant_strides(const tl_judge *judge)
{
    static const char *const names[] = {"block_stride", "repeat_stride"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const tl_value *stride = value_named(judge, names[i]);
        if (stride->form == TL_REGISTER && stride->keyword != NULL && !stride->reg->constant)
            tl_breach(judge, "`%s` is known only at run time", names[i]);
    }
}

static void check_block_lanes(const tl_judge *judge)
{
    if (moves_blocks(judge))
        tl_check_dtypes(judge);
}

static void check_store_by_address_register(const tl_judge *judge)
{
    if (!has_address_register(judge) || tl_operand_named(judge, "data_copy_mode") < 0)
        return;
    if (value_named(judge, "post_update")->constant)
        tl_breach(judge, "it has an address register and `post_update`");
    else
        tl_check_left_out(judge);
}

static void check_post_by_address_register(const tl_judge *judge)
{
    if (has_address_register(judge))
        tl_check_left_out(judge);
}

static void check_count(const tl_judge *judge)
{
    int64_t lanes = TL_VREG_BYTES / (int64_t)tl_dtype_size(tl_type_named(judge, "src")->dtype);
    const tl_value *count = value_named(judge, "count");
    if (count->form == TL_REGISTER && count->reg->constant && count->constant > lanes)
        tl_breach(judge, "`count` is %" PRId64 ", but the register has %" PRId64 " lanes",
                  count->constant, lanes);
}

static void check_stride_advances(const tl_judge *judge)
{
    if (value_named(judge, "stride")->form != TL_ABSENT && !has_address_register(judge) &&
        !value_named(judge, "post_update")->constant)
        tl_breach(judge, "it has a stride, but no post_update=True");
}

static void check_has_stride(const tl_judge *judge)
{
    if (tl_kind_of(value_named(judge, "src")) != TL_VMASK && !tl_is_passed(judge, "stride"))
        tl_breach(judge, "`stride` is missing");
}

static void check_mask_stream_tile(const tl_judge *judge)
{
    if (tl_kind_of(value_named(judge, "src")) == TL_VMASK)
        tl_check_dtypes(judge);
}

/* A store of no elements leaves no bytes waiting. Nor need a squeeze store of a register that was
 * loaded and not squeezed, which is a fault only if it runs. */
static bool leaves_bytes_waiting(const tl_judge *store)
{
    if (strcmp(store->instr->name, "vf.store_unalign") == 0) {
        const tl_value *stride = value_named(store, "stride");
        return stride->form != TL_REGISTER || !stride->reg->constant || stride->constant != 0;
    }
    if (strcmp(store->instr->name, "vf.squeeze_store_unalign") != 0)
        return false;
    const tl_value *source = value_named(store, "src");
    const tl_site *made = source->form == TL_REGISTER ? source->reg->definitions : NULL;
    return made == NULL || !tl_lists_name("vf.load*", made->instr->name);
}

static void check_stream_ends(const tl_judge *judge)
{
    tl_judge last = *judge;
    int operand = -1;
    const tl_instr *instr = judge->instr;
    for (const tl_site *use = instr->result_count > 0 ? instr->result[0]->uses : NULL; use != NULL;
         use = use->next) {
        if (use->instr->op->family->reassigns)
            return; /* A variable takes it over. */
        tl_judge each = *judge;
        each.instr = use->instr;
        if (leaves_bytes_waiting(&each)) {
            last = each;
            operand = use->index;
        } else if (!tl_lists_name("vf.store_unalign vf.squeeze_store_unalign", use->instr->name)) {
            operand = -1;
        }
    }
    if (operand >= 0)
        tl_breach(&last, "no %s_post follows, so the bytes that wait in `%s` are lost",
                  last.instr->name, tl_name_of(last.instr, operand));
}

static bool is_made_by(const tl_register *reg, const char *call)
{
    return reg->assignments == 1 && reg->definitions != NULL &&
           strcmp(reg->definitions->instr->name, call) == 0;
}

static void check_stream_register(const tl_judge *judge)
{
    const tl_register *reg = value_named(judge, "align_reg")->reg;
    const char *other = tl_lists_name("vf.load*", judge->instr->name) ? "vf.unalign_reg_for_store"
                                                                      : "vf.load_unalign_init";
    if (is_made_by(reg, other))
        tl_breach(judge, "`%s` comes from %s", reg->name, other);
}

static void check_stream_has_begun(const tl_judge *judge)
{
    const tl_register *reg = value_named(judge, "align_reg")->reg;
    const char *store = tl_lists_name("vf.squeeze*", judge->instr->name)
                            ? "vf.squeeze_store_unalign"
                            : "vf.store_unalign";
    if (!is_made_by(reg, "vf.unalign_reg_for_store"))
        return;
    for (const tl_site *use = reg->uses; use != NULL; use = use->next)
        if (use->instr->op->family->reassigns || strcmp(use->instr->name, store) == 0)
            return;
    tl_breach(judge, "no %s goes through `%s`", store, reg->name);
}

static void check_streamed_width(const tl_judge *judge)
{
    const tl_type *src = tl_type_named(judge, "src");
    if (src->kind == TL_VREG &&
        tl_dtype_size(src->dtype) != tl_dtype_size(tl_type_named(judge, "tile")->dtype))
        tl_check_same_dtype(judge);
}

/* The compiler picks the nearest width that there is, so the lanes are torn apart or joined. */
static void check_dist_width(const tl_judge *judge)
{
    static const struct {
        const char *dists;
        unsigned sizes;
    } widths[] = {{"BRC FIRST_ELEMENT INTLV PACK4", 1 | 2 | 4}, {"US DS", 1 | 2}, {"E2B", 2 | 4}};
    const tl_instr *instr = judge->instr;
    const tl_type *lanes = instr->result_count > 0 ? &instr->result[0]->type : tl_type_of(instr, 1);
    int operand = tl_operand_named(judge, "dist");
    const char *dist =
        tl_operand_of(instr, operand)->choices->members[instr->arg[operand].constant];
    for (size_t i = 0; lanes->kind == TL_VREG && i < sizeof widths / sizeof *widths; i++)
        if (tl_lists_name(widths[i].dists, dist) &&
            !(widths[i].sizes & tl_dtype_size(lanes->dtype)))
            tl_breach(judge, "%s has no form for lanes of %s", dist, tl_dtype_name(lanes->dtype));
}

static void check_tile_indices(const tl_judge *judge)
{
    if (reads_tile(judge))
        tl_check_dtypes(judge);
}

static void check_register_gather(const tl_judge *judge)
{
    if (!reads_tile(judge))
        tl_check_dtypes(judge);
}

static void check_narrow_indices(const tl_judge *judge)
{
    if (reads_tile(judge) && tl_type_named(judge, "index")->dtype == TL_UINT64)
        tl_breach(judge, "`%s` is DT_UINT64, but must be DT_UINT32", tl_name_of(judge->instr, 1));
}

const tl_rule tl_register_access_rules[] = {
    {"vf-mask-dist", "", "A mask loads with NORM, US or DS, and is stored with NORM or PACK.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, GENERATOR, .is_fatal = true},
    {"vf-block-load", "",
     "A load of blocks takes a mask in place of an offset, and gives a register.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, GENERATOR, .is_fatal = true},
    {"vf-dist-width", "vf.load_align vf.store_align",
     "Unless it names a width, US or DS takes lanes of up to 16 bits, E2B of 16 or 32, and BRC, "
     "FIRST_ELEMENT, PACK4 or INTLV of up to 32.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_MANUAL, "load_align.md, store_align.md", check_dist_width,
     .hint = "if another width is meant, name it, as in US_B16"},
    {"vf-load-offset", "vf.load_align",
     "A load without an offset takes no strides or copy mode, and that of a register no `dist`.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, GENERATOR, check_load_without_offset,
     "data_copy_mode block_stride repeat_stride", .hint = "pass the offset 0"},
    {"vf-pair-load-results", "", "A load with DINTLV is assigned to two variables.",
     TL_INVALID_OPERATION, TL_ALWAYS, GENERATOR, .is_fatal = true},
    {"vf-pair-load-dist", "vf.load_align", "A load of two registers names a DINTLV distribution.",
     TL_INVALID_TYPE, TL_SINCE_2026_12, TL_FROM_FRONT_END, "vf_ops.cpp", check_pair_load_dist},
    {"vf-pair-load-options", "vf.load_align",
     "A load of two registers takes no strides or copy mode.", TL_INVALID_ARGUMENT, TL_ALWAYS,
     GENERATOR, check_pair_load_options, "data_copy_mode block_stride repeat_stride"},
    {"vf-pair-store-dist", "", "INTLV stores two registers, and no other distribution does.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, GENERATOR, .is_fatal = true},
    {"vf-pair-store-options", "vf.store_align",
     "A store of two registers names its `dist`, and takes no offset or `post_update`.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, GENERATOR, check_pair_store, "offset post_update",
     .hint = "write vf.store_align(tile + n, even, odd, mask, dist=pl.StoreDist.INTLV)"},
    {"vf-constant-strides", "vf.load_align vf.store_align",
     "A stride that is passed by keyword is known at compile time.", TL_INVALID_TYPE, TL_ALWAYS,
     GENERATOR, check_constant_strides},
    {"vf-block-store-dtype", "vf.store_align", "A store of blocks has lanes of 8, 16 or 32 bits.",
     TL_INVALID_TYPE, TL_ALWAYS, GENERATOR, check_block_lanes, "src",
     TL_ANY_DTYPE & ~(WIDE | TL_NIBBLES), .hint = "give it such a dtype with vf.bit_cast"},
    {"vf-address-register-store", "vf.store_align",
     "A store through an address register takes no post-update or copy mode.", TL_INVALID_ARGUMENT,
     TL_SINCE_2026_12, GENERATOR, check_store_by_address_register, "data_copy_mode"},
    {"vf-address-register-post", "vf.store_unalign_post",
     "With an address register, the call takes no `post_update`.", TL_INVALID_ARGUMENT,
     TL_SINCE_2026_12, GENERATOR, check_post_by_address_register, "post_update"},

    {"vf-store-dtype", "vf.store", "The tile has the dtype of the register.", TL_INVALID_TYPE,
     TL_SINCE_2026_12, GENERATOR, tl_check_same_dtype, "tile src",
     .hint = "give the register the tile's dtype with vf.astype or vf.bit_cast"},
    {"vf-store-count", "vf.store", "`count` is at most the number of lanes.", TL_OUT_OF_RANGE,
     TL_ALWAYS, TL_FROM_MANUAL, "store.md", check_count},
    {"vf-removed-load-options", "vf.load vf.load_unalign", "The call takes only a stride.",
     TL_INVALID_ARGUMENT, TL_SINCE_2026_12, TL_FROM_FRONT_END, "_vf_api.py", tl_check_left_out,
     "post_update repeat_stride count", .hint = "a stride moves the address by itself"},
    {"vf-removed-store-options", "vf.store", "The call takes only a count.", TL_INVALID_ARGUMENT,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "_vf_api.py", tl_check_left_out,
     "post_update repeat_stride", .hint = "the address always moves past what was stored"},
    {"vf-stream-advances", "vf.store_unalign", "A store with a number as its stride advances.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, GENERATOR, check_stride_advances,
     .hint = "add post_update=True"},
    {"vf-stream-stride", "vf.store_unalign vf.store_unalign_post",
     "The call has a stride, unless it stores a mask.", TL_INVALID_ARGUMENT, TL_SINCE_2026_12,
     GENERATOR, check_has_stride,
     .hint = "pass one; after vf.squeeze, use vf.squeeze_store_unalign and its _post"},
    {"vf-mask-stream-stride", "", "An unaligned store of a mask has no stride.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, GENERATOR, .is_fatal = true},
    {"vf-mask-stream-dtype", "vf.store_unalign", "A mask goes to a tile of 16 or 32 bits.",
     TL_INVALID_TYPE, TL_ALWAYS, GENERATOR, check_mask_stream_tile, "tile",
     TL_NUMBERS & ~(WIDE | TL_DT(INT8) | TL_DT(UINT8))},
    {"vf-stream-post", "vf.unalign_reg_for_store",
     "The last store through an alignment register is followed by its `_post` call.",
     TL_INVALID_OPERATION, TL_ALWAYS, TL_FROM_MANUAL, "store_unalign.md", check_stream_ends},
    {"vf-post-without-stream", "vf.store_unalign_post vf.squeeze_store_unalign_post",
     "A `_post` call ends a stream of its own kind of store.", TL_INVALID_OPERATION,
     TL_SINCE_2026_12, TL_FROM_MANUAL, "store_unalign_post.md", check_stream_has_begun},
    {"vf-stream-register", "vf.load_unalign_pre vf.store_unalign vf.squeeze_store_unalign",
     "An alignment register was made for loads, or for stores, and is used so.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_MANUAL, "load_unalign.md, store_unalign.md",
     check_stream_register},
    {"vf-stream-width", "vf.store_unalign", "The tile's elements are as wide as the lanes.",
     TL_INVALID_TYPE, TL_SINCE_2026_12, TL_FROM_MANUAL, "store_unalign.md", check_streamed_width,
     "tile src", .hint = "give the register the tile's dtype with vf.astype or vf.bit_cast"},

    {"vf-index-width", "", "Indices are integers as wide as the reference lists for the data.",
     TL_INVALID_TYPE, TL_ALWAYS, GENERATOR, .is_fatal = true},
    {"vf-index-unsigned", "vf.gather vf.scatter", "Indices into a tile are unsigned.",
     TL_INVALID_TYPE, TL_ALWAYS, GENERATOR, check_tile_indices, "index", TL_UNSIGNED_INTS,
     .hint = "vf.bit_cast gives the same bits an unsigned dtype"},
    {"vf-gather-wide-index", "vf.gather", "Indices into a tile have at most 32 bits.",
     TL_INVALID_TYPE, TL_SINCE_2026_12, GENERATOR, check_narrow_indices},
    {"vf-gather-register-dtype", "vf.gather",
     "A gather from a register has lanes of up to 32 bits.", TL_NOT_SUPPORTED, TL_SINCE_2026_12,
     GENERATOR, check_register_gather, "src", TL_ANY_DTYPE & ~WIDE},
    {"vf-gather-dtype", "vf.gather", "The elements are not FP8 or of 4 bits.", TL_INVALID_TYPE,
     TL_ALWAYS, TL_FROM_MANUAL, "gather.md", tl_check_dtypes, "src", TL_SCALAR_DTYPES,
     .hint = "gather them as DT_UINT8"},
    {"vf-gather-mode", "vf.gather", "A gather of blocks is spelled DATA_BLOCK_LOAD.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, GENERATOR, tl_check_choices, "data_copy_mode",
     TL_BIT(BY_ELEMENTS) | TL_BIT(BLOCK_LOAD)},
    {"vf-scatter-dtype", "vf.scatter", "The lanes are not FP8 or of 4 bits.", TL_INVALID_TYPE,
     TL_ALWAYS, GENERATOR, tl_check_dtypes, "src", TL_SCALAR_DTYPES,
     .hint = "scatter them as DT_UINT8, with vf.bit_cast"},
    {0},
};
