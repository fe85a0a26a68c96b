#include "observers/races/scalar_cache.h"

#include <string.h>

enum { LINE_BYTES = 64, FIRST_SLOTS = 64, MOST_KEPT_SLOTS = 1024 };
/* Of the copies of a line that have left their caches, older ones are forgotten. */
enum { MOST_FORMER_COPIES = 8 };

/* One core's copy of a line. The sets have a bit for each byte. */
typedef struct copy {
    int64_t core;
    uint64_t written;  /* By this core's scalar unit. */
    uint64_t outdated; /* Written past the cache since the copy was made. */
    tl_moment write;   /* The latest of each kind. */
    tl_moment outdating_write;
    tl_moment write_back; /* Of `written`. Its `instr` is NULL until then. */
    uint32_t next;        /* Of the same line, or free. */
    uint32_t next_of_core;
    bool is_cached;
    bool is_listed; /* In the core's list. */
} copy;

/* An access, as it goes from line to line. */
typedef struct visit {
    tl_scalar_caches *caches;
    tl_block_races *block;
    const tl_core *core;
    const tl_use *use;
    tl_moment now;
    bool has_found;
} visit;

void tl_cached_lines_free(tl_cached_lines *lines)
{
    free(lines->copies.items);
    free(lines->table);
    *lines = (tl_cached_lines){0};
}

void tl_scalar_caches_start(tl_scalar_caches *caches, tl_cached_lines *shared)
{
    tl_cached_lines *own = &caches->own;
    caches->lines = shared != NULL ? shared : own;
    memset(caches->first_of_core, 0, sizeof caches->first_of_core);
    if (own->slots > MOST_KEPT_SLOTS)
        tl_cached_lines_free(own);
    if (own->lines > 0)
        memset(own->table, 0, own->slots * sizeof *own->table);
    own->copies.count = own->lines = own->classes = own->first_free = 0;
}

static copy *copy_at(const tl_cached_lines *lines, uint32_t number)
{
    return (copy *)lines->copies.items + number - 1;
}

static int64_t core_number(const tl_core *core)
{
    return (core->block * TL_CORES_PER_BLOCK) + tl_sibling_index(core);
}

/* Each alias class gets a range of its own. As on the device, its first argument starts a line. */
static int64_t address_of(const tl_memory *memory, int64_t offset)
{
    return (((int64_t)memory->alias_class + 1) << 46) + memory->alias_offset + offset;
}

static struct tl_line_slot *slot_of(struct tl_line_slot *table, size_t slots, int64_t line)
{
    size_t at = (size_t)(((uint64_t)line * UINT64_C(0x9E3779B97F4A7C15)) >> 32);
    while (table[at & (slots - 1)].is_used && table[at & (slots - 1)].line != line)
        at++;
    return &table[at & (slots - 1)];
}

static bool grow(tl_cached_lines *lines)
{
    size_t slots = lines->slots > 0 ? 2 * lines->slots : FIRST_SLOTS;
    struct tl_line_slot *table = calloc(slots, sizeof *table);
    if (table == NULL)
        return false;
    for (size_t i = 0; i < lines->slots; i++)
        if (lines->table[i].is_used)
            *slot_of(table, slots, lines->table[i].line) = lines->table[i];
    free(lines->table);
    lines->table = table;
    lines->slots = slots;
    return true;
}

/* Returns its number, or 0. */
static uint32_t own_copy(const tl_cached_lines *lines, const struct tl_line_slot *slot,
                         const tl_core *core)
{
    uint32_t number = slot->first_copy;
    while (number != 0 && copy_at(lines, number)->core != core_number(core))
        number = copy_at(lines, number)->next;
    return number;
}

/* Brings the line into the core's cache, unless it is there. NULL without memory. */
static copy *fetch(const visit *v, struct tl_line_slot *slot)
{
    tl_cached_lines *lines = v->caches->lines;
    uint32_t number = own_copy(lines, slot, v->core);
    if (number == 0) {
        number = lines->first_free;
        if (number != 0)
            lines->first_free = copy_at(lines, number)->next;
        else if (tl_list_append(&lines->copies, sizeof(copy)) != NULL)
            number = (uint32_t)lines->copies.count;
        else
            return NULL;
        *copy_at(lines, number) = (copy){core_number(v->core), .next = slot->first_copy};
        slot->first_copy = number;
    }
    copy *own = copy_at(lines, number);
    if (!own->is_listed) {
        own->next_of_core = v->caches->first_of_core[tl_sibling_index(v->core)];
        v->caches->first_of_core[tl_sibling_index(v->core)] = number;
    }
    own->is_listed = own->is_cached = true;
    return own;
}

