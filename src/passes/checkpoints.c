#include "passes/passes.h"

/* Work counts in bytes of a tile. Between two checkpoints lies under a millisecond of it, so even
 * a turn whose every jump avoids them is short. */
enum { WORK_BETWEEN_CHECKPOINTS = 16 << 10, WORK_OF_ANY_INSTRUCTION = 64, WORK_OF_A_CALL = 256 };

static size_t work_of(const tl_instr *instr)
{
    if (instr->op->family->run == NULL)
        return WORK_OF_ANY_INSTRUCTION;
    size_t work = WORK_OF_A_CALL;
    for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++)
        if (tl_kind_of(&instr->arg[i]) == TL_TILE)
            work += tl_tile_type_of(instr, i)->bytes;
    return work;
}

void tl_add_checkpoints(tl_program *program, tl_exec_fn *checkpoint)
{
    for (int kind = 0; kind < TL_CORE_KINDS; kind++) {
        const tl_body *body = &program->body[kind];
        size_t work = 0;
        for (uint32_t i = 0; i < body->length; i++) {
            tl_instr *instr = &body->code[i];
            work += work_of(instr);
            if (work >= WORK_BETWEEN_CHECKPOINTS) {
                instr->own_exec = instr->exec;
                instr->exec = checkpoint;
                work = 0;
            }
        }
    }
}
