#include "observers/unwritten/vf_lanes.h"

#include <string.h>

#include "observers/unwritten/state.h"

/* In every dtype: zero, a large number, and one with the other sign. The real run had poison. */
static const uint8_t guesses[] = {0x00, 0x7B, 0xFB};

bool tl_vf_taint_begin(tl_vf_taint *lanes, tl_core *core)
{
    const tl_memory *buffer = &core->buffer[TL_VEC];
    tl_flows *flows = &tl_unwritten_of(core)->flows;
    lanes->shadow = &flows->shadow[tl_owner_of(core, buffer)][TL_VEC];
    lanes->tainted_count = 0;
    lanes->has_marks = false;
    lanes->source = TL_NO_SOURCE;
    lanes->lists_stores = false;
    tl_update_topics(core);
    if (lanes->shadow->state == NULL && !tl_shadow_init(lanes->shadow, buffer, &flows->sources))
        return false;
    tl_view all = tl_view_of_span(core, (tl_vf_span){0, (uint32_t)buffer->size});
    tl_shadow_states(lanes->shadow, &all);
    return tl_scratch_reserve(&lanes->stand_in, 2 * buffer->size) != NULL;
}

void tl_vf_taint_release(tl_vf_taint *lanes)
{
    free(lanes->bits.data);
    free(lanes->sources.data);
    free(lanes->stored.items);
    free(lanes->stand_in.data);
    free(lanes->cells.data);
}

static tl_cell *cells_for(tl_vf_taint *lanes, tl_vf_span span)
{
    return (tl_cell *)tl_scratch_reserve(&lanes->cells, (span.end - span.first) * sizeof(tl_cell));
}

static bool is_clean(const tl_vf_taint *lanes, tl_vf_span span)
{
    const uint8_t *state = lanes->shadow->state + (span.first / TL_GRANULE_BYTES);
    size_t count = ((span.end - 1) / TL_GRANULE_BYTES) + 1 - (span.first / TL_GRANULE_BYTES);
    uint64_t all = TL_CLEAN, eight = 0;
    for (; count >= sizeof eight; count -= sizeof eight, state += sizeof eight) {
        memcpy(&eight, state, sizeof eight);
        all |= eight;
    }
    while (count > 0)
        all |= state[--count];
    return all == TL_CLEAN;
}

static bool follow_load(tl_vf_taint *lanes, tl_core *core, const tl_instr *instr, tl_vf_span span)
{
    tl_view view = tl_view_of_span(core, span);
    tl_cell *cells = cells_for(lanes, span);
    if (cells == NULL)
        return false;
    tl_shadow_read(lanes->shadow, &view, cells, view.cols);
    uint32_t first = 0, end = view.cols;
    while (first < end && cells[first].unwritten == 0)
        first++;
    while (first < end && cells[end - 1].unwritten == 0)
        end--;
    if (first == end || lanes->source != TL_NO_SOURCE)
        return true;
    lanes->source = cells[first].read_at;
    if (lanes->source == TL_NO_SOURCE)
        lanes->source = tl_source_id_of(&tl_unwritten_of(core)->flows.sources,
                                        &(tl_source){.instr = instr,
                                                     .core = core,
                                                     .memory = view.memory,
                                                     .operand = span.operand,
                                                     .first_byte = span.first + first,
                                                     .end_byte = span.first + end});
    return true;
}

static void put_guess(uint8_t *restrict to, const uint8_t *from, const uint8_t *unwritten,
                      uint8_t guess, size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i] = (uint8_t)((from[i] & ~unwritten[i]) | (guess & unwritten[i]));
}

static void fill_stand_in(const tl_vf_taint *lanes, tl_vf_span span)
{
    const tl_shadow *shadow = lanes->shadow;
    const uint8_t *real = lanes->real;
    uint8_t *stand_in = lanes->stand_in.data;
    for (size_t at = span.first - (span.first % TL_GRANULE_BYTES); !span.writes && at < span.end;
         at += TL_GRANULE_BYTES) {
        uint8_t state = shadow->state[at / TL_GRANULE_BYTES], unwritten[TL_GRANULE_BYTES];
        memset(unwritten, state == TL_BLANK ? UINT8_MAX : 0, sizeof unwritten);
        for (size_t i = 0; state == TL_MIXED && i < TL_GRANULE_BYTES; i++)
            unwritten[i] = shadow->cells[at + i].unwritten;
        put_guess(stand_in + at, real + at, unwritten, lanes->guess, TL_GRANULE_BYTES);
    }
}

