/* Stages run in the order written. Around each, this pass adds the events that hand the slots of a
 * buffer between the cube and the vector cores. */
#include <string.h>

#include "ir/hand_over.h"
#include "ir/limits.h"
#include "passes/passes.h"

enum { MOST_STEPS_PER_MARK = 3 }; /* For each buffer. */

typedef struct buffer {
    const tl_instr *maker;
    const tl_value *forward, *backward;
    int64_t depth;
    bool *reached_by;         /* By register: whether it may point into the buffer. */
    uint32_t stages;          /* That touch it. */
    const tl_register *turns; /* Set if the other kind of core has it in a stage too. */
} buffer;

typedef struct side {
    tl_program *program;
    tl_core_kind kind;
    tl_body *body;
    buffer *buffers;
    size_t count;
    const tl_register *used_ids;
} side;

/* The first and last instructions of a stage that touch a buffer. */
typedef struct usage {
    const tl_instr *first, *last;
    bool starts_by_writing;
    unsigned pipes; /* Of all that do. A branch may skip the first or the last. */
} usage;

static bool is_named(const tl_instr *instr, const char *name)
{
    return strcmp(instr->name, name) == 0;
}

static const tl_value *operand_named(const tl_instr *instr, const char *name)
{
    for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++)
        if (strcmp(tl_operand_of(instr, i)->name, name) == 0)
            return &instr->arg[i];
    return NULL;
}

static bool reaches(const buffer *b, const tl_value *value)
{
    for (uint32_t i = 0; value->form == TL_ITEMS && i < value->count; i++)
        if (reaches(b, &value->items[i]))
            return true;
    return value->form == TL_REGISTER && b->reached_by[value->reg->index];
}

static void trace_handles(const side *s, buffer *b)
{
    b->reached_by = tl_arena_alloc(&s->program->arena, s->body->register_count * sizeof(bool));
    b->reached_by[b->maker->result[0]->index] = true;
    for (bool grew = true; grew;) {
        grew = false;
        for (const tl_instr *instr = s->body->code; instr < s->body->code + s->body->length;
             instr++) {
            if (instr->result_count == 0 || !(instr->result[0]->type.kind & TL_HANDLES))
                continue;
            bool *reached = &b->reached_by[instr->result[0]->index];
            for (int i = 0; !*reached && tl_operand_of(instr, i)->name != NULL; i++)
                grew |= *reached = reaches(b, &instr->arg[i]);
        }
    }
}

/* A vector function's entry stands for its register ops, on all the tiles that it lists. */
static bool touches(const tl_instr *instr, uint32_t traits)
{
    const tl_family *family = instr->op->family;
    return (traits & (TL_READ | TL_WRITE | TL_SCRATCH)) != 0 ||
           (family->flow != TL_FLOW_NONE && (traits & TL_TILE) && (traits & TL_LIST));
}

static usage usage_in_stage(const buffer *b, const tl_instr *begin)
{
    usage found = {0};
    for (const tl_instr *instr = begin; !is_named(instr, "stage.end"); instr++) {
        for (int i = 0; instr->exec != NULL && tl_operand_of(instr, i)->name != NULL; i++) {
            uint32_t is = tl_operand_of(instr, i)->is;
            if (!touches(instr, is) || !reaches(b, &instr->arg[i]))
                continue;
            if (found.first == NULL)
                found = (usage){instr, instr, (is & TL_WRITE) != 0};
            found.last = instr;
            found.pipes |= TL_BIT(instr->pipe);
        }
    }
    return found;
}

static bool add_buffer(side *s, const tl_instr *maker, tl_report *report)
{
    buffer b = {maker, operand_named(maker, "fwd_ids"), operand_named(maker, "bwd_ids"),
                maker->result[0]->type.length};
    if (s->count == TL_MAX_PIPELINE_BUFFERS)
        return tl_over_limit(report, maker->place, "a core's code", TL_MAX_PIPELINE_BUFFERS,
                             "buffers with fwd_ids or bwd_ids");
    if (maker->result[0]->type.kind == TL_TENSOR)
        b.depth = operand_named(maker, "depth")->constant;
    if (b.depth < 1)
        return tl_fail(report, tl_origin_of(maker), TL_INVALID_ARGUMENT,
                       "a tensor with fwd_ids or bwd_ids needs a positive depth");
    uint32_t counts[] = {b.forward->count, b.backward->count};
    for (int i = 0; i < 2; i++)
        if (counts[i] > 1 && counts[i] != b.depth)
            return tl_fail(
                report, tl_origin_of(maker), TL_INVALID_ARGUMENT,
                "%s has %u ids, but needs one for each of the %lld slots, or one for all",
                i == 0 ? "fwd_ids" : "bwd_ids", counts[i], (long long)b.depth);
    trace_handles(s, &b);
    for (uint32_t i = 0; i < s->body->length; i++)
        b.stages += is_named(&s->body->code[i], "stage.begin") &&
                    usage_in_stage(&b, &s->body->code[i]).first != NULL;
    s->buffers = tl_arena_extend(&s->program->arena, s->buffers, s->count, sizeof b);
    s->buffers[s->count++] = b;
    return true;
}

