#include "passes/passes.h"

#include <stdalign.h>

#include "ir/limits.h"

enum { CACHE_LINE_BYTES = 64 };

static void note_access(tl_program *program, const tl_value *value, uint32_t is)
{
    if (!(tl_kind_of(value) & (TL_TENSOR | TL_POINTER)))
        return;
    for (uint64_t rest = value->reg->type.params; rest != 0; rest &= rest - 1) {
        for (uint32_t i = __builtin_ctzll(rest); i < program->param_count; i += 64) {
            tl_param *param = &program->params[i].public;
            param->read |= param->kind != TL_PARAM_SCALAR && (is & TL_READ) != 0;
            param->written |= param->kind != TL_PARAM_SCALAR && (is & TL_WRITE) != 0;
        }
    }
}

static void connect(tl_program *program, tl_body *body, tl_instr *instr, const uint32_t *moved_to)
{
    for (uint32_t i = 0; i < instr->result_count; i++)
        instr->dst[i] = instr->result[i]->index;
    for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++) {
        const tl_value *value = &instr->arg[i];
        if (value->form == TL_REGISTER)
            instr->src[i] = value->reg->index;
        if (value->form == TL_TARGET)
            instr->target = &body->code[moved_to[value->constant]];
        note_access(program, value, tl_operand_of(instr, i)->is | (instr->is_atomic ? TL_READ : 0));
    }
    if (instr->storage_size % CACHE_LINE_BYTES == 0 && instr->storage_size > 0) /* Registers. */
        body->storage_size += -body->storage_size % CACHE_LINE_BYTES;
    instr->storage = (uint32_t)body->storage_size;
    body->storage_size +=
        (instr->storage_size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
}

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

static void link_body(tl_program *program, tl_body *body, const tl_op *guard, const tl_op *end)
{
    tl_arena *arena = &program->arena;
    tl_doubt *doubts = NULL;
    size_t doubt_count = tl_find_doubts(arena, body, &doubts), next_doubt = 0;
    tl_instr *code = tl_arena_alloc(arena, (body->length + doubt_count + 1) * sizeof *code);
    uint32_t *moved_to = tl_arena_alloc(arena, (body->length + 1) * sizeof *moved_to);
    uint32_t length = 0;
    for (uint32_t i = 0; i < body->length; i++) {
        moved_to[i] = length;
        for (; next_doubt < doubt_count && doubts[next_doubt].position == i; next_doubt++)
            code[length++] = guard_for(arena, guard, &body->code[i], doubts[next_doubt].reg);
        if (body->code[i].exec != NULL)
            code[length++] = body->code[i];
    }
    moved_to[body->length] = length;
    code[length++] = (tl_instr){
        .exec = end->family->exec, .op = end, .name = end->name, .place = program->place};

    body->code = code;
    body->length = length;
    for (uint32_t i = 0; i < length; i++)
        connect(program, body, &code[i], moved_to);
    body->initial = tl_arena_alloc(arena, body->register_count * sizeof *body->initial);
    for (uint32_t i = 0; i < body->register_count; i++) {
        const tl_register *reg = body->registers[i];
        body->initial[i].u = reg->is_variable ? TL_UNASSIGNED : reg->value.u;
    }
}

static const tl_instr *first_beyond_storage(const tl_body *body)
{
    const tl_instr *instr = body->code;
    while (instr + 1 < body->code + body->length && instr[1].storage <= TL_MAX_STORAGE_BYTES)
        instr++;
    return instr;
}

bool tl_link(tl_program *program, const tl_op *guard, const tl_op *end, tl_report *report)
{
    for (int kind = 0; kind < TL_CORE_KINDS; kind++) {
        tl_body *body = &program->body[kind];
        if (body->present)
            link_body(program, body, guard, end);
        if (body->storage_size > TL_MAX_STORAGE_BYTES)
            return tl_over_limit(report, first_beyond_storage(body)->place, "a core's code",
                                 TL_MAX_STORAGE_BYTES, "bytes of handles, registers and structs");
    }
    return true;
}
