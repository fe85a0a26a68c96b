#include "exec/unit_flags.h"

#include <inttypes.h>
#include <string.h>

#include "exec/waits.h"

static int line_of(const tl_instr *instr) { return instr->place->line; }

void tl_report_unit_flag_hang(tl_core *core, const tl_edge *wait)
{
    const tl_unit_flags *flags = &core->unit_flags;
    int unit = tl_awaited_unit(core, wait);
    const tl_instr *cause = flags->cause[unit];
    bool writes = wait->pipe == TL_PIPE_M;
    tl_phrase why = {""};
    if (writes)
        tl_phrase_add(&why, "the Final product at line %d has set it", line_of(cause));
    else if (cause == NULL)
        tl_phrase_add(&why, "no product has written there");
    else if (flags->state[unit] == TL_UNIT_FREE)
        tl_phrase_add(&why, "the Final read at line %d has cleared it", line_of(cause));
    else
        tl_phrase_add(&why, "the product at line %d is not Final", line_of(cause));
    tl_fault(core, wait->instr, TL_DEADLOCK,
             "the kernel would hang: pipe %s of cube core %" PRId64
             " waits at line %d for the unit flag of Acc address 0x%x to be %s; %s" TL_HINT "%s",
             tl_pipe_names[wait->pipe], tl_core_index(core), line_of(wait->instr),
             unit * TL_UNIT_BYTES, writes ? "cleared" : "set", why.text,
             writes ? "give the last read of each result phase=pl.STPhase.Final"
                    : "give the last product of each result phase=pl.AccPhase.Final, and only its "
                      "last read phase=pl.STPhase.Final");
}

void tl_report_set_unit_flags(tl_core *core)
{
    const tl_unit_flags *flags = &core->unit_flags;
    if (!flags->in_use)
        return;
    const uint8_t *set = memchr(flags->state, TL_UNIT_FINAL, TL_ACC_UNITS);
    /* Kernels that end by storing only the valid part of a tail run on the device. */
    if (set != NULL && flags->cause[set - flags->state] != flags->drained)
        tl_find(core, flags->cause[set - flags->state], TL_PHASE,
                "no Final read follows this Final product, so the unit flag of Acc address 0x%tx "
                "stays set, and the core's next phased product would hang" TL_HINT
                "give the last read phase=pl.STPhase.Final",
                (set - flags->state) * TL_UNIT_BYTES);
}
