#include "check/vf_watch.h"

#include "check/watch.h"
#include "exec/exec.h"

/* The roles before LOADS need care only while some register has unwritten bits. */
typedef enum role { UNSEEN, OTHER, COMPUTES, STORES, LOADS, LEAVES } role;

typedef struct step {
    role role;
    tl_vf_stateful stateful;
    tl_vf_site site;
} step;

static tl_vf_watch *vf_of(const tl_core *core) { return &core->watch->vf[core - core->siblings]; }

static step *step_of(const tl_vf_watch *vf, const tl_instr *instr)
{
    return (step *)vf->steps.data + (instr - vf->code);
}

void tl_vf_watch_start(tl_vf_watch *vf)
{
    vf->is_ready = vf->out_of_memory = vf->lists_stores = false;
    vf->enter = vf->resume = NULL;
}

void tl_vf_watch_release(tl_vf_watch *vf)
{
    free(vf->steps.data);
    free(vf->stores.lines);
    tl_vf_lanes_release(&vf->lanes);
}

static void list_store(tl_vf_watch *vf, tl_vf_span span)
{
    tl_vf_span *last = tl_list_append(&vf->lanes.stored, sizeof span);
    if (last != NULL)
        *last = span;
    vf->out_of_memory |= last == NULL;
}

uint8_t *tl_vf_watch_access(tl_core *core, const tl_instr *instr, tl_vf_span span)
{
    tl_vf_watch *vf = vf_of(core);
    uint8_t *bytes = core->buffer[TL_VEC].base + span.first;
    if (vf->enter == NULL || span.first == span.end)
        return bytes;
    if (vf->lanes.is_rerun)
        return tl_vf_stand_in(&vf->lanes, core, span);
    tl_vf_check_barrier(&vf->stores, core, instr, span);
    if (!tl_vf_add_footprint(&vf->footprints, core, &step_of(vf, instr)->site, span))
        vf->out_of_memory = true;
    /* A listed store gets its shadow afterwards, but is cleaned first like any other. Changing the
     * shadow of part of a blank granule poisons all its bytes, which would undo the store. */
    if (span.writes && vf->lists_stores)
        list_store(vf, span);
    if (tl_vf_span_is_clean(&vf->lanes, span))
        return bytes;
    tl_view view = tl_view_of_span(core, span);
    if (span.writes)
        tl_shadow_clean(vf->lanes.shadow, &view);
    else
        vf->out_of_memory |= !tl_vf_lanes_load(&vf->lanes, core, instr, span);
    return bytes;
}

uint8_t tl_vf_watch_undefined(tl_core *core, const tl_instr *instr, const tl_vreg *undefined)
{
    tl_vf_watch *vf = vf_of(core);
    if (vf->lanes.is_rerun)
        return vf->lanes.guess;
    if (vf->enter != NULL)
        vf->out_of_memory |= !tl_vf_mark_undefined(&vf->lanes, core, instr, undefined);
    return TL_POISON;
}

void tl_vf_watch_barrier(const tl_core *core, unsigned orders)
{
    tl_vf_stores_finish(&vf_of(core)->stores, (orders & TL_STORES_BEFORE_LOADS) != 0,
                        (orders & TL_STORES_BEFORE_STORES) != 0);
    if (orders & TL_SCALAR_STORES_FIRST)
        tl_order_barrier(core, TL_PIPE_S);
}

static role role_of(const tl_instr *instr)
{
    bool makes_register =
        instr->result_count > 0 && (instr->result[0]->type.kind & (TL_VREG | TL_VMASK));
    if (tl_first_operand_of_kind(instr, TL_ADDRESS) < 0)
        return makes_register ? COMPUTES : OTHER;
    if (makes_register)
        return LOADS;
    return instr->result_count == 0 ? STORES : OTHER;
}

static tl_slot *slot_of_kind(const tl_core *core, const tl_instr *instr, tl_kind kind)
{
    int operand = tl_first_operand_of_kind(instr, kind);
    return operand >= 0 ? &core->slot[instr->src[operand]] : NULL;
}

static step new_step(const tl_core *core, const tl_instr *instr, const tl_op *leave)
{
    return (step){instr->op == leave ? LEAVES : role_of(instr),
                  {slot_of_kind(core, instr, TL_ADDRESS), slot_of_kind(core, instr, TL_VALIGN)},
                  {.instr = instr}};
}