bool tl_vf_follow_access(tl_vf_taint *lanes, tl_core *core, const tl_step *step, tl_vf_span span)
{
    if (lanes->real != NULL) {
        fill_stand_in(lanes, span);
        return true;
    }
    /* A listed store gets its shadow afterwards, but is cleaned first like any other. Changing the
     * shadow of part of a blank granule poisons all its bytes, which would undo the store. */
    if (span.writes && lanes->lists_stores) {
        tl_vf_span *last = tl_list_append(&lanes->stored, sizeof span);
        if (last == NULL)
            return false;
        *last = span;
    }
    if (is_clean(lanes, span))
        return true;
    if (!span.writes)
        return follow_load(lanes, core, step->instr, span);
    tl_view view = tl_view_of_span(core, span);
    tl_shadow_clean(lanes->shadow, &view);
    return true;
}

static void save_state(tl_vf_state *state, const tl_core *core, const tl_step *step)
{
    int address = tl_first_operand_of_kind(step->instr, TL_ADDRESS);
    int alignment = tl_first_operand_of_kind(step->instr, TL_VALIGN);
    state->address_slot = address >= 0 ? &core->slot[step->src[address]] : NULL;
    state->alignment_register = alignment >= 0 ? tl_handle_at(core, step, alignment) : NULL;
    state->control = core->control;
    if (state->address_slot != NULL)
        state->address = *state->address_slot;
    if (state->alignment_register != NULL)
        state->alignment = *state->alignment_register;
}

static void restore_state(const tl_vf_state *state, tl_core *core)
{
    core->control = state->control;
    if (state->address_slot != NULL)
        *state->address_slot = state->address;
    if (state->alignment_register != NULL)
        *state->alignment_register = state->alignment;
}

/* A data or mask register in the core's storage. Anything else has size 0. */
typedef struct held {
    uint8_t *bytes;
    size_t offset, size;
} held;

static held held_in(const tl_core *core, const tl_register *reg)
{
    if (!(reg->type.kind & (TL_VREG | TL_VMASK)))
        return (held){0};
    uint8_t *bytes = core->slot[reg->index].handle;
    size_t offset = (uintptr_t)bytes - (uintptr_t)core->storage;
    if (offset >= core->frame_size)
        return (held){0};
    return (held){bytes, offset, reg->type.kind == TL_VREG ? sizeof(tl_vreg) : sizeof(tl_vmask)};
}

static tl_source_id *source_of(const tl_vf_taint *lanes, held reg)
{
    return &lanes->sources.data[reg.offset / sizeof(tl_vmask)];
}

static void set_source(tl_vf_taint *lanes, held reg, tl_source_id source)
{
    lanes->tainted_count -= *source_of(lanes, reg) != TL_NO_SOURCE;
    lanes->tainted_count += source != TL_NO_SOURCE;
    *source_of(lanes, reg) = source;
}

/* Masks and indices that choose addresses are left alone, so that a rerun touches the same ones. */
static held tainted_data(const tl_vf_taint *lanes, const tl_core *core, const tl_instr *instr,
                         int i)
{
    if (lanes->tainted_count == 0 || instr->arg[i].form != TL_REGISTER)
        return (held){0};
    held reg = held_in(core, instr->arg[i].reg);
    if (reg.size == 0 || *source_of(lanes, reg) == TL_NO_SOURCE)
        return (held){0};
    bool steers = (tl_operand_of(instr, i)->is & TL_STEERS) || reg.size == sizeof(tl_vmask) ||
                  instr->result_count > 0;
    return steers && tl_first_operand_of_kind(instr, TL_ADDRESS) >= 0 ? (held){0} : reg;
}

static tl_source_id tainted_operand(const tl_vf_taint *lanes, const tl_core *core,
                                    const tl_instr *instr)
{
    for (int i = 0; lanes->tainted_count > 0 && tl_operand_of(instr, i)->name != NULL; i++) {
        held reg = tainted_data(lanes, core, instr, i);
        if (reg.size > 0)
            return *source_of(lanes, reg);
    }
    return TL_NO_SOURCE;
}

/* One op, ready to be run with guesses. */
typedef struct trial {
    const tl_step *step;
    tl_vf_state after;
    int count;
    held tainted[TL_MAX_OPERANDS];
    tl_slot *slots[TL_MAX_OPERANDS];
} trial;

