#include "hints/signal_sites.h"

#include <inttypes.h>
#include <string.h>

#include "machine/sync.h"

enum {
    DEEPEST_ID = 4,        /* How many operations an id is followed through. */
    SYNC_ALL_IDS = 0x7800, /* 11 to 14. */
};

static bool is_op(const tl_instr *instr, const char *name)
{
    return !instr->is_dropped && strcmp(instr->op->name, name) == 0;
}

static const tl_value *argument(const tl_instr *instr, const char *name)
{
    for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++)
        if (strcmp(tl_operand_of(instr, i)->name, name) == 0)
            return &instr->arg[i];
    return NULL;
}

bool tl_signals_cores(const tl_instr *instr, bool waits)
{
    return is_op(instr, waits ? "system.wait_cross_core" : "system.set_cross_core") ||
           is_op(instr, "system.sync_all");
}

static uint32_t ids_below(const tl_register *end)
{
    return end->constant && end->value.u < 32 ? TL_BIT(end->value.u) - 1 : UINT32_MAX;
}

static uint32_t ids_of(const tl_value *value, int depth);

static uint32_t ids_made_by(const tl_instr *instr, int depth)
{
    const tl_value *arg = instr->arg;
    if (is_op(instr, "scalar.mod"))
        return ids_below(arg[1].reg);
    if (is_op(instr, "scalar.and") && arg[1].reg->constant && arg[1].reg->value.u < 31)
        return TL_BIT(arg[1].reg->value.u + 1) - 1;
    if (is_op(instr, "range.enter") || is_op(instr, "range.next"))
        return arg[2].reg->constant && arg[2].reg->value.i > 0 ? ids_below(arg[1].reg) : UINT32_MAX;
    if (is_op(instr, "mov") || is_op(instr, "pick"))
        return ids_of(&arg[is_op(instr, "pick")], depth);
    for (int i = 0; i < 2 && is_op(instr, "scalar.add"); i++) {
        uint32_t others = arg[i].reg->constant && arg[i].reg->value.u < 32
                              ? ids_of(&arg[1 - i], depth)
                              : UINT32_MAX;
        if (others != UINT32_MAX)
            return others << arg[i].reg->value.u;
    }
    return UINT32_MAX;
}

/* The set of the ids that a value may be, such as 0 and 1 for `i % 2`. */
static uint32_t ids_of(const tl_value *value, int depth)
{
    uint32_t ids = 0;
    if (value == NULL || value->form != TL_REGISTER) {
        for (uint32_t i = 0; value != NULL && value->form == TL_ITEMS && i < value->count; i++)
            ids |= ids_of(&value->items[i], value->count > TL_EVENT_IDS ? DEEPEST_ID : depth);
        return ids;
    }
    if (value->reg->constant)
        return TL_BIT(value->reg->value.u % 32);
    if (depth == DEEPEST_ID || value->reg->definitions == NULL || value->reg->assignments > 2)
        return UINT32_MAX;
    for (const tl_site *site = value->reg->definitions; site != NULL; site = site->next)
        ids |= ids_made_by(site->instr, depth + 1);
    return ids;
}

static bool has_mutex_id(const tl_instr *instr) { return argument(instr, "mutex_id") != NULL; }

uint32_t tl_possible_ids(const tl_instr *instr)
{
    return ids_of(argument(instr, has_mutex_id(instr) ? "mutex_id" : "event_id"), 0);
}

/* The cube names the second vector core's events by ids from TL_EVENT_IDS on. */
static uint32_t ids_used_by(const tl_instr *instr)
{
    uint32_t ids = ids_of(argument(instr, "event_id"), 0);
    return (ids | (ids >> TL_EVENT_IDS)) & (TL_BIT(TL_EVENT_IDS) - 1);
}

static bool is_flag(const tl_instr *instr, const char *name, tl_pipe from, tl_pipe to)
{
    return is_op(instr, name) && argument(instr, "set_pipe")->constant == from &&
           argument(instr, "wait_pipe")->constant == to;
}

bool tl_is_on_channel(const tl_instr *instr, int channel, bool waits)
{
    if (channel < TL_MUTEX_CHANNELS)
        return is_flag(instr, waits ? "system.sync_dst" : "system.sync_src",
                       (tl_pipe)(channel / TL_FLAG_IDS / TL_PIPE_ALL),
                       (tl_pipe)(channel / TL_FLAG_IDS % TL_PIPE_ALL)) &&
               (ids_used_by(instr) & TL_BIT(channel % TL_FLAG_IDS));
    if (tl_is_mutex(channel))
        return is_op(instr, waits ? "system.mutex_lock" : "system.mutex_unlock") &&
               (tl_possible_ids(instr) & TL_BIT(channel - TL_MUTEX_CHANNELS));
    if (channel >= TL_SAME_KIND_SYNC_ALL ||
        !is_op(instr, waits ? "system.wait_cross_core" : "system.set_cross_core"))
        return false;
    const char *mode = argument(instr, "sync_mode")->text;
    return (strstr(mode, "INTER_") != NULL) == tl_is_barrier(channel) &&
           (strstr(mode, "INTER_BLOCK") != NULL) == (channel >= TL_SAME_KIND_CHANNELS) &&
           (ids_used_by(instr) & TL_BIT((channel - TL_TO_CUBE_CHANNELS) % TL_EVENT_IDS));
}

