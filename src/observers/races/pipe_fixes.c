/* Fixes for races within a core. A flag is set and awaited at one point, so it needs neither
 * priming before a loop nor draining after it. */
#include "hints/signal_sites.h"
#include "machine/flag_pairs.h"
#include "observers/races/fixes.h"

void tl_add_flag_lines(tl_phrase *lines, const tl_side *side, tl_pipe from, tl_pipe to)
{
    unsigned ids = tl_free_flag_ids(side->body, from, to);
    if (ids == 0 || !tl_flag_can_join(side->kind, from, to)) {
        tl_phrase_add(lines, "pl.system.bar_all()\n");
        return;
    }
    tl_phrase id = {""};
    tl_phrase_add(&id, "%d", __builtin_ctz(ids));
    tl_add_flag_half(lines, "src", from, to, id.text);
    tl_add_flag_half(lines, "dst", from, to, id.text);
}

static bool is_any_flag_set(const tl_core *core, tl_pipe from, tl_pipe to)
{
    const tl_channel *flags =
        &core->sync.channels[TL_FLAG_CHANNELS + (((from * TL_PIPE_ALL) + to) * TL_FLAG_IDS)];
    for (int id = 0; id < TL_FLAG_IDS; id++)
        if (flags[id].posts != flags[id].takes)
            return true;
    return false;
}

/* A new flag beside one that lacks only its wait would leave that one set. */
static bool complete_flag(tl_hint *hint, const tl_core *core, const tl_side *first,
                          const tl_side *second)
{
    const tl_region *loop = second->depth > 0 ? second->loops[second->depth - 1] : NULL;
    const tl_instr *set = tl_flag_without_wait(second->body, loop, first->pipe, second->pipe);
    if (set == NULL || set < first->work || set->region != second->work->region ||
        (loop == NULL && set > second->work) || !is_any_flag_set(core, first->pipe, second->pipe))
        return false;
    tl_phrase lines = {""}, id = tl_id_phrase(set, second->work->place);
    if (id.text[0] == 0)
        return false;
    tl_add_flag_half(&lines, "dst", first->pipe, second->pipe, id.text);
    if (set > second->work && !tl_is_primed(second->body, second->loops[0], set))
        tl_insert_after(hint, set, second->work, lines.text);
    else
        tl_insert_between(hint, second->body, set, second->work, lines.text);
    return true;
}

void tl_fix_pipes(tl_hint *hint, const tl_core *core, const tl_side *first, const tl_side *second)
{
    tl_phrase lines = {""};
    if (first->pipe == second->pipe)
        tl_phrase_add(&lines, "pl.system.bar_%s()\n",
                      first->pipe == TL_PIPE_MTE2 ? "mte2" : "mte3");
    else if (complete_flag(hint, core, first, second))
        return;
    else
        tl_add_flag_lines(&lines, second, first->pipe, second->pipe);
    tl_insert_between(hint, second->body, first->work, second->work, lines.text);
}