/* An access counts once, however many lines it has. Returns false if there is nothing to word. */
static bool is_news(visit *v)
{
    bool is_first = !v->has_found;
    v->has_found = true;
    return is_first &&
           !tl_count_again(v->core->report, tl_origin_on(v->core, v->use->instr), TL_STALE_CACHE);
}

#define DCCI_HINT(where) TL_HINT "insert " where "\n    pl.system.dcci(%s)"

static const char *target_of(const tl_instr *instr) { return tl_name_of(instr, 0); }

static void report_unpublished(visit *v, const copy *other)
{
    if (!is_news(v))
        return;
    tl_origin origin = tl_origin_on(v->core, v->use->instr);
    tl_evidence evidence = {.other = tl_origin_of_moment(&other->write, v->core),
                            .other_note = "writes into its core's cache",
                            .note = v->use->writes ? "writes to that line" : "reads those bytes",
                            .memory = v->use->view->memory->name};
    origin.evidence = &evidence;
    tl_note_finding(v->core->report, origin, TL_STALE_CACHE,
                    "a scalar write to `%s` may still be in its core's cache, %s" DCCI_HINT(
                        "after line %d, before any signal that follows it"),
                    evidence.memory,
                    v->use->writes ? "and undo this write when its 64-byte line is written back"
                                   : "where this read does not see it",
                    other->write.instr->place != NULL ? (int)other->write.instr->place->line : 0,
                    target_of(other->write.instr));
}

static void report_outdated(visit *v, const copy *own)
{
    if (!is_news(v))
        return;
    const tl_instr *instr = v->use->instr;
    tl_origin origin = tl_origin_on(v->core, instr);
    tl_evidence evidence = {.other = tl_origin_of_moment(&own->outdating_write, v->core),
                            .other_note = "writes past this core's cache",
                            .note =
                                v->use->writes ? "writes into the old copy" : "reads the old copy",
                            .memory = v->use->view->memory->name};
    origin.evidence = &evidence;
    tl_note_finding(v->core->report, origin, TL_STALE_CACHE,
                    "the scalar cache may hold this line of `%s` from before it was changed, so "
                    "%s" DCCI_HINT("before line %d"),
                    evidence.memory,
                    v->use->writes ? "writing it back may undo that change"
                                   : "the read may give the old value",
                    instr->place != NULL ? (int)instr->place->line : 0, target_of(instr));
}

static bool has_passed(const visit *v, const tl_moment *moment)
{
    return moment->instr != NULL && tl_has_passed(v->block, v->core, v->use->instr->pipe, moment);
}

/* For an access that does not go through this copy. A read needs only its own bytes, but a write
 * is undone by any of the line. */
static void pass_by(visit *v, copy *other, uint64_t bytes)
{
    bool writes = v->use->writes, shares_bytes = (other->written & bytes) != 0;
    bool is_ordered =
        other->written != 0 && (writes || shares_bytes) &&
        ((!shares_bytes && other->core == core_number(v->core)) || has_passed(v, &other->write));
    if (is_ordered && !has_passed(v, &other->write_back))
        report_unpublished(v, other);
    if (!writes)
        return;
    if (is_ordered) {
        other->written = 0;
        /* One dcci mends both the write that was just reported and what follows from it. */
        other->is_cached &= other->write_back.instr != NULL;
    }
    /* Cores that write the same bytes side by side either race, or write the same values. */
    if (other->is_cached && (bytes & ~other->written) != 0) {
        other->outdated |= bytes & ~other->written;
        other->outdating_write = v->now;
    }
}

static void pass_by_others(visit *v, struct tl_line_slot *slot, const copy *own, uint64_t bytes)
{
    tl_cached_lines *lines = v->caches->lines;
    int former = 0;
    for (uint32_t *link = &slot->first_copy; *link != 0;) {
        uint32_t number = *link;
        copy *other = copy_at(lines, number);
        if (other != own)
            pass_by(v, other, bytes);
        if (other->is_listed || (other->written != 0 && ++former <= MOST_FORMER_COPIES)) {
            link = &other->next;
            continue;
        }
        *link = other->next;
        other->next = lines->first_free;
        lines->first_free = number;
    }
}

