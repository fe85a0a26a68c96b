#include "rules/pipeline_buffers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ir/group_plan.h"
#include "ir/limits.h"
#include "ir/stages.h"
#include "rules/judge.h"

typedef struct buffer {
    const tl_instr *maker;
    tl_buffer_ids ids;
    bool *reached;
} buffer;

typedef struct side {
    const tl_body *body;
    const tl_instr **stages; /* Their `stage.begin`. */
    size_t stage_count;
    buffer *buffers;
    size_t buffer_count;
    const tl_register **pending;
    bool *reached; /* Room to trace one more group. */
} side;

typedef struct user {
    tl_stage stage;
    const side *side;
} user;

typedef struct survey {
    tl_program *program;
    side sides[TL_CORE_KINDS];
    user *users; /* Room for all stages. */
} survey;

#define BREACH(s, instr, id, ...)                                                                  \
    tl_report_breach(&(s)->program->breaches, tl_origin_of(instr), tl_rule_named(id),              \
                     (s)->program->api, __VA_ARGS__)

static const char *name_of(const tl_instr *maker)
{
    return maker->result[0]->name[0] != 0 ? maker->result[0]->name : maker->name;
}

/* False if a stage does not say where it stands, or past the limits that the pipeline pass
 * enforces. */
static bool list_side(tl_arena *arena, side *s)
{
    const tl_instr *end = s->body->code + s->body->length;
    for (uint32_t i = 0; i < s->body->length; i++) {
        const tl_instr *instr = &s->body->code[i];
        if (!tl_opens_stage(instr))
            continue;
        if (instr->plan == NULL || s->stage_count == TL_MAX_STAGE_CALLS)
            return false;
        s->stages = (const tl_instr **)tl_arena_extend(arena, (void *)s->stages, s->stage_count,
                                                       sizeof(tl_instr *));
        s->stages[s->stage_count++] = instr;
    }
    if (s->stage_count == 0)
        return true;
    s->pending = (const tl_register **)tl_arena_alloc(arena, s->body->register_count *
                                                                 sizeof(tl_register *));
    s->reached = tl_arena_alloc(arena, s->body->register_count);
    for (const tl_instr *instr = s->body->code; instr < end; instr++) {
        if (!tl_declares_buffer(instr))
            continue;
        if (s->buffer_count == TL_MAX_PIPELINE_BUFFERS)
            return false;
        buffer b = {instr, tl_ids_of_buffer(instr), tl_arena_alloc(arena, s->body->register_count)};
        tl_trace_handles(instr, b.reached, s->pending);
        s->buffers = tl_arena_extend(arena, s->buffers, s->buffer_count, sizeof b);
        s->buffers[s->buffer_count++] = b;
    }
    return true;
}

/* The buffer as the other kind of core knows it. Buffers of different loops may have the same ids.
 */
static const buffer *counterpart(const buffer *b, const side *other)
{
    const buffer *found = NULL;
    for (size_t i = 0; i < other->buffer_count; i++) {
        const buffer *each = &other->buffers[i];
        if (tl_same_buffer_ids(b->ids, each->ids) &&
            (found == NULL || each->maker->place == b->maker->place))
            found = each;
    }
    return found;
}

static size_t list_users(const side *s, const buffer *b, user *users)
{
    size_t count = 0;
    for (size_t i = 0; b != NULL && i < s->stage_count; i++)
        if (tl_usage_in_stage(b->reached, s->stages[i]).first != NULL)
            users[count++] = (user){*(const tl_stage *)s->stages[i]->plan, s};
    return count;
}

static int compare_users(const void *first, const void *second)
{
    const tl_stage *a = first, *b = second;
    return (int)(a->pipeline != b->pipeline ? a->pipeline - b->pipeline
                                            : a->position - b->position);
}

