#include "passes/passes.h"

#include "ir/regions.h"

static tl_instr guard_for(tl_arena *arena, const tl_op *guard, const tl_instr *user,
                          tl_register *reg)
{
    tl_value *arg = tl_arena_alloc(arena, sizeof *arg);
    *arg = (tl_value){.form = TL_REGISTER, .reg = reg};
    return (tl_instr){.exec = guard->family->exec,
                      .op = guard,
                      .name = guard->name,
                      .arg = arg,
                      .place = user->place,
                      .order = user->order};
}

static void guard_body(tl_program *program, tl_body *body, const tl_op *guard, const tl_op *end)
{
    tl_arena *arena = &program->arena;
    tl_unassigned_use *uses = NULL;
    size_t use_count = tl_find_unassigned_uses(arena, body, &uses), next_use = 0;
    tl_instr *code = tl_arena_alloc(arena, (body->length + use_count + 1) * sizeof *code);
    uint32_t *moved_to = tl_arena_alloc(arena, (body->length + 1) * sizeof *moved_to);
    uint32_t length = 0;
    for (uint32_t i = 0; i < body->length; i++) {
        moved_to[i] = length;
        for (; next_use < use_count && uses[next_use].position == i; next_use++)
            code[length++] = guard_for(arena, guard, &body->code[i], uses[next_use].reg);
        code[length++] = body->code[i];
    }
    moved_to[body->length] = length;
    code[length++] = (tl_instr){
        .exec = end->family->exec, .op = end, .name = end->name, .place = program->place};
    tl_replace_code(body, code, length, moved_to);
}

bool tl_add_guards(tl_program *program, const tl_op *guard, const tl_op *end, tl_report *report)
{
    for (tl_body *body = program->body; body < program->body + TL_CORE_KINDS; body++) {
        if (!body->present)
            continue;
        if (!tl_find_regions(program, body, report))
            return false;
        guard_body(program, body, guard, end);
        if (!tl_find_regions(program, body, report))
            return false;
    }
    return true;
}
