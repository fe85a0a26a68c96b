#include "check/vf_lanes.h"

#include "check/watch.h"
#include "ops/exec.h"

/* In every dtype: zero, a large number, and one with the other sign. The real run had poison. */
static const uint8_t guesses[] = {0x00, 0x7B, 0xFB};

enum { ON_ZEROS, ON_ONES, GUESSED, CHANGED, STAND_INS };

bool tl_vf_lanes_begin(tl_vf_lanes *lanes, tl_core *core)
{
    const tl_memory *buffer = &core->buffer[TL_VEC];
    tl_flows *flows = &core->watch->flows;
    lanes->shadow = &flows->shadow[tl_owner_of(core, buffer)][TL_VEC];
    lanes->spoilt_count = 0;
    lanes->has_marks = false;
    lanes->loaded = TL_NO_SOURCE;
    if (lanes->shadow->state == NULL && !tl_shadow_init(lanes->shadow, buffer, &flows->sources))
        return false;
    tl_view all = tl_view_of_span(core, (tl_vf_span){0, (uint32_t)buffer->size});
    tl_shadow_states(lanes->shadow, &all);
    return tl_scratch_reserve(&lanes->stand_ins, STAND_INS * buffer->size) != NULL;
}

void tl_vf_lanes_release(tl_vf_lanes *lanes)
{
    free(lanes->bits.data);
    free(lanes->sources.data);
    free(lanes->stored.items);
    free(lanes->stand_ins.data);
    free(lanes->cells.data);
}

static tl_cell *cells_for(tl_vf_lanes *lanes, tl_vf_span span)
{
    return (tl_cell *)tl_scratch_reserve(&lanes->cells, (span.end - span.first) * sizeof(tl_cell));
}

bool tl_vf_lanes_load(tl_vf_lanes *lanes, tl_core *core, const tl_instr *instr, tl_vf_span span)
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
    if (first == end || lanes->loaded != TL_NO_SOURCE)
        return true;
    lanes->loaded = cells[first].read_at;
    if (lanes->loaded == TL_NO_SOURCE)
        lanes->loaded = tl_source_id_of(&core->watch->flows.sources,
                                        &(tl_source){.instr = instr,
                                                     .core = core,
                                                     .memory = view.memory,
                                                     .operand = span.operand,
                                                     .first_byte = span.first + first,
                                                     .end_byte = span.first + end});
    return true;
}

uint8_t *tl_vf_stand_in(const tl_vf_lanes *lanes, const tl_core *core, tl_vf_span span)
{
    if (span.writes)
        return memset(lanes->stand_in + span.first, lanes->backdrop, span.end - span.first);
    const tl_shadow *shadow = lanes->shadow;
    for (uint32_t at = span.first; at < span.end; at++) {
        uint8_t state = shadow->state[at / TL_GRANULE_BYTES];
        uint8_t unwritten = state == TL_MIXED ? shadow->cells[at].unwritten : 0;
        unwritten = state == TL_BLANK ? UINT8_MAX : unwritten;
        lanes->stand_in[at] =
            (uint8_t)((core->buffer[TL_VEC].base[at] & ~unwritten) | (lanes->guess & unwritten));
    }
    return lanes->stand_in + span.first;
}

void tl_vf_save_state(tl_vf_state *state, const tl_core *core, const tl_instr *instr)
{
    state->control = core->control;
    for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++)
        if (instr->arg[i].form == TL_REGISTER)
            state->operands[i] = core->slot[instr->src[i]];
}

static void restore_state(const tl_vf_state *state, tl_core *core, const tl_instr *instr)
{
    core->control = state->control;
    for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++)
        if (instr->arg[i].form == TL_REGISTER)
            core->slot[instr->src[i]] = state->operands[i];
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
    if (offset >= core->frame.size)
        return (held){0};
    return (held){bytes, offset, reg->type.kind == TL_VREG ? sizeof(tl_vreg) : sizeof(tl_vmask)};
}

static tl_source_id *source_of(const tl_vf_lanes *lanes, held reg)
{
    return &lanes->sources.data[reg.offset / sizeof(tl_vmask)];
}

static void set_source(tl_vf_lanes *lanes, held reg, tl_source_id source)
{
    lanes->spoilt_count -= *source_of(lanes, reg) != TL_NO_SOURCE;
    lanes->spoilt_count += source != TL_NO_SOURCE;
    *source_of(lanes, reg) = source;
}

