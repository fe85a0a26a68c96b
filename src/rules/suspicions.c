#include "rules/suspicions.h"

#include <string.h>

#include "rules/checks.h"

/* The one instruction that gives the register its value, if that is one of `calls`. */
static const tl_instr *maker_of(const tl_register *reg, const char *calls)
{
    bool is_certain = reg->assignments == 1 && reg->definitions != NULL;
    return is_certain && tl_lists_name(calls, reg->definitions->instr->name)
               ? reg->definitions->instr
               : NULL;
}

/* Whether every lane holds an element of a tile. After a cast or an unpacking load only some do,
 * and a mask for wider lanes rightly picks those. */
static bool is_dense(const tl_value *value)
{
    const tl_instr *load =
        tl_kind_of(value) == TL_VREG ? maker_of(value->reg, "vf.load_align") : NULL;
    if (load == NULL || tl_type_of(load, 0)->dtype != value->reg->type.dtype)
        return false;
    return load->arg[tl_operand_named(&(tl_judge){.instr = load}, "dist")].constant == 0;
}

/* A mask that is made for wide lanes has only the bit of each one's first byte. */
static void find_coarse_mask(const tl_judge *judge)
{
    const tl_instr *instr = judge->instr;
    int operand = tl_operand_named(judge, "preg");
    bool stores = tl_lists_name("vf.store_align", instr->name);
    const tl_value *source = &instr->arg[stores ? 1 : 0];
    if (operand < 0 || tl_kind_of(&instr->arg[operand]) != TL_VMASK ||
        tl_kind_of(source) != TL_VREG || (stores ? instr->lanes.size : instr->result_count) == 0)
        return;
    const tl_register *mask = instr->arg[operand].reg;
    if (maker_of(mask, "vf.create_mask vf.update_mask") == NULL)
        return;
    size_t size = tl_dtype_size(mask->type.dtype);
    const char *effect = NULL;
    if (size >= instr->lanes.size && instr->lanes.tested > 1)
        effect = "none of the lanes that this `layout` tests, so the result is all zeros";
    else if (size > instr->lanes.size && is_dense(source) &&
             !tl_lists_name("vf.squeeze vf.select vf.full vf.move*", instr->name))
        effect = "only some of these narrower lanes, so the others are dropped";
    if (effect != NULL)
        tl_note_finding(judge->report, tl_origin_of(instr), TL_SUSPICIOUS,
                        "`%s` is a mask for %s, and has bits for %s" TL_HINT
                        "make the mask with the dtype of the narrowest register of the call",
                        tl_name_of(instr, operand), tl_dtype_name(mask->type.dtype), effect);
}

static void find_lost_fraction(const tl_judge *judge)
{
    const tl_instr *instr = judge->instr;
    int operand = tl_first_operand_of_kind(instr, TL_SCALAR);
    if (operand > 0 && tl_kind_of(&instr->arg[0]) == TL_VREG &&
        tl_loses_fraction(instr->arg[operand].reg, tl_type_of(instr, 0)->dtype))
        tl_note_finding(judge->report, tl_origin_of(instr), TL_SUSPICIOUS,
                        "`%s` is %s, so the scalar %s loses its fraction before it is used" TL_HINT
                        "cast the register to floats first, or write the whole number",
                        tl_name_of(instr, 0), tl_dtype_name(tl_type_of(instr, 0)->dtype),
                        tl_name_of(instr, operand));
}

void tl_find_suspicions(const tl_instr *instr, tl_report *report)
{
    if (!tl_is_in(instr, TL_VECTOR_FUNCTION) || strncmp(instr->name, "vf.", strlen("vf.")) != 0)
        return;
    tl_judge judge = {.instr = instr, .report = report};
    find_coarse_mask(&judge);
    find_lost_fraction(&judge);
}