static void open_trial(trial *t, const tl_vf_taint *lanes, tl_core *core, const tl_step *step)
{
    const tl_instr *instr = step->instr;
    t->step = step;
    t->count = 0;
    save_state(&t->after, core, step);
    for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++) {
        held reg = tainted_data(lanes, core, instr, i);
        if (reg.size > 0) {
            t->tainted[t->count] = reg;
            t->slots[t->count++] = &core->slot[step->src[i]];
        }
    }
}

/* The op gets copies of its tainted operands. Only its results and the stand-in stay changed. */
static void rerun(const trial *t, tl_vf_taint *lanes, tl_core *core, uint8_t guess)
{
    _Alignas(64) tl_vreg copies[TL_MAX_OPERANDS];
    for (int i = 0; i < t->count; i++) {
        held reg = t->tainted[i];
        const uint8_t *unwritten = lanes->bits.data + reg.offset;
        if (reg.size == sizeof(tl_vmask))
            put_guess(copies[i].bytes, reg.bytes, unwritten, guess != 0 ? UINT8_MAX : 0,
                      sizeof(tl_vmask));
        else
            put_guess(copies[i].bytes, reg.bytes, unwritten, guess, sizeof(tl_vreg));
        t->slots[i]->handle = &copies[i];
    }
    restore_state(&lanes->before, core);
    lanes->guess = guess;
    const tl_subscriber *observers = core->observers;
    const tl_subscriber alone[] = {*tl_subscriber_of(core, &tl_unwritten_observer), {0}};
    core->observers = alone;
    lanes->real = core->buffer[TL_VEC].base;
    core->buffer[TL_VEC].base = lanes->stand_in.data;
    t->step->exec(core, t->step);
    core->buffer[TL_VEC].base = lanes->real;
    lanes->real = NULL;
    core->observers = observers;
    restore_state(&t->after, core);
    for (int i = 0; i < t->count; i++)
        t->slots[i]->handle = t->tainted[i].bytes;
}

/* A result that is only another name for a register has size 0. */
static held own_result(const tl_core *core, const tl_step *step, uint32_t i)
{
    held reg = held_in(core, step->instr->result[i]);
    return reg.offset - step->storage < step->instr->storage_size ? reg : (held){0};
}

static void clean_results(tl_vf_taint *lanes, const tl_core *core, const tl_step *step)
{
    for (uint32_t i = 0; lanes->tainted_count > 0 && i < step->instr->result_count; i++) {
        held reg = own_result(core, step, i);
        if (reg.size > 0)
            set_source(lanes, reg, TL_NO_SOURCE);
    }
}

static bool open_marks(tl_vf_taint *lanes, const tl_core *core)
{
    size_t places = (core->frame_size / sizeof(tl_vmask)) + 1;
    if (lanes->has_marks)
        return true;
    if (tl_scratch_reserve(&lanes->bits, core->frame_size) == NULL ||
        tl_scratch_reserve(&lanes->sources, places) == NULL)
        return false;
    memset(lanes->sources.data, TL_NO_SOURCE, places);
    lanes->has_marks = true;
    return true;
}

static void add_changes(uint8_t *restrict changed, const uint8_t *a, const uint8_t *b, size_t size)
{
    for (size_t i = 0; i < size; i++)
        changed[i] |= a[i] ^ b[i];
}

/* A mask is followed by the bit, and data by the byte. */
static void mark(tl_vf_taint *lanes, held reg, const tl_vreg *changed, tl_source_id source)
{
    static const tl_vreg none;
    uint8_t *unwritten = memcpy(lanes->bits.data + reg.offset, changed, reg.size);
    for (size_t i = 0; reg.size == sizeof(tl_vreg) && i < sizeof(tl_vreg); i++)
        unwritten[i] = unwritten[i] != 0 ? UINT8_MAX : 0;
    set_source(lanes, reg, memcmp(changed, &none, reg.size) != 0 ? source : TL_NO_SOURCE);
}

bool tl_vf_mark_undefined(tl_vf_taint *lanes, tl_core *core, const tl_step *step,
                          const tl_vreg *undefined)
{
    if (lanes->real != NULL)
        return true;
    if (!open_marks(lanes, core))
        return false;
    /* An empty span of bytes stands for the register that the op assigns. */
    tl_source source = {.instr = step->instr, .core = core, .memory = &core->buffer[TL_VEC]};
    lanes->source = tl_source_id_of(&tl_unwritten_of(core)->flows.sources, &source);
    mark(lanes, own_result(core, step, 0), undefined, lanes->source);
    lanes->undefined = *undefined;
    lanes->has_undefined = true;
    tl_update_topics(core);
    return true;
}

