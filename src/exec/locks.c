#include "exec/locks.h"

#include "events/findings.h"

#define UNLOCK_HINT(where)                                                                         \
    TL_HINT "insert " where "\n    pl.system.mutex_unlock(pipe=pl.PipeType.%s, mutex_id=%u)"

void tl_report_unpaired_lock(const tl_core *core, const tl_instr *instr, uint32_t id,
                             const tl_instr *holder)
{
    if (core->options->check == TL_CHECK_OFF)
        return;
    tl_origin origin = tl_origin_on(core, instr);
    const char *pipe = tl_pipe_names[instr->pipe];
    if (holder == NULL) {
        tl_note_finding(core->report, origin, TL_UNPAIRED_LOCK,
                        "%s does not hold mutex id %u" TL_HINT
                        "insert before the work that it guards"
                        "\n    pl.system.mutex_lock(pipe=pl.PipeType.%s, mutex_id=%u)",
                        pipe, id, pipe, id);
        return;
    }
    origin.evidence = &(tl_evidence){
        .other = tl_origin_on(core, holder), .other_note = "locks it", .note = "locks it again"};
    tl_note_finding(
        core->report, origin, TL_UNPAIRED_LOCK,
        "%s holds mutex id %u already" UNLOCK_HINT("after the work that the first lock guards"),
        pipe, id, pipe, id);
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
            tl_note_finding(
                core->report, tl_origin_on(core, core->sync.holders[pipe][id]), TL_UNPAIRED_LOCK,
                "%s never unlocks mutex id %u" UNLOCK_HINT("after the work that it guards"),
                tl_pipe_names[pipe], id, tl_pipe_names[pipe], id);
        }
    }
}
