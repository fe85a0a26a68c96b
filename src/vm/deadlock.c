#include "vm/deadlock.h"

#include <inttypes.h>
#include <stdlib.h>

#include "exec/queues.h"
#include "exec/unit_flags.h"
#include "exec/waits.h"
#include "hints/lock_fixes.h"
#include "hints/signal_fixes.h"
#include "vm/poll.h"

enum { MOST_WAITS_LISTED = 12, MOST_WAITS_EXAMINED = 48 };

static void add_core(tl_text *text, const tl_core *core)
{
    tl_text_add(text, "%s core %" PRId64, tl_core_kind_names[core->kind], tl_core_index(core));
}

/* Kernels often wait in a helper, whose own line would not tell the waits apart. */
static tl_phrase line_of(const tl_instr *instr)
{
    const tl_place *outermost = instr->place;
    while (outermost->caller != NULL)
        outermost = outermost->caller;
    tl_phrase line = {""};
    tl_phrase_add(&line, "line %d", instr->place->line);
    if (outermost != instr->place)
        tl_phrase_add(&line, " (called from line %d)", outermost->line);
    return line;
}

static bool is_in_team(const tl_core *core, const tl_team *team)
{
    for (int i = 0; i < team->count; i++)
        if (team->cores[i] == core)
            return true;
    return false;
}

static void add_awaited(tl_text *text, const tl_core *core, const tl_edge *wait)
{
    int channel = wait->channel;
    if (wait->kind == TL_EDGE_ATOMIC) {
        tl_text_add(text, "a change of `%s`, which it polls", tl_name_of(wait->instr, 0));
        return;
    }
    if (channel < TL_MUTEX_CHANNELS) {
        tl_text_add(text, "flag %d from pipe %s", channel % TL_FLAG_IDS,
                    tl_pipe_names[channel / TL_FLAG_IDS / TL_PIPE_ALL]);
        return;
    }
    if (tl_is_mutex(channel)) {
        tl_text_add(text, "mutex id %d to be unlocked", channel - TL_MUTEX_CHANNELS);
        return;
    }
    if (channel >= TL_SAME_KIND_SYNC_ALL)
        tl_text_add(text, "sync_all by ");
    else
        tl_text_add(text, "event %d from ", (channel - TL_TO_CUBE_CHANNELS) % TL_EVENT_IDS);
    const tl_core *other = tl_awaited_core(core, wait);
    if (!is_in_team(other, core->team)) {
        tl_text_add(text, "a %s core, which this kernel does not have",
                    tl_core_kind_names[other->kind]);
        return;
    }
    add_core(text, other);
    if (tl_core_has_ended(other))
        tl_text_add(text, ", which has ended");
}

static tl_origin origin_at(const tl_core *core, const tl_instr *instr)
{
    return (tl_origin){.place = instr->place,
                       .core_kind = tl_core_kind_names[core->kind],
                       .core_index = tl_core_index(core),
                       .block = core->block};
}

typedef struct wait_list {
    tl_text text;
    int count;
    tl_origin first;
    const char *hint;
    tl_hint fix;
    const tl_core *latest; /* The core of the wait that was listed last. */
} wait_list;

static const char *hint_for(const tl_edge *wait)
{
    if (wait->kind == TL_EDGE_ATOMIC)
        return "no core is left to write the value that ends the loop; check the count, the offset "
               "and the initial value";
    if (wait->channel < TL_MUTEX_CHANNELS)
        return "each sync_dst uses up one sync_src with the same pipes and event_id, on every path";
    if (tl_is_mutex(wait->channel))
        return "unlock the id on the pipe that locked it, on every path";
    return "each wait uses up one signal from every core concerned, also from one that has no work";
}

/* A core's oldest wait is not held up by any of its others. */
static void fix_wait(tl_hint *fix, const tl_core *core, const tl_edge *wait, bool is_oldest)
{
    int channel = wait->channel;
    if (wait->kind != TL_EDGE_SIGNAL || channel >= TL_SAME_KIND_SYNC_ALL)
        return;
    if (tl_is_mutex(channel)) {
        uint32_t id = (uint32_t)(channel - TL_MUTEX_CHANNELS);
        tl_pipe holder = core->sync.taken_by[id];
        if (core->sync.taken & core->sync.held[holder] & TL_BIT(id))
            tl_fix_lock(fix, core->program, core->kind, core->sync.holders[holder][id], id);
        return;
    }
    bool is_final = is_oldest &&
                    (channel < TL_MUTEX_CHANNELS || tl_core_has_ended(tl_awaited_core(core, wait)));
    tl_fix_endless_wait(fix, (tl_signal_path){core->program, core->kind, channel}, wait->instr,
                        wait->owners[0]->sync.channels[channel].takes == 0, is_final);
}