static bool declares_buffer(const tl_instr *instr)
{
    const tl_value *forward = operand_named(instr, "fwd_ids");
    return forward != NULL && forward->count + operand_named(instr, "bwd_ids")->count > 0;
}

static bool check_stages(const tl_body *body, bool *has_stages, tl_report *report)
{
    const tl_instr *open = NULL;
    int calls = 0;
    for (const tl_instr *instr = body->code; instr < body->code + body->length; instr++) {
        if (is_named(instr, "stage.begin")) {
            if (open != NULL)
                return tl_fail(report, tl_origin_of(instr), TL_INVALID_OPERATION,
                               "a stage cannot call a stage" TL_HINT
                               "take @pl.pipeline.stage off the inner function");
            if (++calls > TL_MAX_STAGE_CALLS)
                return tl_over_limit(report, instr->place, "a core's code", TL_MAX_STAGE_CALLS,
                                     "calls of stages");
            open = instr;
            *has_stages = true;
        } else if (is_named(instr, "stage.end")) {
            open = NULL;
        } else if (open != NULL && declares_buffer(instr)) {
            return tl_fail(report, tl_origin_of(instr), TL_INVALID_OPERATION,
                           "a buffer with fwd_ids or bwd_ids cannot be declared in a stage" TL_HINT
                           "declare it in the kernel, and pass it in");
        }
    }
    return open == NULL ||
           tl_fail(report, tl_origin_of(open), TL_INVALID_FORMAT, "the stage has no `stage.end`");
}

static bool same_ids(const tl_value *a, const tl_value *b)
{
    bool same = a->count == b->count;
    for (uint32_t i = 0; same && i < a->count; i++)
        same = a->items[i].constant == b->items[i].constant;
    return same;
}

/* The buffer as the other kind of core knows it, if both have it in stages. Buffers of different
 * loops may have the same ids. */
static const buffer *counterpart(const buffer *b, const side *other)
{
    const buffer *found = NULL;
    for (size_t i = 0; b->stages > 0 && i < other->count; i++) {
        const buffer *each = &other->buffers[i];
        if (each->stages > 0 && same_ids(b->forward, each->forward) &&
            same_ids(b->backward, each->backward) && (found == NULL || each->stages == b->stages))
            found = each;
    }
    return found;
}

/* Each stage uses up a signal, so one too many would hang. */
static bool check_pairing(const side *s, const buffer *b, const buffer *other, tl_report *report)
{
    bool on_cube = s->kind == TL_CUBE_CORE;
    return b->stages == other->stages ||
           tl_fail(report, tl_origin_of(b->maker), TL_INVALID_OPERATION,
                   "%u cube and %u vector stages use this buffer, but a hand-over joins one of "
                   "each" TL_HINT "merge the stages, or pass the data on in a second buffer",
                   (on_cube ? b : other)->stages, (on_cube ? other : b)->stages);
}

/* A register that starts at 0. */
static const tl_register *new_counter(const side *s)
{
    tl_body *body = s->body;
    tl_register *reg = tl_arena_alloc(&s->program->arena, sizeof *reg);
    *reg = (tl_register){"", body->register_count, {TL_SCALAR, TL_INT64}};
    body->registers = (tl_register **)tl_arena_extend(&s->program->arena, (void *)body->registers,
                                                      body->register_count, sizeof(tl_register *));
    body->registers[body->register_count++] = reg;
    return reg;
}

/* The cube can only write the vector buffer, and a vector core only L1. */
static bool produces(const side *s, const buffer *b, usage use)
{
    const tl_tile_type *tile = b->maker->result[0]->type.tile;
    return tile != NULL ? (tile->space == TL_VEC) == (s->kind == TL_CUBE_CORE)
                        : use.starts_by_writing;
}

typedef struct writer {
    const side *side;
    const tl_op *op;
    tl_instr *code;
    uint32_t length;
} writer;

