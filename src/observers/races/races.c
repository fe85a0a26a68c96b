#include "observers/races/races.h"

#include <string.h>

enum { CACHE_LINE_BYTES = 64, MOST_RACES_PER_ACCESS = 8, MOST_SILENCED_PER_ACCESS = 256 };

/* Past this, a window has strayed so far that only its bounds finding matters. */
#define FAR_AWAY ((int64_t)1 << 42)

bool tl_global_history_start(tl_global_history *global, const tl_program *program)
{
    size_t size = 2 * program->param_count * sizeof(tl_history);
    tl_records_reset(&global->records);
    if (tl_scratch_reserve(&global->histories, size) == NULL)
        return false;
    memset(global->histories.data, 0, size);
    return true;
}

void tl_global_history_free(tl_global_history *global)
{
    free(global->records.at);
    free(global->histories.data);
}

typedef struct trial {
    const tl_core *core;
    tl_race race;
    int races;
    int silenced;
    bool found;
} trial;

static bool is_same_core(const tl_access *a, const tl_access *b)
{
    return a->block == b->block && a->agent / TL_AGENTS_PER_CORE == b->agent / TL_AGENTS_PER_CORE;
}

/* A pipe does its work in order, except that two loads, or two stores, may pass each other. */
static bool is_in_order(const tl_access *earlier, const tl_access *later, tl_space space)
{
    tl_pipe pipe = tl_pipe_of_agent(later->agent);
    if (!is_same_core(earlier, later) || tl_pipe_of_agent(earlier->agent) != pipe)
        return false;
    return !(earlier->writes && later->writes &&
             (pipe == TL_PIPE_MTE2 || (pipe == TL_PIPE_MTE3 && space == TL_DDR)));
}

/* The cores of one block often repeat each other's writes, as in code outside any section. */
static bool may_be_harmless(const tl_access *earlier, const tl_access *later)
{
    return earlier->writes && later->writes && earlier->block == later->block &&
           !is_same_core(earlier, later) && !earlier->instr->is_atomic && !later->instr->is_atomic;
}

static tl_verdict convict(trial *t, const tl_access *earlier, tl_range shared)
{
    if (tl_is_race_silenced(t->core->report, &t->race, earlier,
                            is_same_core(earlier, &t->race.later)))
        return ++t->silenced < MOST_SILENCED_PER_ACCESS ? TL_KEEP : TL_STOP_SEARCH;
    /* The first is reported, unless it may be harmless and a later one cannot be. */
    bool weaker = t->found && (may_be_harmless(earlier, &t->race.later) ||
                               !may_be_harmless(&t->race.earlier, &t->race.later));
    if (!weaker) {
        t->race.earlier = *earlier;
        t->race.shared = shared;
    }
    t->found = true;
    return ++t->races < MOST_RACES_PER_ACCESS ? TL_KEEP : TL_STOP_SEARCH;
}

static tl_verdict judge_in_launch(void *context, const tl_access *earlier, tl_range shared)
{
    trial *t = context;
    const tl_access *later = &t->race.later;
    if (earlier->instr->is_atomic && later->instr->is_atomic && t->race.memory->space == TL_DDR)
        return TL_KEEP;
    bool ordered = t->race.by_cache_line ? is_same_core(earlier, later)
                                         : is_in_order(earlier, later, t->race.memory->space);
    if (!ordered && !tl_is_finished(t->core, tl_pipe_of_agent(later->agent), earlier))
        return convict(t, earlier, shared);
    /* A write does not stand for a read where another core could harmlessly repeat the write. */
    if (!earlier->writes && t->race.memory->space == TL_DDR &&
        t->core->watch->order.agents > TL_AGENTS_PER_CORE)
        return TL_KEEP;
    /* An atomic add does not stand for an earlier write: other adds may overlap it. */
    return later->writes && !later->instr->is_atomic ? TL_SUPERSEDE : TL_KEEP;
}

static uint64_t digest_of(const tl_view *view)
{
    uint64_t digest = 0;
    for (uint32_t row = 0; row < view->rows; row++)
        for (uint32_t col = 0; col < view->cols; col++)
            for (uint32_t byte = 0; byte < view->size; byte++)
                digest = (digest ^ view->data[tl_element_offset(view, row, col) + byte] ^
                          (digest >> 29)) *
                         0x100000001b3U;
    return digest;
}

/* An op counts once for each kind of race, however many of its operands are in it. */
static void report_once(const tl_core *core, const tl_race *race)
{
    tl_watch *watch = core->watch;
    bool *reported = &watch->has_raced[is_same_core(&race->earlier, &race->later)];
    if (!*reported)
        tl_report_race(core->report, watch->launch->program, race);
    *reported = true;
}

