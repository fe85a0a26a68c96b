#include "exec/locks.h"

#include <stdlib.h>

#include "events/findings.h"
#include "hints/lock_fixes.h"

/* Reports a lock or an unlock, `half`, that lacks the other. `where` says in words where that
 * belongs, for when the source does not show its line. */
static void report_half(const tl_core *core, tl_origin origin, const char *message,
                        const tl_instr *half, uint32_t id, const char *missing, const char *where)
{
    if (tl_count_again(core->report, origin, TL_UNPAIRED_LOCK))
        return;
    tl_hint hint = {.file = origin.place->file};
    tl_fix_lock(&hint, core->program, core->kind, half, id);
    if (hint.text.size == 0)
        tl_text_add(&hint.text,
                    "insert %s\n    pl.system.mutex_%s(pipe=pl.PipeType.%s, mutex_id=%u)", where,
                    missing, tl_pipe_names[half->pipe], id);
    if (hint.text.failed)
        tl_fail_out_of_memory(core->report);
    else
        tl_note_finding(core->report, origin, TL_UNPAIRED_LOCK, "%s %s" TL_HINT "%s",
                        tl_pipe_names[half->pipe], message, hint.text.data);
    free(hint.text.data);
}

void tl_report_unpaired_lock(const tl_core *core, const tl_instr *instr, uint32_t id,
                             const tl_instr *holder)
{
    if (core->options->check == TL_CHECK_OFF)
        return;
    tl_origin origin = tl_origin_on(core, instr);
    tl_phrase message = {""};
    if (holder == NULL) {
        tl_phrase_add(&message, "does not hold mutex id %u", id);
        report_half(core, origin, message.text, instr, id, "lock",
                    "before the work that it guards");
        return;
    }
    origin.evidence = &(tl_evidence){
        .other = tl_origin_on(core, holder), .other_note = "locks it", .note = "locks it again"};
    tl_phrase_add(&message, "holds mutex id %u already", id);
    report_half(core, origin, message.text, holder, id, "unlock",
                "after the work that the first lock guards");
}

void tl_find_lock_of_other_pipe(const tl_core *core, const tl_instr *instr, uint32_t ids)
{
    if (core->options->check == TL_CHECK_OFF)
        return;
    for (int pipe = 0; pipe < TL_PIPE_ALL; pipe++) {
        if (pipe == (int)instr->pipe || !(ids & core->sync.held[pipe]))
            continue;
        uint32_t id = (uint32_t)__builtin_ctz(ids & core->sync.held[pipe]);
        tl_origin origin = tl_origin_on(core, instr);
        tl_evidence evidence = {.other = tl_origin_on(core, core->sync.holders[pipe][id]),
                                .other_note = "locks it",
                                .note = "locks it again"};
        origin.evidence = &evidence;
        tl_note_finding(core->report, origin, TL_UNPAIRED_LOCK,
                        "%s locks mutex id %u before the unlock of %s, but the locks of one id "
                        "must not nest" TL_HINT "move that unlock before this call",
                        tl_pipe_names[instr->pipe], id, tl_pipe_names[pipe]);
    }
}

void tl_report_nested_lock(const tl_core *core, const tl_instr *instr, uint32_t ids)
{
    if (core->options->check == TL_CHECK_OFF)
        return;
    uint32_t id = (uint32_t)__builtin_ctz(ids);
    tl_origin origin = tl_origin_on(core, instr);
    tl_evidence evidence = {.other = tl_origin_on(core, core->sync.holders[instr->pipe][id]),
                            .other_note = "locks it",
                            .note = "locks it again"};
    origin.evidence = &evidence;
    tl_note_finding(
        core->report, origin, TL_UNPAIRED_LOCK,
        "auto_mutex locks id %u for this call, but %s holds it already, so the device hangs" TL_HINT
        "leave out the explicit lock and its unlock, or give them an id that no tile has",
        id, tl_pipe_names[instr->pipe]);
}

void tl_report_held_locks(const tl_core *core)
{
    for (int pipe = 0; core->options->check != TL_CHECK_OFF && pipe < TL_PIPE_ALL; pipe++) {
        for (uint32_t held = core->sync.held[pipe]; held != 0; held &= held - 1) {
            uint32_t id = (uint32_t)__builtin_ctz(held);
            const tl_instr *lock = core->sync.holders[pipe][id];
            tl_phrase message = {""};
            tl_phrase_add(&message, "never unlocks mutex id %u", id);
            report_half(core, tl_origin_on(core, lock), message.text, lock, id, "unlock",
                        "after the work that it guards");
        }
    }
}