/* Masks and indices that choose addresses are left alone, so that a rerun touches the same ones. */
static held spoilt_data(const tl_vf_lanes *lanes, const tl_core *core, const tl_instr *instr, int i)
{
    if (lanes->spoilt_count == 0 || instr->arg[i].form != TL_REGISTER)
        return (held){0};
    held reg = held_in(core, instr->arg[i].reg);
    if (reg.size == 0 || *source_of(lanes, reg) == TL_NO_SOURCE)
        return (held){0};
    bool steers = (tl_operand_of(instr, i)->is & TL_STEERS) || reg.size == sizeof(tl_vmask) ||
                  instr->result_count > 0;
    return steers && tl_first_operand_of_kind(instr, TL_ADDRESS) >= 0 ? (held){0} : reg;
}

tl_source_id tl_vf_spoilt_operand(const tl_vf_lanes *lanes, const tl_core *core,
                                  const tl_instr *instr)
{
    for (int i = 0; lanes->spoilt_count > 0 && tl_operand_of(instr, i)->name != NULL; i++) {
        held reg = spoilt_data(lanes, core, instr, i);
        if (reg.size > 0)
            return *source_of(lanes, reg);
    }
    return TL_NO_SOURCE;
}

/* The op gets copies of its spoilt operands, with the guess in their unwritten bits. */
static void guess_operands(const tl_vf_lanes *lanes, tl_core *core, const tl_instr *instr,
                           tl_vreg *copies)
{
    for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++) {
        held reg = spoilt_data(lanes, core, instr, i);
        if (reg.size == 0)
            continue;
        const uint8_t *unwritten = lanes->bits.data + reg.offset;
        uint8_t guess =
            reg.size == sizeof(tl_vmask) && lanes->guess != 0 ? UINT8_MAX : lanes->guess;
        tl_vreg copy;
        for (size_t k = 0; k < reg.size; k++)
            copy.bytes[k] = (uint8_t)((reg.bytes[k] & ~unwritten[k]) | (guess & unwritten[k]));
        core->slot[instr->src[i]].handle = memcpy(&copies[i], &copy, reg.size);
    }
}

static uint8_t *stand_in_at(const tl_vf_lanes *lanes, const tl_core *core, int which)
{
    return lanes->stand_ins.data + ((size_t)which * core->buffer[TL_VEC].size);
}

/* Leaves the results in place, and all else as it was. */
static void rerun(tl_vf_lanes *lanes, tl_core *core, const tl_instr *instr,
                  const tl_vf_state *before, int which)
{
    _Alignas(64) tl_vreg copies[TL_MAX_OPERANDS];
    tl_vf_state after;
    tl_vf_save_state(&after, core, instr);
    restore_state(before, core, instr);
    if (which == GUESSED)
        guess_operands(lanes, core, instr, copies);
    lanes->stand_in = stand_in_at(lanes, core, which);
    lanes->backdrop = which == ON_ONES ? UINT8_MAX : 0;
    instr->exec(core, instr);
    lanes->stand_in = NULL;
    restore_state(&after, core, instr);
}

/* A result that is only another name for a register has size 0. */
static held own_result(const tl_core *core, const tl_instr *instr, uint32_t i)
{
    held reg = held_in(core, instr->result[i]);
    return reg.offset - instr->storage < instr->storage_size ? reg : (held){0};
}

void tl_vf_clean_results(tl_vf_lanes *lanes, const tl_core *core, const tl_instr *instr)
{
    for (uint32_t i = 0; lanes->spoilt_count > 0 && i < instr->result_count; i++) {
        held reg = own_result(core, instr, i);
        if (reg.size > 0)
            set_source(lanes, reg, TL_NO_SOURCE);
    }
}

