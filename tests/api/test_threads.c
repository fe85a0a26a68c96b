/* Hosts that share programs and the pool: results, findings, errors and stops. `make test-tsan`
 * runs it under ThreadSanitizer. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <tilelab.h>

#include "helpers/check.h"

enum { BLOCKS = 24, COLS = 8, HOSTS = 3, ROUNDS = 30, NEVER = -1 };

/* Block i adds i to its row and to `sum`. It then reads past `rows` if i is odd and `strays`,
 * divides by zero from block `fails` on, and never ends from block `spins` on. */
static const char ir[] = "tilelab-ir 1\n"
                         "kernel \"rows\", auto_mutex=True\n"
                         "%rows = tensor DT_INT32, [-1, 8]\n"
                         "%sum = tensor DT_INT64, [1]\n"
                         "%strays = scalar DT_INT64\n"
                         "%fails = scalar DT_INT64\n"
                         "%spins = scalar DT_INT64\n"
                         "core vector\n"
                         "  %row = tile.type [1, 8], DT_INT32\n"
                         "  %group = make_tile_group type=%row, addrs=0, mutex_ids=[0]\n"
                         "  %t = group.next %group\n"
                         "  %i = get_block_idx\n"
                         "  load %t, %rows, [%i, 0]\n"
                         "  add %t, %t, %i\n"
                         "  store %rows, %t, [%i, 0]\n"
                         "  %before = atomic_add %sum, 0, %i\n"
                         "  %odd = scalar.and %i, %strays\n"
                         "  jump.unless %odd, inside\n"
                         "  load %t, %rows, [1000, 0]\n"
                         "inside:\n"
                         "  %safe = scalar.lt %i, %fails\n"
                         "  %divisor = astype %safe, DT_INT64\n"
                         "  %quotient = scalar.floordiv %i, %divisor\n"
                         "again:\n"
                         "  %ends = scalar.lt %i, %spins\n"
                         "  jump.unless %ends, again\n";

typedef struct launch {
    int32_t rows[BLOCKS][COLS];
    int64_t sum, strays, fails, spins;
    tl_options options;
} launch;

static tl_program *program;

static tl_arg block_or_never(int64_t block)
{
    return (tl_arg){TL_ARG_INT, .i = block == NEVER ? BLOCKS : block};
}

static bool run(launch *l, tl_report *report)
{
    static const int64_t rows_shape[] = {BLOCKS, COLS}, sum_shape[] = {1};
    tl_arg args[] = {{TL_ARG_ARRAY, .array = {l->rows, TL_INT32, 2, rows_shape}},
                     {TL_ARG_ARRAY, .array = {&l->sum, TL_INT64, 1, sum_shape}},
                     {TL_ARG_INT, .i = l->strays},
                     block_or_never(l->fails),
                     block_or_never(l->spins)};
    return tl_launch(program, BLOCKS, args, 5, &l->options, report);
}

static bool ends_as(launch *l, tl_report *report, const char *code)
{
    return !run(l, report) && strcmp(tl_report_error(report)->code, code) == 0;
}

static bool gives_every_row(tl_options options, tl_report *report)
{
    launch l = {.strays = 1, .fails = NEVER, .spins = NEVER, .options = options};
    bool right = run(&l, report) && l.sum == BLOCKS * (BLOCKS - 1) / 2;
    for (int i = 0; i < BLOCKS * COLS; i++)
        right &= l.rows[i / COLS][i % COLS] == i / COLS;
    const tl_diagnostic *finding = tl_report_finding(report, 0);
    return right && tl_report_finding_count(report) == 1 && finding->count == BLOCKS / 2 &&
           strcmp(finding->core, "vector core 1") == 0;
}

static bool blames_the_lowest_block(tl_options options, tl_report *report)
{
    launch l = {.fails = 7, .spins = NEVER, .options = options};
    return !run(&l, report) && strcmp(tl_report_error(report)->core, "vector core 7") == 0;
}

static bool always(void *context)
{
    (void)context;
    return true;
}

static bool stops(tl_options options, tl_report *report)
{
    launch timed = {.fails = NEVER, .spins = 5, .options = options}, asked = timed;
    timed.options.timeout = 0.01;
    asked.options.interrupted = always;
    return ends_as(&timed, report, "timeout") && ends_as(&asked, report, "interrupted");
}

static atomic_int wrong_results, wrong_errors, wrong_stops;

static void *host(void *unused)
{
    tl_report *report = tl_report_new();
    for (int round = 0; round < ROUNDS; round++) {
        tl_options options = {.check = round % 2 ? TL_CHECK_OFF : TL_CHECK_WARN,
                              .isa = TL_ISA_BASELINE,
                              .threads = 1 + (round % 5)};
        wrong_results += !gives_every_row(options, report);
        wrong_errors += !blames_the_lowest_block(options, report);
        wrong_stops += round % 9 == 3 && !stops(options, report);
    }
    tl_report_free(report);
    return unused;
}

int main(void)
{
    tl_report *report = tl_report_new();
    program = tl_program_load(ir, strlen(ir), report);
    if (CHECK_MSG(program != NULL, "%s", program ? "" : tl_report_error(report)->text)) {
        host(NULL); /* Alone, it always gets the pool. */
        pthread_t hosts[HOSTS];
        int started = 0;
        while (started < HOSTS && CHECK(pthread_create(&hosts[started], NULL, host, NULL) == 0))
            started++;
        while (started > 0)
            pthread_join(hosts[--started], NULL);
    }
    CHECK(wrong_results == 0);
    CHECK(wrong_errors == 0);
    CHECK(wrong_stops == 0);
    tl_program_free(program);
    tl_report_free(report);
    return check_status();
}
