/* Stages run in the order written. Around each, this pass adds the events that hand the slots of a
 * buffer between the cube and the vector cores, and a clock that says when the device would run it.
 */
#include <string.h>

#include "ir/group_plan.h"
#include "ir/hand_over.h"
#include "ir/index.h"
#include "ir/limits.h"
#include "ir/stages.h"
#include "ir/verify.h"
#include "passes/passes.h"

typedef struct user {
    const tl_stage *stage;
    tl_usage usage;
} user;

typedef struct buffer {
    const tl_instr *maker;
    tl_buffer_ids ids;
    bool *reached_by;         /* By register: whether it may point into the buffer. */
    uint32_t stages;          /* That touch it, */
    user *users;              /* and which they are. */
    const tl_register *turns; /* Set if the other kind of core has it in a stage too. */
} buffer;

/* One end of the event that keeps a producer off bytes that its consumer's core uses again. */
typedef struct reuse {
    const buffer *buffer;
    const tl_instr *stage; /* Its `stage.begin`. */
    tl_hand_over plan;
    tl_pipe pipe;
} reuse;

typedef struct side {
    tl_program *program;
    tl_core_kind kind;
    tl_body *body;
    buffer *buffers;
    size_t count;
    const tl_register *used_ids;
    reuse *reuses;
    size_t reuse_count;
    const tl_register **pending; /* Room for all registers. */
    bool is_clocked;  /* `preload` reorders its stages, so they tell the device's time. */
    bool knows_waits; /* The hand-overs of the buffers are all that orders the two kinds of core. */
} side;

static void add_origin(const side *s, buffer *b, const tl_instr *maker)
{
    if (b->reached_by == NULL)
        b->reached_by = tl_arena_alloc(&s->program->arena, s->body->register_count * sizeof(bool));
    tl_trace_handles(maker, b->reached_by, s->pending);
}

static tl_usage usage_in_stage(const buffer *b, const tl_instr *begin)
{
    return tl_usage_in_stage(b->reached_by, begin);
}

/* For tl_refuse_by. */
static tl_verifier verifier_at(const side *s, const tl_instr *instr, tl_report *report)
{
    return (tl_verifier){s->program, s->body, s->kind, &s->body->code[instr - s->body->code],
                         .report = report};
}

static bool add_buffer(side *s, const tl_instr *maker, tl_report *report)
{
    buffer b = {maker, tl_ids_of_buffer(maker)};
    tl_verifier v = verifier_at(s, maker, report);
    if (s->count == TL_MAX_PIPELINE_BUFFERS)
        return tl_over_limit(report, maker->place, "a core's code", TL_MAX_PIPELINE_BUFFERS,
                             "buffers with fwd_ids or bwd_ids");
    if (b.ids.depth < 1)
        return tl_refuse_by(&v, "pipeline-event-ids",
                            "a tensor with fwd_ids or bwd_ids needs a positive depth");
    uint32_t counts[] = {b.ids.forward->count, b.ids.backward->count};
    for (int i = 0; i < 2; i++)
        if (counts[i] > 1 && counts[i] != b.ids.depth)
            return tl_refuse_by(
                &v, "pipeline-event-ids",
                "%s has %u ids, but needs one for each of the %lld slots, or one for all",
                i == 0 ? "fwd_ids" : "bwd_ids", counts[i], (long long)b.ids.depth);
    for (uint32_t i = 0; i < counts[0] + counts[1]; i++)
        s->program->events_used |=
            TL_BIT((i < counts[0] ? b.ids.forward->items[i] : b.ids.backward->items[i - counts[0]])
                       .constant);
    add_origin(s, &b, maker);
    for (const tl_instr *instr = s->body->code; instr < s->body->code + s->body->length; instr++) {
        tl_usage use = tl_opens_stage(instr) ? usage_in_stage(&b, instr) : (tl_usage){0};
        if (use.first == NULL)
            continue;
        b.users = tl_arena_extend(&s->program->arena, b.users, b.stages, sizeof *b.users);
        b.users[b.stages++] = (user){instr->plan, use};
    }
    s->buffers = tl_arena_extend(&s->program->arena, s->buffers, s->count, sizeof b);
    s->buffers[s->count++] = b;
    return true;
}