static const tl_instr *run_for_results(tl_vf_watch *vf, tl_core *core, const tl_instr *instr,
                                       const step *s)
{
    tl_vf_lanes *lanes = &vf->lanes;
    tl_vf_state before;
    tl_vf_save_state(&before, core, s->stateful);
    lanes->loaded = s->role == COMPUTES ? tl_vf_spoilt_operand(lanes, core, instr) : TL_NO_SOURCE;
    const tl_instr *next = instr->exec(core, instr);
    if (next != NULL && lanes->loaded != TL_NO_SOURCE)
        vf->out_of_memory |= !tl_vf_follow_results(lanes, core, instr, &before, lanes->loaded);
    else if (next != NULL && lanes->spoilt_count > 0)
        tl_vf_clean_results(lanes, core, instr);
    return next;
}

static const tl_instr *run_store(tl_vf_watch *vf, tl_core *core, const tl_instr *instr,
                                 const step *s)
{
    tl_source_id source = tl_vf_spoilt_operand(&vf->lanes, core, instr);
    if (source == TL_NO_SOURCE)
        return instr->exec(core, instr);
    tl_vf_state before;
    tl_vf_save_state(&before, core, s->stateful);
    vf->lanes.stored.count = 0;
    vf->lists_stores = true;
    const tl_instr *next = instr->exec(core, instr);
    vf->lists_stores = false;
    if (next != NULL)
        vf->out_of_memory |= !tl_vf_follow_store(&vf->lanes, core, instr, &before, source);
    return next;
}

static bool begin(tl_vf_watch *vf, tl_core *core, const tl_instr *enter)
{
    const tl_program *program = core->watch->launch->program;
    const tl_body *body = &program->body[core->kind];
    if (!vf->is_ready) {
        if (tl_scratch_reserve(&vf->steps, body->length * sizeof(step)) == NULL)
            return false;
        memset(vf->steps.data, UNSEEN, body->length * sizeof(step));
        vf->code = body->code;
        vf->is_ready = true;
    }
    vf->enter = enter;
    tl_vf_footprints_begin(&vf->footprints, core, &enter->arg[0], program->auto_mutex);
    if (tl_is_recorded(core))
        tl_record_begin(core, enter, NULL, vf->footprints.mutex_ids);
    return tl_vf_stores_begin(&vf->stores, core) && tl_vf_lanes_begin(&vf->lanes, core);
}

/* Returns the instruction that leaves, or NULL if the core stops first. */
static const tl_instr *run_steps(tl_vf_watch *vf, tl_core *core, const tl_instr *instr,
                                 const tl_op *leave)
{
    while (instr != NULL) {
        step *s = step_of(vf, instr);
        if (s->role == UNSEEN)
            *s = new_step(core, instr, leave);
        if (core->holds_unwritten)
            tl_follow_scalars(core, instr);
        if (s->role == OTHER || (s->role < LOADS && vf->lanes.spoilt_count == 0))
            instr = instr->exec(core, instr);
        else if (s->role == STORES)
            instr = run_store(vf, core, instr, s);
        else if (s->role != LEAVES)
            instr = run_for_results(vf, core, instr, s);
        else
            break;
    }
    return instr;
}

const tl_instr *tl_vf_watch_run(tl_core *core, const tl_instr *enter, const tl_op *leave)
{
    tl_vf_watch *vf = vf_of(core);
    const tl_instr *instr = vf->resume != NULL ? vf->resume : enter + 1;
    vf->out_of_memory |= vf->resume == NULL && !begin(vf, core, enter);
    vf->resume = NULL;
    instr = vf->out_of_memory ? NULL : run_steps(vf, core, instr, leave);
    if (instr != NULL) {
        vf->out_of_memory |= !tl_vf_footprints_end(&vf->footprints, core);
        vf->enter = NULL;
        if (tl_is_recorded(core))
            tl_record_end(core, enter, NULL);
    }
    if (vf->out_of_memory) {
        tl_fail_out_of_memory(core->report);
        return NULL;
    }
    if (instr == NULL && !core->report->failed && core->pc != NULL) {
        vf->resume = core->pc;
        core->pc = enter;
    }
    return instr;
}

const tl_instr *tl_vf_watch_paused_at(const tl_core *core) { return vf_of(core)->resume; }
