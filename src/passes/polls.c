#include "passes/passes.h"

static void mark_used(bool *is_used, const tl_value *value)
{
    for (uint32_t i = 0; value->form == TL_ITEMS && i < value->count; i++)
        mark_used(is_used, &value->items[i]);
    if (value->form == TL_REGISTER)
        is_used[value->reg->index] = true;
}

void tl_find_polls(tl_program *program)
{
    for (int kind = 0; program->serial && kind < TL_CORE_KINDS; kind++) {
        const tl_body *body = &program->body[kind];
        bool *is_used = tl_arena_alloc(&program->arena, body->register_count + 1);
        for (uint32_t i = 0; i < body->length; i++)
            for (int k = 0; tl_operand_of(&body->code[i], k)->name != NULL; k++)
                mark_used(is_used, &body->code[i].arg[k]);
        for (uint32_t i = 0; i < body->length; i++) {
            tl_instr *instr = &body->code[i];
            instr->polls =
                instr->is_atomic && instr->result_count > 0 && is_used[instr->result[0]->index];
            program->polls |= instr->polls;
        }
    }
}
