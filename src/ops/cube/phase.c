#include "ops/cube/phase.h"

#include <inttypes.h>
#include <string.h>

#include "observers/races/clocks.h"
#include "machine/fractal.h"
#include "ops/tile/movement.h"

/* The units under a view, sorted by their states. */
typedef struct survey {
    uint32_t count;
    uint8_t units[TL_ACC_UNITS];
    unsigned states;
    uint32_t example[TL_UNIT_STATES]; /* A unit in each of those states. */
} survey;

void tl_verify_phase(const tl_verifier *v, int operand)
{
    tl_instr *instr = v->instr;
    if (tl_phase_at(instr, operand) == TL_NO_PHASE)
        return;
    for (int i = 0; i < operand; i++)
        if (tl_kind_of(&instr->arg[i]) == TL_TILE && tl_tile_type_of(instr, i)->space == TL_ACC)
            instr->never_locks |= TL_BIT(i);
}

static tl_unit_flags *flags_of(const tl_call *call)
{
    tl_unit_flags *flags = &call->core->unit_flags;
    if (!flags->in_use) {
        memset(flags, 0, sizeof *flags);
        flags->in_use = true;
    }
    return flags;
}

static void take_survey(survey *s, const tl_unit_flags *flags, const tl_view *view)
{
    s->count = s->states = 0;
    if (tl_view_is_empty(view))
        return;
    size_t start = (size_t)(view->data - view->memory->base);
    /* Strips that lie closer than their height, which a wrong pitch can do, repeat units. */
    for (uint32_t col = 0; col < view->cols + view->across.skipped; col += TL_FRACTAL_LINES) {
        size_t top = start + ((size_t)col / TL_FRACTAL_LINES * (size_t)view->across.stride);
        size_t unit = top / TL_UNIT_BYTES;
        for (uint32_t row = 0; row < view->rows && unit < TL_ACC_UNITS && s->count < TL_ACC_UNITS;
             row += TL_FRACTAL_LINES, unit++) {
            s->units[s->count++] = (uint8_t)unit;
            s->states |= TL_BIT(flags->state[unit]);
            s->example[flags->state[unit]] = (uint32_t)unit;
        }
    }
}

static bool has(const survey *s, tl_unit_state state) { return s->states & TL_BIT(state); }

static int line_of(const tl_instr *instr) { return instr->place->line; }

static int line_behind(const tl_call *call, const survey *s, tl_unit_state state)
{
    return line_of(call->core->unit_flags.cause[s->example[state]]);
}

static bool is_stalled(const tl_call *call)
{
    const tl_instr *waiter = call->core->unit_flags.waiter;
    return waiter != NULL && waiter->pipe == call->instr->pipe;
}

static bool report_hang(tl_core *core)
{
    const tl_unit_flags *flags = &core->unit_flags;
    const tl_instr *cause = flags->cause[flags->awaited];
    bool writes = flags->waiter->pipe == TL_PIPE_M;
    tl_phrase why = {""};
    if (writes)
        tl_phrase_add(&why, "the Final product at line %d has set it", line_of(cause));
    else if (cause == NULL)
        tl_phrase_add(&why, "no product has written there");
    else if (flags->state[flags->awaited] == TL_UNIT_FREE)
        tl_phrase_add(&why, "the Final read at line %d has cleared it", line_of(cause));
    else
        tl_phrase_add(&why, "the product at line %d is not Final", line_of(cause));
    tl_fault(core, flags->waiter, TL_DEADLOCK,
             "the kernel would hang: pipe %s of cube core %" PRId64
             " waits at line %d for the unit flag of Acc address 0x%x to be %s; %s" TL_HINT "%s",
             tl_pipe_names[flags->waiter->pipe], tl_core_index(core), line_of(flags->waiter),
             flags->awaited * TL_UNIT_BYTES, writes ? "cleared" : "set", why.text,
             writes ? "give the last read of each result phase=pl.STPhase.Final"
                    : "give the last product of each result phase=pl.AccPhase.Final, and only its "
                      "last read phase=pl.STPhase.Final");
    return false;
}

/* A wait stalls only its pipe, so the core goes on, to learn whether the other pipe ends it. */
static bool stall(const tl_call *call, uint32_t unit)
{
    tl_unit_flags *flags = &call->core->unit_flags;
    if (flags->waiter != NULL)
        return report_hang(call->core);
    flags->waiter = call->instr;
    flags->awaited = unit;
    return true;
}

static void enter_state(const tl_call *call, const tl_view *view, tl_unit_state state)
{
    tl_unit_flags *flags = flags_of(call);
    if (is_stalled(call))
        return;
    survey s;
    take_survey(&s, flags, view);
    for (uint32_t i = 0; i < s.count; i++) {
        flags->state[s.units[i]] = (uint8_t)state;
        flags->cause[s.units[i]] = call->instr;
    }
    if (state != TL_UNIT_FINAL && state != TL_UNIT_FREE)
        return;
    if (call->core->watch != NULL && s.count > 0)
        tl_order_post_units(call->core, call->instr->pipe, s.units, s.count);
    if (flags->waiter != NULL && memchr(s.units, (int)flags->awaited, s.count) != NULL)
        tl_fault(call->core, flags->waiter, TL_NOT_SUPPORTED,
                 "this ordering is not supported: it waits on pipe %s for a unit flag that only "
                 "later code, at line %d, turns. The device may well run it" TL_HINT
                 "write each result's products, then its reads, and then the next result's",
                 tl_pipe_names[flags->waiter->pipe], line_of(call->instr));
}