static void list_wait(wait_list *list, const tl_core *core, const tl_edge *wait)
{
    if (list->count++ == 0) {
        list->first = origin_at(core, wait->instr);
        list->hint = hint_for(wait);
        list->fix.file = wait->instr->place->file;
    }
    if (list->fix.text.size == 0 && list->count <= MOST_WAITS_EXAMINED) {
        fix_wait(&list->fix, core, wait, core != list->latest);
        list->hint = list->fix.text.size > 0 ? hint_for(wait) : list->hint;
    }
    list->latest = core;
    if (list->count > MOST_WAITS_LISTED)
        return;
    tl_text_add(&list->text, "%spipe %s of ", list->count > 1 ? "; " : "",
                tl_pipe_names[wait->pipe]);
    add_core(&list->text, core);
    tl_text_add(&list->text, " waits at %s for ", line_of(wait->instr).text);
    add_awaited(&list->text, core, wait);
}

/* Lists a wait for a signal, or for an explicit lock. Any other only follows from one of those. */
static void list_entry(wait_list *list, const tl_core *core, const tl_queued *entry)
{
    const tl_edge *edge = &entry->edge;
    uint32_t busy = tl_busy_mutex_ids(core, edge->pipe, entry->mutex_ids, 0);
    if (edge->kind == TL_EDGE_SIGNAL)
        list_wait(list, core, edge);
    else if (busy != 0)
        list_wait(list, core,
                  &(tl_edge){TL_EDGE_SIGNAL, edge->instr, edge->pipe, true,
                             .channel = TL_MUTEX_CHANNELS + __builtin_ctz(busy)});
}

static void list_waits(wait_list *list, const tl_core *core)
{
    const tl_sync *sync = &core->sync;
    for (unsigned pipes = sync->stalled_pipes; pipes != 0;) {
        const tl_queued *head = tl_oldest_head(core, pipes);
        list_entry(list, core, head);
        pipes &= ~TL_BIT(head->edge.pipe);
    }
    const tl_edge *blocker = &sync->blocker;
    if (blocker->instr != NULL)
        list_entry(
            list, core,
            &(tl_queued){*blocker, 0, blocker->kind == TL_EDGE_MUTEXES ? blocker->mutex_ids : 0});
    else if (tl_is_parked(core))
        list_wait(list, core, &(tl_edge){TL_EDGE_ATOMIC, core->poll.step->instr, TL_PIPE_S});
}

/* Queued work does not start while its core is in a function, so a barrier there never ends. */
static void list_function(wait_list *list, const tl_core *core)
{
    const tl_instr *instr = core->sync.blocker.instr;
    if (core->function == NULL || instr == NULL)
        return;
    list->count++;
    list->first = origin_at(core, instr);
    list->hint = "synchronise before or after the vector function";
    tl_text_add(&list->text, "a vector function waits at %s for work that is queued",
                line_of(instr).text);
}

/* A unit flag has an explanation of its own. It is the cause unless the pipe that would turn it
 * stalled first. */
static bool report_unit_flag(tl_core *core)
{
    const tl_queued *head = tl_oldest_head(core, TL_BIT(TL_PIPE_M) | TL_BIT(TL_PIPE_FIX));
    if (head == NULL || head->edge.kind != TL_EDGE_UNIT_FLAGS ||
        tl_awaited_unit(core, &head->edge) < 0)
        return false;
    tl_report_unit_flag_hang(core, &head->edge);
    return true;
}

void tl_report_deadlock(const tl_team *team)
{
    wait_list list = {0};
    bool has_full_queues = false;
    for (int i = 0; i < team->count; i++) {
        const tl_edge *blocker = &team->cores[i]->sync.blocker;
        if (report_unit_flag(team->cores[i])) {
            free(list.text.data);
            free(list.fix.text.data);
            return;
        }
        list_waits(&list, team->cores[i]);
        has_full_queues |= blocker->instr != NULL && blocker->kind == TL_EDGE_QUEUE;
    }
    for (int i = 0; list.count == 0 && i < team->count; i++)
        list_function(&list, team->cores[i]);
    if (list.count > MOST_WAITS_LISTED)
        tl_text_add(&list.text, "; and %d more pipes wait", list.count - MOST_WAITS_LISTED);
    if (has_full_queues)
        tl_text_add(&list.text, "; the queues behind these waits are full");
    if (team->unstarted > 0)
        tl_text_add(&list.text, "; %" PRId64 " more blocks cannot start before one of these ends",
                    team->unstarted);
    tl_report *report = team->cores[0]->report;
    if (list.text.failed)
        tl_fail_out_of_memory(report);
    else
        tl_fail(report, list.first, TL_DEADLOCK, "the kernel would hang: %s" TL_HINT "%s",
                list.text.data, tl_end_hint(&list.fix, list.hint));
    free(list.fix.text.data);
    free(list.text.data);
}
