#include "vm/deadlock.h"

#include <inttypes.h>
#include <stdlib.h>

#include "vm/defer.h"
#include "vm/poll.h"

enum { MOST_WAITS_LISTED = 12, POLL = -1 /* In place of a channel. */ };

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

static void add_awaited(tl_text *text, const tl_core *core, const tl_signal *wait)
{
    int channel = wait->channel;
    if (channel == POLL) {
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
    int first_channel;
} wait_list;

static void list_wait(wait_list *list, const tl_core *core, const tl_signal *wait)
{
    if (list->count++ == 0) {
        list->first = origin_at(core, wait->instr);
        list->first_channel = wait->channel;
    }
    if (list->count > MOST_WAITS_LISTED)
        return;
    tl_text_add(&list->text, "%spipe %s of ", list->count > 1 ? "; " : "",
                tl_pipe_names[wait->pipe]);
    add_core(&list->text, core);
    tl_text_add(&list->text, " waits at %s for ", line_of(wait->instr).text);
    add_awaited(&list->text, core, wait);
}

static const char *hint_for(int channel)
{
    if (channel == POLL)
        return "no core is left to write the value that ends the loop; check the count, the offset "
               "and the initial value";
    if (channel < TL_MUTEX_CHANNELS)
        return "each sync_dst uses up one sync_src with the same pipes and event_id, on every path";
    if (tl_is_mutex(channel))
        return "unlock the id on the pipe that locked it, on every path";
    return "each wait uses up one signal from every core concerned, also from one that has no work";
}

void tl_report_deadlock(const tl_team *team, bool polls)
{
    wait_list list = {0};
    for (int i = 0; i < team->count; i++) {
        const tl_core *core = team->cores[i];
        unsigned listed = 0;
        for (size_t k = 0; k < core->sync.queued; k++) {
            const tl_signal *signal = &tl_queued_signals(core)[k];
            if (!(listed & TL_BIT(signal->pipe)))
                list_wait(&list, core, signal);
            listed |= TL_BIT(signal->pipe);
        }
        if (core->sync.blocker.takes)
            list_wait(&list, core, &core->sync.blocker);
        else if (polls && tl_is_parked(core))
            list_wait(&list, core, &(tl_signal){core->poll.instr, TL_PIPE_S, true, POLL});
    }
    if (list.count > MOST_WAITS_LISTED)
        tl_text_add(&list.text, "; and %d more pipes wait", list.count - MOST_WAITS_LISTED);
    if (team->unstarted > 0)
        tl_text_add(&list.text, "; %" PRId64 " more blocks cannot start before one of these ends",
                    team->unstarted);
    tl_report *report = team->cores[0]->report;
    if (list.text.failed)
        tl_fail_out_of_memory(report);
    else
        tl_fail(report, list.first, TL_DEADLOCK, "the kernel would hang: %s" TL_HINT "%s",
                list.text.data, hint_for(list.first_channel));
    free(list.text.data);
}

void tl_report_overtaking(const tl_overtaking *overtaking)
{
    if (overtaking->wait.instr == overtaking->work && tl_starts_function(overtaking->work)) {
        tl_fail(overtaking->core->report, origin_at(overtaking->core, overtaking->work),
                TL_NOT_SUPPORTED,
                "this ordering is not supported: the call waits for mutex id %d, which only later "
                "code unlocks. The device may well run it" TL_HINT
                "write the mutex_unlock, and the work that it guards, before the call",
                overtaking->wait.channel - TL_MUTEX_CHANNELS);
        return;
    }
    tl_fail(overtaking->core->report, origin_at(overtaking->core, overtaking->work),
            TL_NOT_SUPPORTED,
            "this ordering is not supported: pl.%s is queued on pipe %s behind the wait at %s, "
            "which only later code satisfies. The device may well run it" TL_HINT
            "write the signal, and the work that it announces, before the wait",
            overtaking->work->name, tl_pipe_names[overtaking->wait.pipe],
            line_of(overtaking->wait.instr).text);
}