static void add_step(writer *w, const tl_instr *mark, const buffer *b, tl_hand_over plan,
                     tl_pipe pipe)
{
    tl_program *program = w->side->program;
    if (plan.ids != NULL && plan.ids->count == 0)
        return;
    for (uint32_t i = 0; plan.ids != NULL && i < plan.ids->count; i++)
        program->events_used |= TL_BIT(plan.ids->items[i].constant);
    program->synchronises = true;
    plan.turns = b->turns;
    plan.used_ids = w->side->used_ids;
    plan.tensor = b->maker->result[0]->type.kind == TL_TENSOR ? b->maker->result[0] : NULL;
    plan.depth = b->depth;
    w->code[w->length++] =
        (tl_instr){.exec = w->op->family->exec,
                   .plan = memcpy(tl_arena_alloc(&program->arena, sizeof plan), &plan, sizeof plan),
                   .op = w->op,
                   .pipe = pipe,
                   .place = mark->place,
                   .order = mark->order,
                   .name = w->op->name};
}

static void add_steps(writer *w, const tl_instr *begin, const tl_instr *mark, const buffer *b)
{
    usage use = usage_in_stage(b, begin);
    if (b->turns == NULL || use.first == NULL)
        return;
    bool fills = produces(w->side, b, use);
    if (mark == begin) {
        tl_hand_over free = {TL_AWAIT_FREE, b->backward}, filled = {TL_AWAIT_FILLED, b->forward};
        if (!fills)
            add_step(w, mark, b, (tl_hand_over){TL_RECLAIM_ID, b->forward}, use.first->pipe);
        add_step(w, mark, b, fills ? free : filled, use.first->pipe);
        add_step(w, mark, b, (tl_hand_over){TL_ENTER_SLOT, .pipes = use.pipes}, use.first->pipe);
    } else {
        add_step(w, mark, b,
                 (tl_hand_over){TL_ANNOUNCE, fills ? b->forward : b->backward, .pipes = use.pipes},
                 use.last->pipe);
        add_step(w, mark, b, (tl_hand_over){TL_END_TURN}, TL_PIPE_S);
    }
}

static void rewrite(const side *s, const tl_op *op)
{
    tl_body *body = s->body;
    tl_arena *arena = &s->program->arena;
    size_t room = body->length;
    for (uint32_t i = 0; i < body->length; i++)
        room += is_named(&body->code[i], "stage.begin") ? s->count * 2 * MOST_STEPS_PER_MARK : 0;
    writer w = {s, op, tl_arena_alloc(arena, room * sizeof(tl_instr))};
    uint32_t *moved_to = tl_arena_alloc(arena, (body->length + 1) * sizeof *moved_to);
    const tl_instr *begin = NULL;
    for (uint32_t i = 0; i < body->length; i++) {
        const tl_instr *instr = &body->code[i];
        moved_to[i] = w.length;
        w.code[w.length++] = *instr;
        begin = is_named(instr, "stage.begin") ? instr : begin;
        bool ends = begin != NULL && is_named(instr, "stage.end");
        for (size_t k = 0; (instr == begin || ends) && k < s->count; k++)
            add_steps(&w, begin, instr, &s->buffers[k]);
        begin = ends ? NULL : begin;
    }
    moved_to[body->length] = w.length;
    for (tl_instr *instr = w.code; instr < w.code + w.length; instr++)
        for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++)
            if (instr->arg[i].form == TL_TARGET)
                instr->arg[i].constant = moved_to[instr->arg[i].constant];
    body->code = w.code;
    body->length = w.length;
}

bool tl_add_hand_overs(tl_program *program, const tl_op *hand_over, tl_report *report)
{
    side sides[TL_CORE_KINDS];
    for (int kind = 0; kind < TL_CORE_KINDS; kind++) {
        side *s = &sides[kind];
        *s = (side){program, (tl_core_kind)kind, &program->body[kind]};
        bool has_stages = false;
        if (s->body->length > 0 && !check_stages(s->body, &has_stages, report))
            return false;
        for (uint32_t i = 0; has_stages && i < s->body->length; i++)
            if (declares_buffer(&s->body->code[i]) && !add_buffer(s, &s->body->code[i], report))
                return false;
    }
    for (int kind = 0; kind < TL_CORE_KINDS; kind++) {
        side *s = &sides[kind];
        if (s->count == 0)
            continue;
        s->used_ids = new_counter(s);
        for (buffer *b = s->buffers; b < s->buffers + s->count; b++) {
            const buffer *other = counterpart(b, &sides[TL_CORE_KINDS - 1 - kind]);
            if (other == NULL)
                continue;
            if (!check_pairing(s, b, other, report))
                return false;
            b->turns = new_counter(s);
        }
        rewrite(s, hand_over);
    }
    return true;
}
