/* Footprints and histories against plain sets of bytes. */
#include <stdlib.h>
#include <string.h>

#include "helpers/check.h"
#include "ir/program.h"
#include "observers/races/history.h"

enum { SPACE = 1024, AGENTS = 3 };

typedef struct byte_set {
    bool has[SPACE];
} byte_set;

static int64_t below(int64_t limit)
{
    static uint64_t state = 1;
    state = (state * 6364136223846793005U) + 1442695040888963407U;
    return (int64_t)((state >> 33) % (uint64_t)limit);
}

static void add_bytes(byte_set *set, const tl_footprint *f)
{
    for (int64_t row = 0; row < f->rows; row++)
        memset(&set->has[f->start + (row * f->pitch)], true, (size_t)f->bytes);
}

static byte_set bytes_of(const tl_footprint *f)
{
    byte_set set = {0};
    add_bytes(&set, f);
    return set;
}

/* Pitches repeat, as those of a tensor's tiles do. */
static tl_footprint random_footprint(void)
{
    tl_footprint f = {below(3) ? 8 * below(40) : below(320), below(2) ? 8 : 1 + below(24), 0,
                      below(2) ? 1 : 1 + below(6)};
    if (f.rows > 1)
        f.pitch = below(3) ? 32 : f.bytes + 1 + below(40);
    return f;
}

static void test_footprints_of_a_view(void)
{
    tl_view view = {.size = 1U << below(4),
                    .rows = 1 + (uint32_t)below(6),
                    .cols = 1 + (uint32_t)below(6),
                    .pitch = below(81) - 40,
                    .step = below(33) - 16};
    byte_set expected = {0}, actual = {0};
    for (int64_t row = 0; row < view.rows; row++)
        for (int64_t col = 0; col < view.cols; col++)
            memset(&expected.has[(SPACE / 2) + (row * view.pitch) + (col * view.step)], true,
                   view.size);

    tl_footprints all = tl_footprints_of(&view, SPACE / 2);
    for (int64_t i = 0; i < all.count; i++, all.first.start += all.step)
        add_bytes(&actual, &all.first);
    CHECK(memcmp(expected.has, actual.has, SPACE) == 0);
    CHECK(all.first.rows == 1 ? all.first.pitch == 0 : all.first.pitch > all.first.bytes);
}

static void test_a_pair_of_footprints(void)
{
    tl_footprint a = random_footprint(), b = random_footprint();
    byte_set in_a = bytes_of(&a), in_b = bytes_of(&b);
    tl_range expected = {0, 0}, shared = {0, 0};
    while (expected.first < SPACE && !(in_a.has[expected.first] && in_b.has[expected.first]))
        expected.first++;
    expected.end = expected.first;
    while (expected.end < SPACE && in_a.has[expected.end] && in_b.has[expected.end])
        expected.end++;

    bool meet = tl_footprints_meet(&a, &b, &shared);
    CHECK(meet == (expected.first < SPACE));
    CHECK(!meet || (shared.first == expected.first && shared.end == expected.end));
    if (tl_footprint_covers(&a, &b)) {
        add_bytes(&in_b, &a);
        CHECK(memcmp(in_a.has, in_b.has, SPACE) == 0);
    }
    CHECK(tl_footprint_covers(&a, &a));
}

/* For each byte, the newest epoch in which each agent read it and wrote it. */
typedef struct ledger {
    uint64_t epoch[2][AGENTS][SPACE];
} ledger;

static void enter(void *context, const tl_access *access)
{
    uint64_t *epoch = ((ledger *)context)->epoch[access->writes][access->agent];
    const tl_footprint *f = &access->footprint;
    for (int64_t row = 0; row < f->rows; row++)
        for (int64_t i = 0, at = f->start + (row * f->pitch); i < f->bytes; i++, at++)
            epoch[at] = access->epoch > epoch[at] ? access->epoch : epoch[at];
}

static ledger made, shown;
static bool excused[2][AGENTS][SPACE]; /* A write has been allowed to take its place. */
static tl_verdict verdict;

static tl_verdict note_shown(void *context, const tl_access *earlier, tl_range shared)
{
    const byte_set *touched = context;
    CHECK(touched->has[shared.first] && bytes_of(&earlier->footprint).has[shared.first]);
    enter(&shown, earlier);
    return verdict;
}

static void check_shown(const byte_set *touched, bool reads_too)
{
    for (int writes = !reads_too; writes < 2; writes++) {
        for (int agent = 0; agent < AGENTS; agent++) {
            const uint64_t *seen = shown.epoch[writes][agent], *real = made.epoch[writes][agent];
            for (int at = 0; at < SPACE; at++) {
                if (!touched->has[at])
                    continue;
                CHECK(excused[writes][agent][at] ? seen[at] <= real[at] : seen[at] == real[at]);
                excused[writes][agent][at] |= verdict == TL_SUPERSEDE;
            }
        }
    }
}

static void test_a_history(tl_records *records, bool supersedes)
{
    static const tl_instr instr;
    tl_history history = {0};
    tl_access access = {.instr = &instr, .epoch = 1, .footprint = random_footprint()};
    tl_records_reset(records);
    memset(&made, 0, sizeof made);
    memset(excused, 0, sizeof excused);
    for (int step = 0; step < 200; step++) {
        /* Often go on where the last one ended, as a loop does. */
        if (below(3) == 0 && access.footprint.start < 400) {
            access.footprint.start += access.footprint.bytes;
        } else {
            access.footprint = random_footprint();
            access.agent = (uint8_t)below(AGENTS);
            access.writes = below(2);
            access.epoch += (uint64_t)below(2);
        }
        byte_set touched = bytes_of(&access.footprint);
        verdict = supersedes && access.writes && below(2) ? TL_SUPERSEDE : TL_KEEP;
        memset(&shown, 0, sizeof shown);
        tl_history_search(&history, records, &access, note_shown, &touched);
        check_shown(&touched, access.writes);
        CHECK(tl_history_add(&history, records, &access));
        enter(&made, &access);
        for (int at = 0; at < SPACE; at++)
            excused[access.writes][access.agent][at] &= !touched.has[at];
    }

    byte_set all;
    memset(all.has, true, SPACE);
    memset(&shown, 0, sizeof shown);
    tl_history_each(&history, records, enter, &shown);
    check_shown(&all, true);
}

int main(void)
{
    for (int i = 0; i < 20000; i++) {
        test_footprints_of_a_view();
        test_a_pair_of_footprints();
    }
    tl_records records = {0};
    for (int i = 0; i < 40; i++)
        test_a_history(&records, i % 2);
    free(records.at);
    return check_status();
}