static bool check_stages(const side *s, bool *has_stages, tl_report *report)
{
    const tl_body *body = s->body;
    int calls = 0;
    for (uint32_t at = 0; at < body->length; at++) {
        const tl_instr *begin = &body->code[at];
        if (!tl_opens_stage(begin))
            continue;
        if (++calls > TL_MAX_STAGE_CALLS)
            return tl_over_limit(report, begin->place, "a core's code", TL_MAX_STAGE_CALLS,
                                 "calls of stages");
        for (const tl_instr *instr = begin; instr < tl_end_of_stage(begin); instr++) {
            tl_verifier v = verifier_at(s, instr, report);
            if (tl_declares_buffer(instr))
                return tl_refuse_by(
                    &v, "pipeline-buffer-in-stage",
                    "a buffer with fwd_ids or bwd_ids cannot be declared in a stage" TL_HINT
                    "declare it in the kernel, and pass it in");
        }
    }
    *has_stages = calls > 0;
    return true;
}

/* The buffer as the other kind of core knows it, if both have it in stages. Buffers of different
 * loops may have the same ids. */
static const buffer *counterpart(const buffer *b, const side *other)
{
    const buffer *found = NULL;
    for (size_t i = 0; b->stages > 0 && i < other->count; i++) {
        const buffer *each = &other->buffers[i];
        if (each->stages > 0 && tl_same_buffer_ids(b->ids, each->ids) &&
            (found == NULL || each->stages == b->stages))
            found = each;
    }
    return found;
}

/* Each stage uses up a signal, so one too many would hang. */
static bool check_pairing(const side *s, const buffer *b, const buffer *other, tl_report *report)
{
    bool on_cube = s->kind == TL_CUBE_CORE;
    tl_verifier v = verifier_at(s, b->maker, report);
    return b->stages == other->stages ||
           tl_refuse_by(
               &v, "pipeline-buffer-pairing",
               "%u cube and %u vector stages use this buffer, but a hand-over joins one of "
               "each" TL_HINT "merge the stages, or pass the data on in a second buffer",
               (on_cube ? b : other)->stages, (on_cube ? other : b)->stages);
}

/* A register that starts at 0. */
static const tl_register *new_counter(const side *s)
{
    tl_body *body = s->body;
    tl_register *reg = tl_arena_alloc(&s->program->arena, sizeof *reg);
    *reg = (tl_register){"", .index = body->register_count, .type = {TL_SCALAR, TL_INT64}};
    body->registers = (tl_register **)tl_arena_extend(&s->program->arena, (void *)body->registers,
                                                      body->register_count, sizeof(tl_register *));
    body->registers[body->register_count++] = reg;
    return reg;
}

/* The cube can only write the vector buffer, and a vector core only L1. */
static bool produces(const side *s, const buffer *b, tl_usage use)
{
    const tl_tile_type *tile = b->maker->result[0]->type.tile;
    return tile != NULL ? (tile->space == TL_VEC) == (s->kind == TL_CUBE_CORE)
                        : use.starts_by_writing;
}

/* The next stage after `from` that touches the buffer, or NULL. With `from` NULL, the first. */
static const tl_instr *next_stage(const side *s, const buffer *b, const tl_instr *from)
{
    const tl_instr *end = s->body->code + s->body->length;
    for (const tl_instr *instr = from != NULL ? from + 1 : s->body->code; instr < end; instr++)
        if (tl_opens_stage(instr) && usage_in_stage(b, instr).first != NULL)
            return instr;
    return NULL;
}

/* Whether no jump enters or leaves the code between two stages, so that they run equally often. */
static bool run_together(const tl_body *body, const tl_instr *first, const tl_instr *second)
{
    int64_t from = first - body->code, to = second - body->code;
    for (int64_t at = 0; at < body->length; at++) {
        const tl_instr *instr = &body->code[at];
        for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++) {
            int64_t target = instr->arg[i].constant;
            if (instr->arg[i].form == TL_TARGET &&
                (at > from && at < to) != (target > from && target <= to))
                return false;
        }
    }
    return true;
}

/* A list of one event id that the kernel leaves free, or NULL. */
static const tl_value *take_free_event(tl_program *program)
{
    uint32_t free_ids = ~program->events_used & (TL_BIT(TL_EVENT_IDS) - 1);
    if (free_ids == 0)
        return NULL;
    tl_value *list = tl_arena_alloc(&program->arena, 2 * sizeof *list);
    list[0] = (tl_value){.form = TL_ITEMS, .count = 1, .items = &list[1]};
    list[1].constant = 31 - __builtin_clz(free_ids);
    program->events_used |= TL_BIT(list[1].constant);
    return list;
}

static void add_reuse(side *s, reuse end)
{
    s->reuses = tl_arena_extend(&s->program->arena, s->reuses, s->reuse_count, sizeof end);
    s->reuses[s->reuse_count++] = end;
}

/* Other groups may lie on a buffer's bytes. If its consumer or a later stage of that loop uses
 * them, the producer's next turn waits for the last such stage. */