static bool follow_results(tl_vf_taint *lanes, tl_core *core, const tl_step *step)
{
    tl_source_id source = lanes->source;
    held results[TL_MAX_RESULTS] = {0};
    tl_vreg real[TL_MAX_RESULTS], changed[TL_MAX_RESULTS] = {0};
    uint32_t count = 0;
    for (uint32_t i = 0; i < step->instr->result_count; i++) {
        results[count] = own_result(core, step, i);
        if (results[count].size == 0)
            return true;
        memcpy(&real[count], results[count].bytes, results[count].size);
        count++;
    }
    if (!open_marks(lanes, core))
        return false;
    if (lanes->has_undefined)
        changed[0] = lanes->undefined;
    trial t;
    open_trial(&t, lanes, core, step);
    for (size_t g = 0; g < sizeof guesses; g++) {
        rerun(&t, lanes, core, guesses[g]);
        for (uint32_t i = 0; i < count; i++) {
            add_changes(changed[i].bytes, real[i].bytes, results[i].bytes, results[i].size);
            memcpy(results[i].bytes, &real[i], results[i].size);
        }
    }
    for (uint32_t i = 0; i < count; i++)
        mark(lanes, results[i], &changed[i], source);
    return true;
}

static bool write_shadow(tl_vf_taint *lanes, const tl_core *core, tl_vf_span span,
                         const uint8_t *changed, tl_source_id source)
{
    tl_view view = tl_view_of_span(core, span);
    uint8_t any = 0;
    for (uint32_t i = 0; i < view.cols; i++)
        any |= changed[i];
    if (any == 0) {
        tl_shadow_clean(lanes->shadow, &view);
        return true;
    }
    tl_cell *cells = cells_for(lanes, span);
    if (cells == NULL)
        return false;
    for (uint32_t i = 0; i < view.cols; i++)
        cells[i] =
            changed[i] != 0 ? (tl_cell){.unwritten = UINT8_MAX, .read_at = source} : (tl_cell){0};
    tl_shadow_write(lanes->shadow, &view, cells, view.cols);
    return true;
}

static bool follow_store(tl_vf_taint *lanes, tl_core *core, const tl_step *step)
{
    tl_source_id source = lanes->source;
    const tl_memory *buffer = &core->buffer[TL_VEC];
    const tl_vf_span *spans = lanes->stored.items;
    size_t count = lanes->stored.count;
    uint8_t *changed = lanes->stand_in.data + buffer->size;
    for (size_t i = 0; i < count; i++)
        memset(changed + spans[i].first, 0, spans[i].end - spans[i].first);
    trial t;
    open_trial(&t, lanes, core, step);
    for (size_t g = 0; g < sizeof guesses; g++) {
        rerun(&t, lanes, core, guesses[g]);
        for (size_t i = 0; i < count; i++) {
            uint32_t at = spans[i].first;
            add_changes(changed + at, buffer->base + at, lanes->stand_in.data + at,
                        spans[i].end - at);
        }
    }
    for (size_t i = 0; i < count; i++)
        if (!write_shadow(lanes, core, spans[i], changed + spans[i].first, source))
            return false;
    return true;
}

void tl_vf_before_step(tl_vf_taint *lanes, tl_core *core, const tl_step *step, bool loads)
{
    lanes->source = loads ? TL_NO_SOURCE : tainted_operand(lanes, core, step->instr);
    lanes->lists_stores = lanes->source != TL_NO_SOURCE && step->instr->result_count == 0;
    lanes->stored.count = 0;
    lanes->has_undefined = false;
    save_state(&lanes->before, core, step);
}

bool tl_vf_after_step(tl_vf_taint *lanes, tl_core *core, const tl_step *step)
{
    uint32_t count_before = lanes->tainted_count;
    bool has_memory = true;
    if (lanes->source == TL_NO_SOURCE)
        clean_results(lanes, core, step);
    else
        has_memory = (lanes->lists_stores ? follow_store : follow_results)(lanes, core, step);
    lanes->lists_stores = false;
    if (lanes->tainted_count != count_before)
        tl_update_topics(core);
    return has_memory;
}