/* `users` are those of one pipeline, in order. */
static void judge_hand_over(const survey *s, const buffer *b, const user *users, size_t count)
{
    const char *name = name_of(b->maker);
    const tl_stage *producer = &users[0].stage, *consumer = &users[count - 1].stage;
    int64_t needed = consumer->delay - producer->delay + 1;
    if (count == 1)
        BREACH(s, b->maker, "pipeline-buffer-users", "in its loop, only `%s` uses `%s`",
               producer->name, name);
    else if (count > 2 || users[0].side == users[1].side)
        BREACH(s, b->maker, "pipeline-buffer-users", "%zu stages use `%s`, from `%s` to `%s`%s",
               count, name, producer->name, consumer->name, count == 2 ? ", on one core" : "");
    else if (consumer->position != producer->position + 1)
        BREACH(s, b->maker, "pipeline-buffer-neighbours",
               "`%s` goes from `%s` to `%s`, past the stages between them", name, producer->name,
               consumer->name);
    if (count == 2 && users[0].side != users[1].side && b->ids.depth < needed)
        BREACH(s, b->maker, "pipeline-buffer-slots",
               "`%s` needs %" PRId64 " slots and has %" PRId64 ", because under preload=%" PRId64
               " `%s` runs ahead of `%s`",
               name, needed, b->ids.depth, producer->preload, producer->name, consumer->name);
}

static void judge_users(const survey *s, const side *own, const side *other, const buffer *b)
{
    size_t count = list_users(own, b, s->users);
    count += list_users(other, counterpart(b, other), s->users + count);
    if (count == 0)
        BREACH(s, b->maker, "pipeline-buffer-users", "no stage uses `%s`", name_of(b->maker));
    qsort(s->users, count, sizeof *s->users, compare_users);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && s->users[end].stage.pipeline == s->users[first].stage.pipeline)
            end++;
        judge_hand_over(s, b, s->users + first, end - first);
    }
}

static bool have_different_locks(const tl_group_plan *a, const tl_group_plan *b)
{
    for (uint32_t i = 0; a->slots->mutex_ids != 0 && b->slots->mutex_ids != 0 && i < a->depth; i++)
        if (a->slots[i].mutex_ids != b->slots[i].mutex_ids)
            return true;
    return false;
}

/* PyPTO looks for groups in the kernel's own lines. It does not see one that a helper declares,
 * unless that is handed to the stages. */
static bool is_known_to_pipeline(const side *own, const tl_instr *maker)
{
    if (maker->place == NULL || maker->place->caller == NULL)
        return true;
    memset(own->reached, 0, own->body->register_count);
    tl_trace_handles(maker, own->reached, own->pending);
    for (size_t i = 0; i < own->stage_count; i++)
        if (tl_usage_in_stage(own->reached, own->stages[i]).first != NULL)
            return true;
    return false;
}

/* Also marks the groups that lie on the buffer's bytes in `tracked`. */
static void judge_sharers(const survey *s, const side *own, const buffer *b, bool *tracked)
{
    const tl_instr *earlier = NULL, *end = own->body->code + own->body->length;
    for (const tl_instr *instr = own->body->code; instr < end; instr++) {
        if (instr == b->maker || !tl_groups_overlap(instr, b->maker) ||
            !is_known_to_pipeline(own, instr))
            continue;
        tl_trace_handles(instr, tracked, own->pending);
        const tl_group_plan *mine = tl_group_plan_of(b->maker), *theirs = tl_group_plan_of(instr);
        if (earlier != NULL)
            BREACH(s, instr, "pipeline-reuse-pairs", "`%s` and `%s` both lie on the bytes of `%s`",
                   name_of(earlier), name_of(instr), name_of(b->maker));
        if (mine->depth != theirs->depth)
            BREACH(s, instr, "pipeline-reuse-slots",
                   "`%s` has %u slots, and lies on the %u of `%s`", name_of(instr), theirs->depth,
                   mine->depth, name_of(b->maker));
        else if (have_different_locks(mine, theirs))
            BREACH(s, instr, "pipeline-reuse-locks",
                   "`%s` lies on the bytes of `%s`, but has other mutex ids", name_of(instr),
                   name_of(b->maker));
        earlier = instr;
    }
}