static void guard_reuse(side *s, const buffer *b, side *other, const buffer *filled)
{
    buffer sharers = {0};
    for (const tl_instr *instr = s->body->code; instr < s->body->code + s->body->length; instr++)
        if (instr != b->maker && instr->result_count > 0 && tl_groups_overlap(instr, b->maker))
            add_origin(s, &sharers, instr);
    if (sharers.reached_by == NULL)
        return;
    const tl_instr *consumer = NULL, *producer = NULL;
    for (uint32_t i = 0; i < b->stages; i++) {
        consumer = next_stage(s, b, consumer);
        producer = next_stage(other, filled, producer);
        reuse last = {b, .plan = {TL_ANNOUNCE}};
        for (const tl_instr *stage = consumer; stage != NULL;
             stage = next_stage(s, &sharers, stage)) {
            tl_usage use = usage_in_stage(&sharers, stage);
            if (use.first == NULL || !run_together(s->body, consumer, stage))
                continue;
            last.stage = stage;
            last.pipe = use.last->pipe;
            last.plan.pipes |= use.pipes;
        }
        if (last.stage == NULL)
            continue;
        last.plan.ids = take_free_event(s->program);
        if (last.plan.ids == NULL)
            return;
        add_reuse(s, last);
        add_reuse(other, (reuse){filled,
                                 producer,
                                 {TL_AWAIT_FREE, last.plan.ids},
                                 usage_in_stage(filled, producer).first->pipe});
    }
}

typedef struct writer {
    const side *side;
    const tl_op *op;
    tl_insertion *added;
    size_t count;
    const tl_register *turns; /* Counts those of the pipeline being written. */
} writer;

static void insert_step(writer *w, const tl_instr *mark, tl_hand_over plan, tl_pipe pipe)
{
    tl_arena *arena = &w->side->program->arena;
    w->added = tl_arena_extend(arena, w->added, w->count, sizeof *w->added);
    w->added[w->count++] =
        (tl_insertion){(uint32_t)(mark - w->side->body->code) + 1,
                       {NULL, w->op->name, mark->place, mark->order, .op = w->op, .pipe = pipe,
                        .plan = memcpy(tl_arena_alloc(arena, sizeof plan), &plan, sizeof plan)}};
}

static void add_step(writer *w, const tl_instr *mark, const buffer *b, tl_hand_over plan,
                     tl_pipe pipe)
{
    if (plan.ids != NULL && plan.ids->count == 0)
        return;
    w->side->program->synchronises = true;
    plan.turns = b->turns;
    plan.used_ids = w->side->used_ids;
    plan.tensor = b->maker->result[0]->type.kind == TL_TENSOR ? b->maker->result[0] : NULL;
    plan.depth = b->ids.depth;
    insert_step(w, mark, plan, pipe);
}

/* The latest time of the other kind of core that this one has waited for when it runs `stage` for
 * turn 0. Each wait stands before a stage that uses a buffer, and is for that stage's neighbour. */
static int64_t horizon_of(const side *s, const tl_stage *stage)
{
    int64_t horizon = tl_stage_time(stage->pipeline, -TL_MOST_BEATS, 0);
    for (const buffer *b = s->buffers; b < s->buffers + s->count; b++) {
        for (size_t i = 0; b->turns != NULL && i < b->stages; i++) {
            const tl_stage *waiter = b->users[i].stage;
            bool fills = produces(s, b, b->users[i].usage);
            if (waiter->pipeline != stage->pipeline ||
                (fills ? b->ids.backward : b->ids.forward)->count == 0)
                continue;
            int64_t turn = stage->delay - waiter->delay - (waiter->position > stage->position);
            int64_t partner = waiter->position + (fills ? 1 : -1);
            int64_t slots = b->ids.depth < TL_MOST_BEATS ? b->ids.depth : TL_MOST_BEATS;
            int64_t time = tl_stage_time(
                stage->pipeline,
                turn - (fills ? slots : 0) + tl_stage_delay(partner, stage->preload), partner);
            horizon = time > horizon ? time : horizon;
        }
    }
    return horizon;
}

/* What follows a stage outside any other has no delay. */
static void add_clock_step(writer *w, const tl_instr *begin, const tl_instr *mark)
{
    const side *s = w->side;
    const tl_stage *stage = begin->plan;
    bool starts_turn = mark == begin && (stage->position < 2 || w->turns == NULL);
    if (starts_turn)
        w->turns = new_counter(s);
    tl_hand_over plan = {starts_turn ? TL_START_TURN : TL_SET_CLOCK, .turns = w->turns,
                         .clock = s->body->stage_clock};
    plan.time = mark == begin ? tl_stage_time(stage->pipeline, stage->delay, stage->position)
                              : tl_stage_time(stage->pipeline, 0, stage->position) + 1;
    bool is_exact = mark == begin && s->knows_waits && stage->preload > 0;
    plan.horizon = is_exact ? horizon_of(s, stage) : plan.time;
    insert_step(w, mark, plan, TL_PIPE_S);
}

