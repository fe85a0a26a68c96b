#include "passes/passes.h"

#define VECTOR TL_BIT(TL_VECTOR_CORE)
#define CUBE TL_BIT(TL_CUBE_CORE)

static unsigned cores_for(const tl_instr *instr)
{
    if (instr->cores != 0)
        return instr->cores;
    if (instr->pipe == TL_PIPE_V)
        return VECTOR;
    if (instr->pipe == TL_PIPE_M || instr->pipe == TL_PIPE_MTE1 || instr->pipe == TL_PIPE_FIX)
        return CUBE;
    unsigned cores = VECTOR | CUBE;
    for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++) {
        if (tl_kind_of(&instr->arg[i]) == TL_TILE &&
            (tl_operand_of(instr, i)->is & (TL_READ | TL_WRITE))) {
            if (tl_tile_type_of(instr, i)->space == TL_VEC)
                return VECTOR;
            cores = CUBE;
        }
    }
    return cores;
}

bool tl_assign_cores(tl_program *program, tl_report *report)
{
    bool mixed = program->body[TL_VECTOR_CORE].present && program->body[TL_CUBE_CORE].present;
    for (int kind = 0; kind < TL_CORE_KINDS; kind++) {
        const tl_body *body = &program->body[kind];
        const char *other = tl_core_kind_names[TL_CORE_KINDS - 1 - kind];
        int64_t section_end = -1;
        for (uint32_t i = 0; i < body->length; i++) {
            tl_instr *instr = &body->code[i];
            if (instr->op->family->opens == TL_SECTION && instr->opened->last > section_end)
                section_end = instr->opened->last;
            if (instr->is_dropped || (cores_for(instr) & TL_BIT(kind)))
                continue;
            if (i <= section_end || !mixed)
                return tl_fail(report, tl_origin_of(instr), TL_INVALID_OPERATION,
                               "only a %s core can run this, but it stands in %s code" TL_HINT
                               "move it under `with pl.section_%s():`",
                               other, tl_core_kind_names[kind], other);
            for (uint32_t k = i; k <= (instr->opened != NULL ? instr->opened->last : i); k++)
                body->code[k].is_dropped = true;
        }
    }
    return true;
}
