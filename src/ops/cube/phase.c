#include "ops/cube/phase.h"

#include <string.h>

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

static bool emit_edge(const tl_call *call, const survey *s, bool acquires)
{
    return tl_emit_edge(call->core,
                        &(tl_edge){TL_EDGE_UNIT_FLAGS, call->instr, call->instr->pipe, acquires,
                                   .units = s->units, .unit_count = s->count});
}

/* Whether the pipe that turns the flags is behind, so that it may yet turn some. */
static bool is_behind(const tl_call *call, tl_pipe pipe)
{
    return (call->core->sync.stalled_pipes & TL_BIT(pipe)) != 0;
}

static bool wait_for_units(tl_call *call, const survey *s)
{
    tl_pipe pipe = call->instr->pipe;
    const uint8_t *units = memcpy(flags_of(call)->awaited[pipe == TL_PIPE_FIX], s->units, s->count);
    return tl_call_block_pipe(call, &(tl_edge){TL_EDGE_UNIT_FLAGS, call->instr, pipe, true,
                                               .units = units, .unit_count = s->count});
}

static void enter_state(const tl_call *call, const tl_view *view, tl_unit_state state)
{
    tl_unit_flags *flags = flags_of(call);
    survey s;
    take_survey(&s, flags, view);
    for (uint32_t i = 0; i < s.count; i++) {
        flags->state[s.units[i]] = (uint8_t)state;
        flags->cause[s.units[i]] = call->instr;
    }
    if ((state == TL_UNIT_FINAL || state == TL_UNIT_FREE) && s.count > 0)
        emit_edge(call, &s, false);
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

bool tl_phase_before_product(tl_call *call, tl_phase phase, const tl_view *dst, bool accumulates)
{
    survey s;
    take_survey(&s, flags_of(call), dst);
    if (s.count == 0)
        return true;
    if (phase == TL_NO_PHASE) {
        report_if_phased(call, &s);
        return true;
    }
    if (s.states == TL_BIT(TL_UNIT_FINAL) ||
        (has(&s, TL_UNIT_FINAL) && is_behind(call, TL_PIPE_FIX)))
        return wait_for_units(call, &s);
    if (has(&s, TL_UNIT_FINAL))
        tl_find(call->core, call->instr, TL_PHASE,
                "the device may hang here: part of the result of line %d, as at Acc address 0x%x, "
                "has had no Final read" TL_HINT "read all of it with phase=pl.STPhase.Final",
                line_behind(call, &s, TL_UNIT_FINAL), s.example[TL_UNIT_FINAL] * TL_UNIT_BYTES);
    else
        check_chain(call, &s, accumulates);
    return emit_edge(call, &s, true);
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

bool tl_phase_before_read(tl_call *call, const tl_view *sums)
{
    survey s;
    take_survey(&s, flags_of(call), sums);
    if (s.count == 0)
        return true;
    if (tl_phase_at(call->instr, TL_MOVE_PHASE) == TL_NO_PHASE) {
        if (report_if_phased(call, &s))
            enter_state(call, sums, TL_UNIT_UNPHASED); /* One fault, one finding. */
        return true;
    }
    if (s.states != TL_BIT(TL_UNIT_FINAL) && is_behind(call, TL_PIPE_M))
        return wait_for_units(call, &s);
    if (has(&s, TL_UNIT_UNPHASED) && !has(&s, TL_UNIT_FINAL))
        report_one_sided(call, line_behind(call, &s, TL_UNIT_UNPHASED), true);
    else if (!has(&s, TL_UNIT_FINAL))
        return wait_for_units(call, &s);
    else if (s.states != TL_BIT(TL_UNIT_FINAL))
        tl_find(call->core, call->instr, TL_PHASE,
                "the device may hang here: this reads more than the Final product at line %d "
                "wrote" TL_HINT
                "give both one valid shape; for DualModeSplitN, N must be a multiple of 32",
                line_behind(call, &s, TL_UNIT_FINAL));
    return emit_edge(call, &s, true);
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
