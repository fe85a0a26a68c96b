#include "ir/index.h"
#include "passes/passes.h"

static bool guard_body(tl_program *program, tl_body *body, const tl_op *guard, const tl_op *end,
                       tl_report *report)
{
    tl_arena *arena = &program->arena;
    tl_unassigned_use *uses = NULL;
    size_t count = tl_find_unassigned_uses(arena, body, &uses);
    tl_insertion *added = tl_arena_alloc(arena, (count + 1) * sizeof *added);
    for (size_t i = 0; i < count; i++) {
        const tl_instr *user = &body->code[uses[i].position];
        tl_value *arg = tl_arena_alloc(arena, sizeof *arg);
        *arg = (tl_value){.form = TL_REGISTER, .reg = uses[i].reg};
        added[i] =
            (tl_insertion){uses[i].position,
                           {NULL, guard->name, user->place, user->order, .op = guard, .arg = arg}};
    }
    added[count] = (tl_insertion){body->length, {NULL, end->name, program->place, .op = end}};
    return tl_insert_instrs(arena, body, added, count + 1, true, report);
}

bool tl_add_guards(tl_program *program, const tl_op *guard, const tl_op *end, tl_report *report)
{
    for (tl_body *body = program->body; body < program->body + TL_CORE_KINDS; body++)
        if (body->present && !guard_body(program, body, guard, end, report))
            return false;
    return true;
}
