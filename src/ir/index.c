#include "ir/index.h"

#include "ir/regions.h"

static void add_site(tl_site **list, tl_site **spare, tl_instr *instr, int operand)
{
    **spare = (tl_site){instr, operand, *list};
    *list = (*spare)++;
}

/* With `spare` NULL, this only counts. */
static size_t add_uses(tl_instr *instr, int operand, const tl_value *value, tl_site **spare)
{
    if (value->form == TL_REGISTER && spare != NULL)
        add_site(&value->reg->uses, spare, instr, operand);
    size_t count = value->form == TL_REGISTER;
    for (uint32_t i = 0; value->form == TL_ITEMS && i < value->count; i++)
        count += add_uses(instr, operand, &value->items[i], spare);
    return count;
}

/* It goes backwards, so that each list ends up in program order. */
static size_t add_sites(const tl_body *body, tl_site **spare)
{
    size_t count = 0;
    for (uint32_t at = body->length; at-- > 0;) {
        tl_instr *instr = &body->code[at];
        for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++)
            count += add_uses(instr, i, &instr->arg[i], spare);
        for (uint32_t i = 0; spare != NULL && i < instr->result_count; i++)
            add_site(&instr->result[i]->definitions, spare, instr, (int)i);
        count += instr->result_count;
    }
    return count;
}

bool tl_index_body(tl_arena *arena, const tl_body *body, tl_report *report)
{
    for (uint32_t i = 0; i < body->register_count; i++)
        body->registers[i]->definitions = body->registers[i]->uses = NULL;
    tl_site *sites = tl_arena_alloc(arena, add_sites(body, NULL) * sizeof *sites);
    add_sites(body, &sites);
    return tl_find_regions(arena, body, report);
}

bool tl_insert_instrs(tl_arena *arena, tl_body *body, const tl_insertion *insertions, size_t count,
                      bool takes_labels, tl_report *report)
{
    tl_instr *code = tl_arena_alloc(arena, (body->length + count) * sizeof *code);
    uint32_t *moved_to = tl_arena_alloc(arena, (body->length + 1) * sizeof *moved_to);
    uint32_t length = 0;
    for (uint32_t at = 0, next = 0; at <= body->length; at++) {
        uint32_t first = length;
        while (next < count && insertions[next].position == at)
            code[length++] = insertions[next++].instr;
        moved_to[at] = takes_labels ? first : length;
        if (at < body->length)
            code[length++] = body->code[at];
    }
    for (tl_instr *instr = code; instr < code + length; instr++)
        for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++)
            if (instr->arg[i].form == TL_TARGET)
                instr->arg[i].constant = moved_to[instr->arg[i].constant];
    body->code = code;
    body->length = length;
    return tl_index_body(arena, body, report);
}