static void sentence(tl_core *core, const tl_use *use, const tl_race *race)
{
    tl_watch *watch = core->watch;
    if (!use->has_bytes || !may_be_harmless(&race->earlier, &race->later) || watch->is_in_doubt) {
        report_once(core, race);
        return;
    }
    watch->bytes_before = digest_of(use->view);
    watch->doubtful = *race;
    watch->is_in_doubt = true;
}

void tl_settle_doubtful_race(const tl_core *core, const tl_view *views)
{
    tl_watch *watch = core->watch;
    if (digest_of(&views[watch->doubtful.later.operand]) != watch->bytes_before)
        report_once(core, &watch->doubtful);
    watch->is_in_doubt = false;
}

static bool check_footprints(trial *t, tl_history *history, tl_records *records, tl_footprints all)
{
    tl_access *access = &t->race.later;
    for (int64_t i = 0; i < all.count; i++) {
        access->footprint = all.first;
        access->footprint.start += i * all.step;
        tl_history_search(history, records, access, judge_in_launch, t);
        if (!tl_history_add(history, records, access))
            return false;
    }
    access->footprint = all.first;
    return true;
}

/* The whole strips at the start of a fractal view, each of which is one run of bytes. Taking them
 * as the rows of a plain view leaves one record, not one for each. */
static tl_view whole_strips(const tl_view *view)
{
    tl_view strips = {.pitch = view->across.stride, .step = view->size, .size = view->size};
    uint32_t width = view->across.length;
    if (width != 0 && view->across.skipped == 0 && view->down.length == 0 &&
        tl_rows_are_contiguous(view) && view->pitch == view->step * width) {
        strips.rows = view->cols / width;
        strips.cols = view->rows * width;
    }
    return strips;
}

static bool check_view(trial *t, tl_history *history, tl_records *records, const tl_view *view,
                       int64_t offset)
{
    if (!tl_view_is_boxed(view))
        return check_footprints(t, history, records, tl_footprints_of(view, offset));
    tl_view lines = view->across.length != 0 ? *view : tl_transposed(*view);
    tl_view strips = whole_strips(&lines);
    if (strips.rows > 0 &&
        !check_footprints(t, history, records, tl_footprints_of(&strips, offset)))
        return false;
    uint32_t done = strips.rows * lines.across.length;
    for (tl_piece piece = {.col = done}; done < lines.cols && tl_next_piece(&lines, &piece);) {
        int64_t start = offset + tl_element_offset(&lines, piece.row, piece.col);
        if (!check_footprints(t, history, records, tl_footprints_of(&piece.view, start)))
            return false;
    }
    return true;
}

static tl_history *on_chip_history(tl_core *core, const tl_memory *memory)
{
    return &core->watch->on_chip[tl_owner_of(core, memory)][memory->space];
}

static bool is_far(int64_t distance) { return distance <= -FAR_AWAY || distance >= FAR_AWAY; }

bool tl_check_use(tl_core *core, const tl_use *use)
{
    tl_watch *watch = core->watch;
    const tl_view *view = use->view;
    const tl_memory *memory = view->memory;
    bool global = memory->space == TL_DDR;
    if (global && (!memory->may_be_written || is_far(use->offset) || is_far(view->pitch) ||
                   is_far(view->step)))
        return true;

    trial t;
    t.core = core;
    t.races = t.silenced = 0;
    t.found = false;
    t.race.memory = memory;
    t.race.by_cache_line = false;
    t.race.later = (tl_access){.instr = use->instr,
                               .mutex_ids = use->mutex_ids,
                               .operand = (uint8_t)use->operand,
                               .writes = use->writes};
    tl_order_stamp(core, use->instr->pipe, &t.race.later);
    tl_records *records = global ? &watch->global->records : &watch->on_chip_records;
    tl_history *history = global ? tl_history_at(watch->global, 2 * memory->alias_class)
                                 : on_chip_history(core, memory);
    if (!check_view(&t, history, records, view, use->offset + memory->alias_offset))
        return false;
    if (t.found)
        sentence(core, use, &t.race);
    if (!global || !use->writes || use->instr->pipe != TL_PIPE_S || use->instr->is_atomic)
        return true;

    /* The device aligns each allocation, wherever the host has put it. */
    int64_t line = (use->offset + memory->alias_offset) & -(int64_t)CACHE_LINE_BYTES;
    bool has_raced = t.found;
    t.found = false;
    t.race.by_cache_line = true;
    if (!check_footprints(&t, tl_history_at(watch->global, (2 * memory->alias_class) + 1), records,
                          (tl_footprints){{line, CACHE_LINE_BYTES, 0, 1}, 1}))
        return false;
    if (t.found && !has_raced)
        tl_report_race(core->report, watch->launch->program, &t.race);
    return true;
}