static bool visit_line(visit *v, int64_t line, uint64_t bytes)
{
    tl_cached_lines *lines = v->caches->lines;
    if (!tl_uses_scalar_cache(v->use->instr)) {
        pass_by_others(v, slot_of(lines->table, lines->slots, line), NULL, bytes);
        return true;
    }
    if (2 * lines->lines >= lines->slots && !grow(lines))
        return false;
    struct tl_line_slot *slot = slot_of(lines->table, lines->slots, line);
    lines->lines += !slot->is_used;
    lines->classes |= UINT64_C(1) << (v->use->view->memory->alias_class % 64);
    slot->is_used = true;
    slot->line = line;
    copy *own = fetch(v, slot);
    if (own == NULL)
        return false;
    bool writes = v->use->writes;
    pass_by_others(v, slot, own, writes ? bytes : bytes & ~own->written);
    if ((writes ? own->outdated : own->outdated & bytes) != 0 &&
        has_passed(v, &own->outdating_write))
        report_outdated(v, own);
    if (writes) {
        own->written = bytes | (own->write_back.instr == NULL ? own->written : 0);
        own->write = v->now;
        own->write_back.instr = NULL;
    }
    return true;
}

static bool visit_run(visit *v, int64_t first, int64_t end)
{
    while (first < end) {
        int64_t skipped = first % LINE_BYTES;
        int64_t count = end - first < LINE_BYTES - skipped ? end - first : LINE_BYTES - skipped;
        if (!visit_line(v, first / LINE_BYTES, UINT64_MAX >> (LINE_BYTES - count) << skipped))
            return false;
        first += count;
    }
    return true;
}

bool tl_check_cached_lines(tl_scalar_caches *caches, tl_block_races *block, const tl_core *core,
                           const tl_use *use)
{
    if (block->launch->run->program->on_ai_cpu)
        return true;
    const tl_view *view = use->view;
    int agent =
        tl_uses_scalar_cache(use->instr) && use->writes ? TL_SCALAR_WRITES : (int)use->instr->pipe;
    visit v = {caches, block, core, use, tl_moment_now(block, core, use->instr, agent)};
    int64_t start = address_of(view->memory, use->offset);
    if (view->rows == 1 && view->cols == 1)
        return visit_run(&v, start, start + view->size);
    for (tl_piece piece = {0}; tl_next_piece(view, &piece);) {
        tl_footprints all =
            tl_footprints_of(&piece.view, start + tl_element_offset(view, piece.row, piece.col));
        for (int64_t i = 0; i < all.count; i++) {
            for (int64_t row = 0; row < all.first.rows; row++) {
                int64_t first = all.first.start + (i * all.step) + (row * all.first.pitch);
                if (!visit_run(&v, first, first + all.first.bytes))
                    return false;
            }
        }
    }
    return true;
}

/* `now` is NULL at the end of the block, for which no other block can wait. */
static void drop(copy *own, const tl_moment *now)
{
    if (now != NULL && own->write_back.instr == NULL)
        own->write_back = *now;
    own->outdated = 0;
    own->is_cached = false;
}

static void drop_all(tl_scalar_caches *caches, int sibling, const tl_moment *now)
{
    for (uint32_t *first = &caches->first_of_core[sibling]; *first != 0;) {
        copy *own = copy_at(caches->lines, *first);
        drop(own, now);
        own->is_listed = false;
        *first = own->next_of_core;
    }
}

void tl_scalar_caches_end(tl_scalar_caches *caches)
{
    for (int i = 0; caches->lines != &caches->own && i < TL_CORES_PER_BLOCK; i++)
        drop_all(caches, i, NULL);
}

void tl_follow_write_back(tl_scalar_caches *caches, tl_block_races *block, const tl_core *core,
                          const tl_edge *dcci)
{
    tl_cached_lines *lines = caches->lines;
    tl_moment now = tl_moment_now(block, core, dcci->instr, TL_PIPE_S);
    if (dcci->memory == NULL) {
        drop_all(caches, tl_sibling_index(core), &now);
    } else if (lines->lines > 0) {
        int64_t line = address_of(dcci->memory, dcci->offset) / LINE_BYTES;
        uint32_t number = own_copy(lines, slot_of(lines->table, lines->slots, line), core);
        if (number != 0)
            drop(copy_at(lines, number), &now);
    }
}