unsigned tl_free_flag_ids(const tl_body *body, tl_pipe from, tl_pipe to)
{
    unsigned ids = TL_BIT(TL_FLAG_IDS) - 1;
    for (const tl_instr *at = body->code; at < body->code + body->length; at++)
        if (is_flag(at, "system.sync_src", from, to) || is_flag(at, "system.sync_dst", from, to))
            ids &= ~ids_used_by(at);
    return ids;
}

unsigned tl_free_event_ids(const tl_program *program)
{
    unsigned ids = (TL_BIT(TL_EVENT_IDS) - 1) & ~(unsigned)SYNC_ALL_IDS;
    if (program->events_used != UINT32_MAX) /* No id is computed at run time. */
        return ids & ~program->events_used;
    for (const tl_body *body = program->body; body < program->body + TL_CORE_KINDS; body++) {
        for (const tl_instr *at = body->code; at < body->code + body->length; at++) {
            if (argument(at, "sync_mode") != NULL)
                ids &= ~ids_used_by(at);
            ids &= ~(ids_of(argument(at, "fwd_ids"), 0) | ids_of(argument(at, "bwd_ids"), 0));
        }
    }
    return ids;
}

static bool lies_in(const tl_instr *instr, const tl_region *loop)
{
    const tl_region *region = instr->region;
    while (region != NULL && (loop != NULL ? region != loop : region->kind != TL_LOOP))
        region = region->parent;
    return region == loop;
}

const tl_instr *tl_flag_without_wait(const tl_body *body, const tl_region *loop, tl_pipe from,
                                     tl_pipe to)
{
    const tl_instr *sets[TL_FLAG_IDS] = {0};
    uint32_t awaited = 0;
    for (const tl_instr *at = body->code; at < body->code + body->length; at++) {
        if (is_flag(at, "system.sync_dst", from, to) && (loop == NULL || lies_in(at, loop)))
            awaited |= ids_used_by(at);
        if (is_flag(at, "system.sync_src", from, to) && lies_in(at, loop))
            sets[__builtin_ctz(ids_used_by(at) | TL_BIT(TL_FLAG_IDS - 1))] = at;
    }
    for (int id = 0; id < TL_FLAG_IDS; id++)
        if (sets[id] != NULL && !(ids_used_by(sets[id]) & awaited))
            return sets[id];
    return NULL;
}

const tl_instr *tl_event_without_wait(const tl_body *sender, const tl_region *senders_loop,
                                      tl_pipe from, const tl_body *receiver,
                                      const tl_region *receivers_loop)
{
    uint32_t awaited = 0;
    for (const tl_instr *at = receiver->code; at < receiver->code + receiver->length; at++)
        if (is_op(at, "system.wait_cross_core") &&
            (receivers_loop == NULL || lies_in(at, receivers_loop)))
            awaited |= ids_used_by(at);
    for (const tl_instr *at = sender->code; at < sender->code + sender->length; at++)
        if (is_op(at, "system.set_cross_core") && at->pipe == from && lies_in(at, senders_loop) &&
            !(ids_used_by(at) & awaited))
            return at;
    return NULL;
}

bool tl_is_primed(const tl_body *body, const tl_region *loop, const tl_instr *set)
{
    const tl_value *to = argument(set, "wait_pipe");
    for (const tl_instr *at = body->code; at < body->code + loop->first; at++)
        if (at->op == set->op && !at->is_dropped && (ids_used_by(at) & ids_used_by(set)) &&
            (to == NULL || is_flag(at, set->op->name, set->pipe, (tl_pipe)to->constant)))
            return true;
    return false;
}

tl_phrase tl_id_phrase(const tl_instr *set, const tl_place *place)
{
    const char *keyword = has_mutex_id(set) ? "mutex_id=" : "event_id=";
    const tl_register *id = argument(set, has_mutex_id(set) ? "mutex_id" : "event_id")->reg;
    const char *text = strstr(set->place->text, keyword);
    tl_phrase phrase = {""};
    if (id->constant) {
        tl_phrase_add(&phrase, "%" PRId64, id->value.i);
    } else if (text != NULL && set->place->caller == place->caller) {
        text += strlen(keyword);
        int size = 0;
        for (int depth = 0; text[size] != 0 && (depth > 0 || !strchr(",)", text[size])); size++)
            depth += (strchr("([", text[size]) != NULL) - (strchr(")]", text[size]) != NULL);
        if (text[size] != 0)
            tl_phrase_add(&phrase, "%.*s", size, text);
    }
    return phrase;
}

tl_phrase tl_mode_phrase(const tl_instr *set)
{
    const tl_value *mode = argument(set, "sync_mode");
    tl_phrase phrase = {""};
    if (strstr(mode->text, "INTRA_BLOCK") == NULL)
        tl_phrase_add(&phrase, ", sync_mode=pl.%s", mode->text);
    return phrase;
}

void tl_add_flag_half(tl_phrase *lines, const char *half, tl_pipe from, tl_pipe to, const char *id)
{
    tl_phrase_add(lines,
                  "pl.system.sync_%s(set_pipe=pl.PipeType.%s, wait_pipe=pl.PipeType.%s, "
                  "event_id=%.60s)\n",
                  half, tl_pipe_names[from], tl_pipe_names[to], id);
}

void tl_add_event_half(tl_phrase *lines, const char *half, tl_pipe pipe, const char *id,
                       const char *mode)
{
    tl_phrase_add(lines, "pl.system.%s_cross_core(pipe=pl.PipeType.%s, event_id=%.60s%s)\n", half,
                  tl_pipe_names[pipe], id, mode);
}
