/* The alignment, address and special registers that a vector function may use. */
#include <string.h>

#include "rules/checks.h"

enum { MOST_ALIGNMENT_REGISTERS = 4, MOST_ADDRESS_REGISTERS = 8 };

/* The position after which a register is dead. One that is used in a loop, but made before it,
 * lives through the whole loop. */
static uint32_t end_of_life(const tl_body *body, const tl_register *reg)
{
    const tl_site *last = reg->uses;
    while (last->next != NULL)
        last = last->next;
    uint32_t made = (uint32_t)(reg->definitions->instr - body->code);
    uint32_t end = (uint32_t)(last->instr - body->code);
    for (const tl_region *around = last->instr->region; around != NULL; around = around->parent)
        if (around->kind == TL_LOOP && around->first > made)
            end = around->last;
    return end;
}

/* The register from that `maker` which the instruction is the first to use, or NULL. */
static const tl_register *first_used_by(const tl_instr *instr, const char *maker)
{
    for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++) {
        const tl_register *reg = instr->arg[i].form == TL_REGISTER ? instr->arg[i].reg : NULL;
        if (reg != NULL && reg->uses != NULL && reg->uses->instr == instr &&
            reg->definitions != NULL && strcmp(reg->definitions->instr->name, maker) == 0)
            return reg;
    }
    return NULL;
}

static void check_live(const tl_judge *judge, const char *maker, size_t most)
{
    const tl_region *function = judge->instr->opened;
    uint32_t ends[MOST_ADDRESS_REGISTERS] = {0};
    tl_judge here = *judge;
    for (uint32_t at = function->first; at <= function->last; at++) {
        here.instr = &judge->body->code[at];
        const tl_register *reg = first_used_by(here.instr, maker);
        if (reg == NULL)
            continue;
        size_t spare = 0;
        while (spare < most && ends[spare] >= at)
            spare++;
        if (spare == most) {
            tl_breach(&here, "`%s` is needed while %zu other registers from %s are in use",
                      reg->name, most, maker);
            return;
        }
        ends[spare] = end_of_life(judge->body, reg);
    }
}

static void check_alignment_registers(const tl_judge *judge)
{
    check_live(judge, "vf.unalign_reg_for_store", MOST_ALIGNMENT_REGISTERS);
    check_live(judge, "vf.load_unalign_init", MOST_ALIGNMENT_REGISTERS);
}

static void check_address_registers(const tl_judge *judge)
{
    check_live(judge, "vf.create_addr_reg", MOST_ADDRESS_REGISTERS);
}

const tl_rule tl_scarce_register_rules[] = {
    {"vf-special-registers", "",
     "AR is read, and CTRL is read and written, outside vector functions.", TL_INVALID_OPERATION,
     TL_ALWAYS, TL_FROM_MANUAL, "get_spr.md, set_ctrl_spr.md", .is_fatal = true},
    {"vf-alignment-registers", "vf.enter",
     "At most four alignment registers for stores, and four for loads, are in use at once.",
     TL_NOT_SUPPORTED, TL_ALWAYS, TL_FROM_REPORT, "the compiler crashes with five",
     check_alignment_registers, .hint = "end one stream before the next begins"},
    {"vf-address-registers", "vf.enter", "At most eight address registers are in use at once.",
     TL_NOT_SUPPORTED, TL_ALWAYS, TL_FROM_MANUAL, "create_addr_reg.md", check_address_registers,
     .hint = "share one between accesses with equal strides, or use plain offsets"},
    {"vf-address-strides", "", "An address register has 1 to 4 strides.", TL_INVALID_ARGUMENT,
     TL_ALWAYS, TL_FROM_CODE_GENERATOR, "backend_cce_vf_ops.cpp", .is_fatal = true},
    {"vf-address-dtype", "vf.create_addr_reg", "The strides do not count FP8 or 4-bit elements.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_MANUAL, "create_addr_reg.md", tl_check_dtypes, "dtype",
     TL_NUMBERS, .hint = "count them as DT_UINT8"},
    {"vf-address-loop", "", "An address register is made in a loop.", TL_INVALID_OPERATION,
     TL_ALWAYS, TL_FROM_CODE_GENERATOR, "backend_cce_vf_ops.cpp", .is_fatal = true},
    {"vf-address-pairs", "",
     "vf.create_addr_reg takes strides alone, without the loops' variables.", TL_INVALID_ARGUMENT,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "_vf_api.py",
     .hint = "pass one stride for each enclosing loop, outermost first"},
    {0},
};
