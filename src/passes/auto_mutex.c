#include "passes/passes.h"

static void lock_tiles(tl_instr *instr)
{
    for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++)
        if (tl_kind_of(&instr->arg[i]) == TL_TILE && instr->arg[i].keyword == NULL &&
            !(instr->never_locks & TL_BIT(i)))
            instr->locks |= TL_BIT(i);
}

void tl_add_mutexes(tl_program *program)
{
    for (int kind = 0; program->auto_mutex && kind < TL_CORE_KINDS; kind++)
        for (uint32_t i = 0; i < program->body[kind].length; i++)
            if (program->body[kind].code[i].op->family->run != NULL)
                lock_tiles(&program->body[kind].code[i]);
}
