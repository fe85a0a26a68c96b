/* Rules for fillpad. */
#include "rules/checks.h"

enum { OUT, SRC, MODE };
enum { NORMAL, EXPAND, INPLACE };

static bool is_in_l1(const tl_judge *judge)
{
    return tl_tile_type_of(judge->instr, OUT)->space == TL_MAT;
}

/* Whether it is certain where the tile starts. */
static bool has_one_address(const tl_type *type)
{
    return type->maker != NULL && type->end_byte - type->first_byte == type->tile->bytes;
}

static void check_two_addresses(const tl_judge *judge)
{
    const tl_instr *instr = judge->instr;
    const tl_type *out = tl_type_of(instr, OUT), *src = tl_type_of(instr, SRC);
    bool coincide =
        instr->arg[OUT].reg == instr->arg[SRC].reg ||
        (has_one_address(out) && has_one_address(src) && out->first_byte == src->first_byte);
    if (coincide && !is_in_l1(judge) && instr->arg[MODE].constant != INPLACE)
        tl_breach(judge, "`%s` and `%s` have one address", tl_name_of(instr, OUT),
                  tl_name_of(instr, SRC));
}

static void check_padded_source(const tl_judge *judge)
{
    const tl_tile_type *src = tl_tile_type_of(judge->instr, SRC);
    if (!is_in_l1(judge) && judge->instr->arg[MODE].constant == INPLACE &&
        src->pad != TL_PAD_NULL && src->has_fixed_valid_shape)
        tl_breach(judge, "the type of `%s` has both", tl_name_of(judge->instr, SRC));
}

static void check_l1_mode(const tl_judge *judge)
{
    if (is_in_l1(judge))
        tl_check_choices(judge);
}

static void check_l1_layout(const tl_judge *judge)
{
    tl_layout layout = tl_tile_type_of(judge->instr, OUT)->layout;
    if (is_in_l1(judge) && layout != TL_NZ)
        tl_breach(judge, "`%s` has layout %s", tl_name_of(judge->instr, OUT),
                  tl_layout_names[layout]);
}

static void check_l1_value(const tl_judge *judge)
{
    tl_pad pad = tl_tile_type_of(judge->instr, OUT)->pad;
    if (is_in_l1(judge) && (pad == TL_PAD_MIN || pad == TL_PAD_MAX))
        tl_breach(judge, "`%s` has pad=TilePad.%s", tl_name_of(judge->instr, OUT),
                  pad == TL_PAD_MIN ? "min" : "max");
}

/* The first argument of TileType in which two tiles of one shape and layout differ, or NULL. */
static const char *difference(const tl_tile_type *a, const tl_tile_type *b)
{
    if (a->dtype != b->dtype)
        return "dtype";
    if (a->pad != b->pad)
        return "pad";
    if (a->fractal != b->fractal)
        return "fractal";
    if (a->compact != b->compact || a->pads_last_fractal != b->pads_last_fractal)
        return "compact";
    bool same_valid_shape = a->has_fixed_valid_shape == b->has_fixed_valid_shape &&
                            a->valid_rows == b->valid_rows && a->valid_cols == b->valid_cols;
    return same_valid_shape ? NULL : "valid_shape";
}

static void check_l1_types(const tl_judge *judge)
{
    const tl_instr *instr = judge->instr;
    const char *field = difference(tl_tile_type_of(instr, OUT), tl_tile_type_of(instr, SRC));
    if (is_in_l1(judge) && field != NULL && instr->arg[MODE].constant != EXPAND)
        tl_breach(judge, "`%s` and `%s` differ in `%s`", tl_name_of(instr, OUT),
                  tl_name_of(instr, SRC), field);
}

const tl_rule tl_padding_rules[] = {
    {"fillpad-space", "fillpad", "Both tiles are in one memory space.", TL_INVALID_TILE, TL_ALWAYS,
     TL_FROM_MANUAL, "fillpad.md", .is_fatal = true},
    {"fillpad-pad", "fillpad", "In Vec, the type of `out` has a pad value.", TL_INVALID_ARGUMENT,
     TL_ALWAYS, TL_FROM_ISA, "TFillPad.hpp", .is_fatal = true},
    {"fillpad-shape", "fillpad",
     "Both tiles have one shape, except that in mode EXPAND `out` may be larger.", TL_INVALID_SHAPE,
     TL_ALWAYS, TL_FROM_ISA, "TFillPad.hpp", .is_fatal = true},
    {"fillpad-in-place", "fillpad", "In mode INPLACE, both tiles have one address.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_MANUAL, "fillpad.md", .is_fatal = true},
    {"fillpad-two-addresses", "fillpad",
     "In Vec, only mode INPLACE takes two tiles at one address.", TL_INVALID_ARGUMENT, TL_ALWAYS,
     TL_FROM_MANUAL, "fillpad.md", check_two_addresses,
     .hint = "pass mode=pl.FillPadMode.INPLACE, or pad into another tile"},
    {"fillpad-fixed-source", "fillpad",
     "In mode INPLACE, the source does not have both a pad value and a fixed valid shape.",
     TL_NOT_SUPPORTED, TL_SINCE_2026_12, TL_FROM_REPORT, "the device's compiler refuses it",
     check_padded_source, .hint = "leave `valid_shape` out, and call pl.set_validshape"},
    {"fillpad-l1-mode", "fillpad", "In Mat, the mode is NORMAL.", TL_INVALID_ARGUMENT,
     TL_SINCE_2026_12, TL_FROM_MANUAL, "fillpad.md", check_l1_mode, "mode", TL_BIT(NORMAL),
     "pl.fillpad(tile, tile) pads a tile in Mat where it lies"},
    {"fillpad-l1-layout", "fillpad", "In Mat, only an NZ tile is padded.", TL_INVALID_FORMAT,
     TL_ALWAYS, TL_FROM_ISA, "TFillPad.hpp", check_l1_layout,
     .hint = "reinterpret a ZN tile as its NZ transpose"},
    {"fillpad-l1-value", "fillpad", "In Mat, the padding is zeros.", TL_INVALID_ARGUMENT, TL_ALWAYS,
     TL_FROM_ISA, "TFillPad.hpp", check_l1_value,
     .hint = "leave `pad` out, or fill the tile with pl.expands before the load"},
    {"fillpad-l1-types", "fillpad", "In Mat, both tiles have one TileType.", TL_INVALID_TYPE,
     TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", check_l1_types},
    {0},
};