static bool open_marks(tl_vf_lanes *lanes, const tl_core *core)
{
    size_t places = (core->frame.size / sizeof(tl_vmask)) + 1;
    if (lanes->has_marks)
        return true;
    if (tl_scratch_reserve(&lanes->bits, core->frame.size) == NULL ||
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
static void mark(tl_vf_lanes *lanes, held reg, const tl_vreg *changed, tl_source_id source)
{
    static const tl_vreg none;
    uint8_t *unwritten = memcpy(lanes->bits.data + reg.offset, changed, reg.size);
    for (size_t i = 0; reg.size == sizeof(tl_vreg) && i < sizeof(tl_vreg); i++)
        unwritten[i] = unwritten[i] != 0 ? UINT8_MAX : 0;
    set_source(lanes, reg, memcmp(changed, &none, reg.size) != 0 ? source : TL_NO_SOURCE);
}

bool tl_vf_follow_results(tl_vf_lanes *lanes, tl_core *core, const tl_instr *instr,
                          const tl_vf_state *before, tl_source_id source)
{
    held results[TL_MAX_RESULTS] = {0};
    tl_vreg real[TL_MAX_RESULTS], changed[TL_MAX_RESULTS] = {0};
    uint32_t count = 0;
    for (uint32_t i = 0; i < instr->result_count; i++) {
        results[count] = own_result(core, instr, i);
        if (results[count].size == 0)
            return true;
        memcpy(&real[count], results[count].bytes, results[count].size);
        count++;
    }
    if (!open_marks(lanes, core))
        return false;
    for (size_t g = 0; count > 0 && g < sizeof guesses; g++) {
        lanes->guess = guesses[g];
        rerun(lanes, core, instr, before, GUESSED);
        for (uint32_t i = 0; i < count; i++) {
            add_changes(changed[i].bytes, real[i].bytes, results[i].bytes, results[i].size);
            memcpy(results[i].bytes, &real[i], results[i].size);
        }
    }
    for (uint32_t i = 0; i < count; i++)
        mark(lanes, results[i], &changed[i], source);
    return true;
}

static void find_spoilt_bytes(tl_vf_lanes *lanes, tl_core *core, const tl_instr *instr,
                              const tl_vf_state *before)
{
    const tl_vf_span *first = lanes->stored.items, *end = first + lanes->stored.count;
    uint8_t *changed = stand_in_at(lanes, core, CHANGED);
    for (const tl_vf_span *span = first; span < end; span++)
        memset(changed + span->first, 0, span->end - span->first);
    for (size_t g = 0; g < sizeof guesses; g++) {
        lanes->guess = guesses[g];
        rerun(lanes, core, instr, before, GUESSED);
        for (const tl_vf_span *span = first; span < end; span++)
            add_changes(changed + span->first, stand_in_at(lanes, core, ON_ZEROS) + span->first,
                        stand_in_at(lanes, core, GUESSED) + span->first, span->end - span->first);
    }
}

static bool write_shadow(tl_vf_lanes *lanes, const tl_core *core, tl_vf_span span,
                         tl_source_id source)
{
    tl_view view = tl_view_of_span(core, span);
    if (source == TL_NO_SOURCE) {
        tl_shadow_clean(lanes->shadow, &view);
        return true;
    }
    const uint8_t *changed = stand_in_at(lanes, core, CHANGED) + span.first;
    tl_cell *cells = cells_for(lanes, span);
    if (cells == NULL)
        return false;
    for (uint32_t i = 0; i < view.cols; i++)
        cells[i] =
            changed[i] != 0 ? (tl_cell){.unwritten = UINT8_MAX, .read_at = source} : (tl_cell){0};
    tl_shadow_write(lanes->shadow, &view, cells, view.cols);
    return true;
}

/* Skips the bytes that are equal, or those that are not. */
static uint32_t skip(const uint8_t *a, const uint8_t *b, uint32_t at, uint32_t end, bool equal)
{
    for (uint64_t x = 0, y = 0; end - at >= sizeof x; at += sizeof x) {
        memcpy(&x, a + at, sizeof x);
        memcpy(&y, b + at, sizeof y);
        if ((x ^ y) != (equal ? 0 : UINT64_MAX))
            break;
    }
    while (at < end && (a[at] == b[at]) == equal)
        at++;
    return at;
}

/* A byte is written if it comes out the same whatever was there. */
bool tl_vf_follow_store(tl_vf_lanes *lanes, tl_core *core, const tl_instr *instr,
                        const tl_vf_state *before,
                        void (*visit)(tl_core *core, const tl_instr *instr, tl_vf_span span))
{
    tl_source_id source = tl_vf_spoilt_operand(lanes, core, instr);
    rerun(lanes, core, instr, before, ON_ZEROS);
    rerun(lanes, core, instr, before, ON_ONES);
    if (source != TL_NO_SOURCE)
        find_spoilt_bytes(lanes, core, instr, before);
    const uint8_t *a = stand_in_at(lanes, core, ON_ZEROS), *b = stand_in_at(lanes, core, ON_ONES);
    for (size_t i = 0; i < lanes->stored.count; i++) {
        tl_vf_span asked = ((const tl_vf_span *)lanes->stored.items)[i], run = asked;
        for (run.first = skip(a, b, asked.first, asked.end, false); run.first < asked.end;
             run.first = skip(a, b, run.end, asked.end, false)) {
            run.end = skip(a, b, run.first, asked.end, true);
            if (!write_shadow(lanes, core, run, source))
                return false;
            visit(core, instr, run);
        }
    }
    return true;
}