static void report_one_sided(const tl_call *call, int line, bool has_phase)
{
    tl_find(call->core, call->instr, TL_PHASE,
            "this call has %s phase, but the product at line %d has %s; neither the unit flag nor "
            "auto_mutex orders the two" TL_HINT
            "pass `phase=` to every product and read of the accumulator, or to none",
            has_phase ? "a" : "no", line, has_phase ? "none" : "one");
}

/* Whether the survey met a phased product, which an unphased call is then told of. */
static bool report_if_phased(const tl_call *call, const survey *s)
{
    tl_unit_state state = has(s, TL_UNIT_FINAL) ? TL_UNIT_FINAL : TL_UNIT_PARTIAL;
    if (has(s, state))
        report_one_sided(call, line_behind(call, s, state), false);
    return has(s, state);
}

static void check_chain(const tl_call *call, const survey *s, bool accumulates)
{
    if (!accumulates && has(s, TL_UNIT_PARTIAL))
        tl_find(call->core, call->instr, TL_PHASE,
                "this overwrites the sums of the Partial product at line %d" TL_HINT
                "continue a chain with pl.matmul_acc, and end it with phase=pl.AccPhase.Final",
                line_behind(call, s, TL_UNIT_PARTIAL));
    else if (accumulates && has(s, TL_UNIT_UNPHASED))
        report_one_sided(call, line_behind(call, s, TL_UNIT_UNPHASED), true);
    else if (accumulates && s->states == TL_BIT(TL_UNIT_FREE))
        tl_find(call->core, call->instr, TL_PHASE,
                "a chain of phased products starts by adding to the accumulator" TL_HINT
                "start it with pl.matmul");
}

bool tl_phase_before_product(const tl_call *call, tl_phase phase, const tl_view *dst,
                             bool accumulates)
{
    survey s;
    take_survey(&s, flags_of(call), dst);
    if (s.count == 0 || is_stalled(call))
        return true;
    if (phase == TL_NO_PHASE) {
        report_if_phased(call, &s);
        return true;
    }
    if (s.states == TL_BIT(TL_UNIT_FINAL))
        return stall(call, s.units[0]);
    if (has(&s, TL_UNIT_FINAL))
        tl_find(call->core, call->instr, TL_PHASE,
                "the device may hang here: part of the result of line %d, as at Acc address 0x%x, "
                "has had no Final read" TL_HINT "read all of it with phase=pl.STPhase.Final",
                line_behind(call, &s, TL_UNIT_FINAL), s.example[TL_UNIT_FINAL] * TL_UNIT_BYTES);
    else
        check_chain(call, &s, accumulates);
    if (call->core->watch != NULL)
        tl_order_take_units(call->core, TL_PIPE_M, s.units, s.count);
    return true;
}

void tl_phase_after_product(const tl_call *call, tl_phase phase, const tl_view *dst)
{
    static const tl_unit_state states[] = {[TL_NO_PHASE] = TL_UNIT_UNPHASED,
                                           [TL_PARTIAL] = TL_UNIT_PARTIAL,
                                           [TL_FINAL] = TL_UNIT_FINAL};
    enter_state(call, dst, states[phase]);
    if (phase != TL_NO_PHASE)
        flags_of(call)->drained = NULL;
}

bool tl_phase_before_read(const tl_call *call, const tl_view *sums)
{
    survey s;
    take_survey(&s, flags_of(call), sums);
    if (s.count == 0 || is_stalled(call))
        return true;
    if (tl_phase_at(call->instr, TL_MOVE_PHASE) == TL_NO_PHASE) {
        if (report_if_phased(call, &s))
            enter_state(call, sums, TL_UNIT_UNPHASED); /* One fault, one finding. */
        return true;
    }
    if (has(&s, TL_UNIT_UNPHASED) && !has(&s, TL_UNIT_FINAL))
        report_one_sided(call, line_behind(call, &s, TL_UNIT_UNPHASED), true);
    else if (!has(&s, TL_UNIT_FINAL))
        return stall(call, s.units[0]);
    else if (s.states != TL_BIT(TL_UNIT_FINAL))
        tl_find(call->core, call->instr, TL_PHASE,
                "the device may hang here: this reads more than the Final product at line %d "
                "wrote" TL_HINT
                "give both one valid shape; for DualModeSplitN, N must be a multiple of 32",
                line_behind(call, &s, TL_UNIT_FINAL));
    if (call->core->watch != NULL)
        tl_order_take_units(call->core, TL_PIPE_FIX, s.units, s.count);
    return true;
}

void tl_phase_after_read(const tl_call *call, const tl_view *sums)
{
    if (tl_phase_at(call->instr, TL_MOVE_PHASE) != TL_FINAL)
        return;
    tl_unit_flags *flags = flags_of(call);
    survey s;
    take_survey(&s, flags, sums);
    if (s.count > 0 && has(&s, TL_UNIT_FINAL))
        flags->drained = flags->cause[s.example[TL_UNIT_FINAL]];
    enter_state(call, sums, TL_UNIT_FREE);
}

void tl_phase_at_exit(tl_core *core)
{
    const tl_unit_flags *flags = &core->unit_flags;
    if (!flags->in_use || (flags->waiter != NULL && !report_hang(core)))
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
