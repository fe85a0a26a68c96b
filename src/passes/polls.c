#include "passes/passes.h"

void tl_find_polls(tl_program *program)
{
    for (const tl_body *body = program->body; body < program->body + TL_CORE_KINDS; body++) {
        for (uint32_t i = 0; program->serial && i < body->length; i++) {
            tl_instr *instr = &body->code[i];
            instr->polls =
                instr->is_atomic && instr->result_count > 0 && instr->result[0]->uses != NULL;
            program->polls |= instr->polls;
            program->interleaves |= instr->polls && !instr->is_per_thread;
        }
    }
}
