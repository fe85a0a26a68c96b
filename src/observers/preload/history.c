#include "observers/preload/history.h"

#include <stdlib.h>

#include "ir/stages.h"

enum { LINE_BYTES = 64, PAGE_LINES = 64, PAGE_BYTES = LINE_BYTES * PAGE_LINES };

/* No stage lags so far behind in any kernel that fits the chip, so older pages are used again. */
#define FORGOTTEN_AFTER (INT64_C(64) * TL_TICKS_PER_BEAT)

typedef struct mark {
    const tl_instr *instr;
    const tl_core *core;
    int64_t time;
    uint64_t bytes; /* One bit for each; 0 if there was no such use. */
} mark;

typedef struct line {
    mark write;   /* The last as written. */
    mark laggard; /* Of the writes before that, the last on the device. */
    mark read;    /* Of the reads of what another run of a stage wrote, the last on the device, */
    int64_t source_time; /* and when that was written. */
} line;

typedef struct tl_history_page {
    struct tl_history_page *next;
    uintptr_t memory;
    uint64_t number;
    const tl_core *core; /* The last to use it, */
    int64_t time;        /* and when. */
    line lines[PAGE_LINES];
} page;

static page **bucket_of(tl_stage_history *history, const tl_byte_run *run)
{
    return &history->buckets[(uint64_t)run->first / PAGE_BYTES % TL_HISTORY_BUCKETS];
}

static page *find_page(tl_stage_history *history, const tl_byte_run *run)
{
    page *p = *bucket_of(history, run);
    while (p != NULL &&
           (p->memory != run->memory || p->number != (uint64_t)run->first / PAGE_BYTES))
        p = p->next;
    return p;
}

static page *add_page(tl_stage_history *history, const tl_staged_use *use, const tl_byte_run *run)
{
    page **bucket = bucket_of(history, run), **link = bucket;
    while (*link != NULL &&
           ((*link)->core != use->core || (*link)->time > use->time - FORGOTTEN_AFTER))
        link = &(*link)->next;
    link = *link != NULL ? link : &history->spare;
    page *p = *link != NULL ? *link : malloc(sizeof *p);
    if (p == NULL)
        return NULL;
    if (*link != NULL)
        *link = p->next;
    *p = (page){*bucket, run->memory, (uint64_t)run->first / PAGE_BYTES};
    return *bucket = p;
}

static line *line_at(page *p, int64_t byte)
{
    return &p->lines[(uint64_t)byte / LINE_BYTES % PAGE_LINES];
}

static bool is_own(const mark *earlier, const tl_staged_use *use)
{
    return earlier->time == use->time && earlier->core == use->core;
}

/* The two vector cores run one schedule, so `preload` changes nothing between them. */
static bool is_overtaken(const mark *earlier, const tl_staged_use *use, uint64_t bytes)
{
    if (!(earlier->bytes & bytes))
        return false;
    if (earlier->core == use->core)
        return earlier->time > use->time;
    return earlier->core->kind != use->core->kind && earlier->time > use->horizon;
}

static void reverse(tl_reversal *found, tl_reversal_kind kind, const mark *earlier)
{
    if (found->kind == TL_IN_ORDER)
        *found = (tl_reversal){kind, earlier->instr, earlier->core};
}

static void put_mark(mark *m, const tl_staged_use *use, uint64_t bytes)
{
    *m = (mark){use->instr, use->core, use->time, bytes | (is_own(m, use) ? m->bytes : 0)};
}

static void note_write(line *l, const tl_staged_use *use, uint64_t bytes, bool is_global,
                       tl_reversal *found)
{
    bool overtakes_read = use->time >= l->source_time && is_overtaken(&l->read, use, bytes);
    bool overtakes_write = is_global && is_overtaken(&l->write, use, bytes);
    if (overtakes_read)
        reverse(found, TL_OVERWRITES_EARLY, &l->read);
    else if (overtakes_write)
        reverse(found, TL_WRITES_EARLY, &l->write);
    else if (l->write.time > l->laggard.time) /* Otherwise its effect would be a second finding. */
        l->laggard = l->write;
    put_mark(&l->write, use, bytes);
}

static void note_read(line *l, const tl_staged_use *use, uint64_t bytes, tl_reversal *found)
{
    bytes &= is_own(&l->write, use) ? ~l->write.bytes : UINT64_MAX;
    if (bytes == 0)
        return;
    uint64_t written = bytes & l->write.bytes;
    if (is_overtaken(&l->write, use, bytes))
        reverse(found, TL_READS_EARLY, &l->write);
    else if ((written & l->laggard.bytes) && l->laggard.time > l->write.time &&
             l->laggard.time < use->time)
        reverse(found, TL_READS_STALE, &l->laggard);
    if (use->time >= l->read.time) {
        put_mark(&l->read, use, bytes);
        l->source_time = written != 0 ? l->write.time : 0;
    }
}

bool tl_note_staged_use(tl_stage_history *history, const tl_staged_use *use, tl_byte_run run,
                        tl_reversal *found)
{
    for (page *p = NULL; run.first < run.end;) {
        if (p == NULL || (uint64_t)run.first % PAGE_BYTES == 0) {
            p = find_page(history, &run);
            p = p != NULL ? p : add_page(history, use, &run);
            if (p == NULL)
                return false;
            p->core = use->core;
            p->time = use->time;
        }
        int64_t skipped = (int64_t)((uint64_t)run.first % LINE_BYTES), count = run.end - run.first;
        count = count < LINE_BYTES - skipped ? count : LINE_BYTES - skipped;
        uint64_t bytes = UINT64_MAX >> (LINE_BYTES - count) << skipped;
        if (use->writes)
            note_write(line_at(p, run.first), use, bytes, run.is_global, found);
        else
            note_read(line_at(p, run.first), use, bytes, found);
        run.first += count;
    }
    return true;
}

bool tl_has_just_written(tl_stage_history *history, const tl_staged_use *use, tl_byte_run run)
{
    page *p = find_page(history, &run);
    const mark *write = p != NULL ? &line_at(p, run.first)->write : NULL;
    return write != NULL && is_own(write, use) &&
           ((write->bytes >> ((uint64_t)run.first % LINE_BYTES)) & 1);
}

void tl_stage_history_clear(tl_stage_history *history)
{
    for (page **bucket = history->buckets; bucket < history->buckets + TL_HISTORY_BUCKETS;
         bucket++) {
        while (*bucket != NULL) {
            page *p = *bucket;
            *bucket = p->next;
            p->next = history->spare;
            history->spare = p;
        }
    }
}

void tl_stage_history_free(tl_stage_history *history)
{
    tl_stage_history_clear(history);
    while (history->spare != NULL) {
        page *p = history->spare;
        history->spare = p->next;
        free(p);
    }
}