static const tl_region *loop_around(const tl_instr *instr)
{
    const tl_region *region = instr->region;
    while (region != NULL && region->kind != TL_LOOP)
        region = region->parent;
    return region;
}

static void judge_loop_body(const survey *s, const tl_body *body, const tl_region *loop,
                            const bool *tracked)
{
    for (const tl_instr *instr = body->code + loop->first; instr < body->code + loop->last;
         instr++) {
        if (tl_opens_stage(instr))
            instr = tl_end_of_stage(instr);
        else if (instr->op->family->result == TL_TILE && tl_kind_of(&instr->arg[0]) == TL_GROUP &&
                 tracked[instr->arg[0].reg->index])
            BREACH(s, instr, "pipeline-buffer-outside", "this takes a slot of `%s` outside a stage",
                   tl_name_of(instr, 0));
        else if (instr->function == NULL && tl_operand_touching(instr, tracked) >= 0)
            BREACH(s, instr, "pipeline-buffer-outside",
                   "this uses a buffer of the pipeline outside a stage");
    }
}

static void judge_buffers(const survey *s, const side *own, const side *other)
{
    bool *tracked = tl_arena_alloc(&s->program->arena, own->body->register_count);
    for (size_t i = 0; i < own->buffer_count; i++) {
        judge_users(s, own, other, &own->buffers[i]);
        judge_sharers(s, own, &own->buffers[i], tracked);
        tl_trace_handles(own->buffers[i].maker, tracked, own->pending);
    }
    const tl_region *judged = NULL;
    for (size_t i = 0; i < own->stage_count; i++) {
        const tl_region *loop = loop_around(own->stages[i]);
        if (loop != NULL && loop != judged)
            judge_loop_body(s, own->body, loop, tracked);
        judged = loop;
    }
}

static void judge_contents(const survey *s, const tl_body *body)
{
    for (uint32_t i = 0; i < body->length; i++) {
        const tl_instr *instr = &body->code[i];
        if (instr->op->family->opens == TL_SIMT_FUNCTION)
            BREACH(s, instr, "pipeline-simt", "this runs SIMT code in a kernel with `pipeline=`");
        if (tl_group_plan_of(instr) == NULL)
            continue;
        bool in_stage = tl_outermost(instr, TL_STAGE) != NULL;
        if (in_stage || tl_outermost(instr, TL_LOOP) != NULL)
            BREACH(s, instr, "pipeline-group-place", "this group is declared in a %s",
                   in_stage ? "stage" : "loop");
    }
}

void tl_judge_pipelines(tl_program *program)
{
    survey s = {program};
    size_t stages = 0;
    bool is_delayed = false;
    for (int kind = 0; kind < TL_CORE_KINDS; kind++) {
        side *each = &s.sides[kind];
        each->body = &program->body[kind];
        if (each->body->length > 0 && !list_side(&program->arena, each))
            return;
        stages += each->stage_count;
        for (size_t i = 0; i < each->stage_count; i++)
            is_delayed |= ((const tl_stage *)each->stages[i]->plan)->delay > 0;
    }
    if (stages == 0)
        return;
    s.users = tl_arena_alloc(&program->arena, stages * sizeof *s.users);
    size_t before = program->breaches.finding_count;
    for (int kind = 0; kind < TL_CORE_KINDS; kind++)
        judge_buffers(&s, &s.sides[kind], &s.sides[TL_CORE_KINDS - 1 - kind]);
    /* The device has no order for buffers that PyPTO refuses, and one fault is one finding. */
    program->overlaps_stages = is_delayed && program->breaches.finding_count == before;
    for (int kind = 0; kind < TL_CORE_KINDS; kind++)
        judge_contents(&s, s.sides[kind].body);
}
