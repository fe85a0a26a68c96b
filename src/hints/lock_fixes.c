#include "hints/lock_fixes.h"

#include "hints/loops.h"
#include "hints/signal_sites.h"
#include "machine/sync.h"

/* The code that a lock or an unlock may guard: the rest of its region, in one direction. */
typedef struct reach {
    const tl_body *body;
    const tl_instr *half;
    int step; /* 1 from a lock, and -1 from an unlock. */
    int64_t length;
} reach;

static const tl_instr *at_distance(const reach *r, int64_t distance)
{
    return r->half + (distance * r->step);
}

/* Ends the reach at the pipe's next use of the id. Returns whether that is the other half. */
static bool stop_at_next_use(reach *r, int channel)
{
    for (int64_t i = 1; i <= r->length; i++) {
        const tl_instr *at = at_distance(r, i);
        bool is_other_half = tl_is_on_channel(at, channel, r->step < 0);
        if (at->pipe == r->half->pipe &&
            (is_other_half || tl_is_on_channel(at, channel, r->step > 0))) {
            r->length = i - 1;
            return is_other_half;
        }
    }
    return false;
}

/* The far end of the pipe's work beside the half, or NULL if another pipe's work comes first. */
static const tl_instr *guarded_work(const reach *r)
{
    const tl_instr *work = NULL;
    for (int64_t i = 1; i <= r->length; i++) {
        tl_pipe pipe = tl_pipe_of_work(at_distance(r, i));
        if (pipe == r->half->pipe)
            work = at_distance(r, i);
        else if (pipe != TL_PIPE_ALL && pipe != TL_PIPE_S)
            break;
    }
    return work;
}

void tl_fix_lock(tl_hint *hint, const tl_program *program, tl_core_kind kind, const tl_instr *half,
                 uint32_t id)
{
    const tl_body *body = &program->body[kind];
    const tl_region *region = half->region;
    int channel = TL_MUTEX_CHANNELS + (int)id;
    bool locks = tl_is_on_channel(half, channel, true);
    if (!locks && !tl_is_on_channel(half, channel, false))
        return;
    int64_t position = half - body->code, first = region != NULL ? region->first : 0,
            last = region != NULL ? region->last : body->length - 1;
    reach r = {body, half, locks ? 1 : -1, locks ? last - position : position - first};
    const tl_place *statement = tl_own_statement(program, body, half);
    if (stop_at_next_use(&r, channel) || statement == NULL)
        return;
    const tl_instr *work = guarded_work(&r);
    if (work == NULL) {
        tl_remove_statement(hint, statement);
        return;
    }
    tl_phrase line = {""}, name = tl_id_phrase(half, statement);
    tl_phrase_add(&line, "pl.system.mutex_%s(pipe=pl.PipeType.%s, mutex_id=%.60s)\n",
                  locks ? "unlock" : "lock", tl_pipe_names[half->pipe], name.text);
    if (name.text[0] != 0)
        tl_insert_at(hint, tl_spot_within(body, work, region, statement->caller, locks), line.text,
                     1);
}