static void add_steps(writer *w, const tl_instr *begin, const tl_instr *mark, const buffer *b)
{
    tl_usage use = usage_in_stage(b, begin);
    if (b->turns == NULL || use.first == NULL)
        return;
    bool fills = produces(w->side, b, use);
    if (mark == begin) {
        tl_hand_over free = {TL_AWAIT_FREE, b->ids.backward},
                     filled = {TL_AWAIT_FILLED, b->ids.forward};
        if (!fills)
            add_step(w, mark, b, (tl_hand_over){TL_RECLAIM_ID, b->ids.forward}, use.first->pipe);
        add_step(w, mark, b, fills ? free : filled, use.first->pipe);
        add_step(w, mark, b, (tl_hand_over){TL_ENTER_SLOT, .pipes = use.pipes}, use.first->pipe);
    } else {
        add_step(w, mark, b,
                 (tl_hand_over){TL_ANNOUNCE, fills ? b->ids.forward : b->ids.backward,
                                .pipes = use.pipes},
                 use.last->pipe);
        add_step(w, mark, b, (tl_hand_over){TL_END_TURN}, TL_PIPE_S);
    }
}

/* The steps come right after the marks at each end of a stage. */
static bool rewrite(const side *s, const tl_op *op, tl_report *report)
{
    writer w = {s, op};
    for (const tl_instr *begin = s->body->code; begin < s->body->code + s->body->length; begin++) {
        for (int ends = 0; tl_opens_stage(begin) && ends < 2; ends++) {
            const tl_instr *mark = ends ? tl_end_of_stage(begin) : begin;
            if (s->is_clocked)
                add_clock_step(&w, begin, mark);
            for (size_t i = 0; i < s->reuse_count; i++) {
                const reuse *r = &s->reuses[i];
                if (r->stage == begin && (r->plan.step == TL_ANNOUNCE) == ends)
                    add_step(&w, mark, r->buffer, r->plan, r->pipe);
            }
            for (size_t i = 0; i < s->count; i++)
                add_steps(&w, begin, mark, &s->buffers[i]);
        }
    }
    return tl_insert_instrs(&s->program->arena, s->body, w.added, w.count, false, report);
}

static bool pair_buffers(side *s, side *other, tl_report *report)
{
    for (size_t i = 0; i < s->count; i++) {
        buffer *b = &s->buffers[i];
        const buffer *twin = counterpart(b, other);
        if (twin == NULL)
            continue;
        if (!check_pairing(s, b, twin, report))
            return false;
        b->turns = new_counter(s);
        if (tl_group_plan_of(b->maker) != NULL && !produces(s, b, (tl_usage){0}))
            guard_reuse(s, b, other, twin);
    }
    return true;
}

bool tl_add_hand_overs(tl_program *program, const tl_op *hand_over, tl_report *report)
{
    side sides[TL_CORE_KINDS];
    bool syncs_by_hand = program->events_used != 0 || program->gathers_blocks || program->polls;
    for (int kind = 0; kind < TL_CORE_KINDS; kind++) {
        side *s = &sides[kind];
        *s = (side){program, (tl_core_kind)kind, &program->body[kind]};
        bool has_stages = false;
        if (s->body->length > 0 && !check_stages(s, &has_stages, report))
            return false;
        if (has_stages)
            s->pending = (const tl_register **)tl_arena_alloc(
                &program->arena, s->body->register_count * sizeof(tl_register *));
        for (uint32_t i = 0; has_stages && i < s->body->length; i++)
            if (tl_declares_buffer(&s->body->code[i]) && !add_buffer(s, &s->body->code[i], report))
                return false;
    }
    for (int kind = 0; kind < TL_CORE_KINDS; kind++)
        if (!pair_buffers(&sides[kind], &sides[TL_CORE_KINDS - 1 - kind], report))
            return false;
    for (int kind = 0; kind < TL_CORE_KINDS; kind++) {
        side *s = &sides[kind];
        s->is_clocked = program->overlaps_stages && s->pending != NULL;
        s->knows_waits = !syncs_by_hand && s->reuse_count == 0;
        if (s->is_clocked) {
            s->body->stage_clock = new_counter(s);
            new_counter(s);
        }
        if (s->count > 0 || s->is_clocked) {
            s->used_ids = new_counter(s);
            if (!rewrite(s, hand_over, report))
                return false;
        }
    }
    return true;
}
