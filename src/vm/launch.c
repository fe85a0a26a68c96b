#include "vm/launch.h"

#include <pthread.h>

#include "base/pool.h"
#include "exec/exec.h"
#include "vm/block.h"
#include "vm/crowd.h"
#include "vm/scheduler.h"

typedef struct shared_run {
    tl_run *run;
    tl_report *report;
    pthread_mutex_t report_lock;
} shared_run;

static void abandon_from(tl_run *run, int64_t block)
{
    int64_t end = atomic_load(&run->end_block);
    while (block < end && !atomic_compare_exchange_weak(&run->end_block, &end, block)) {
    }
}

static void run_block(tl_block *block, tl_run *run, int64_t index, tl_report *report,
                      bool on_caller)
{
    tl_core *cores[TL_CORES_PER_BLOCK];
    tl_team team = {.cores = cores, .cancellation = &run->cancellation, .on_caller = on_caller};
    if (!tl_block_start(block, run, index, &team, report))
        return;
    if (index > 0 && !tl_may_go_on(cores[0], cores[0]->pc))
        return;
    tl_team_run(&team, run, NULL);
    atomic_fetch_add_explicit(&run->cancellation.meter.done, 1, memory_order_relaxed);
    if (run->watch != NULL)
        tl_watch_block_ended(block->watch);
}

static void run_queued_blocks(tl_run *run, tl_report *report, bool on_caller)
{
    tl_block *block = tl_block_acquire();
    if (block == NULL) {
        if (on_caller)
            tl_fail_out_of_memory(report);
        return;
    }
    int64_t index = 0;
    if (run->block_count == 1)
        run_block(block, run, index, report, on_caller);
    while (run->block_count > 1 &&
           (index = atomic_fetch_add(&run->next_block, 1)) < atomic_load(&run->end_block)) {
        run_block(block, run, index, report, on_caller);
        if (report->failed)
            abandon_from(run, index);
    }
    tl_block_release(block);
}

static void work(void *context, bool on_caller)
{
    shared_run *shared = context;
    tl_report own = {.ignored = shared->run->options.ignored};
    run_queued_blocks(shared->run, &own, on_caller);
    pthread_mutex_lock(&shared->report_lock);
    tl_report_merge(shared->report, &own);
    pthread_mutex_unlock(&shared->report_lock);
    tl_report_clear(&own);
}

static void waiting(void *context) { tl_ask_host(&((shared_run *)context)->run->cancellation); }

static void run_all_blocks(tl_run *run, tl_report *report)
{
    atomic_init(&run->next_block, 0);
    atomic_init(&run->end_block, run->block_count);
    int64_t threads = 1;
    if (run->block_count > 1 && !run->program->serial)
        threads = run->options.threads > 0 ? run->options.threads : tl_cpu_count();

    if (run->program->gathers_blocks || run->program->polls) {
        tl_run_crowd(run, report);
    } else if (threads == 1) {
        run_queued_blocks(run, report, true);
    } else {
        shared_run shared = {run, report, PTHREAD_MUTEX_INITIALIZER};
        tl_pool_run(&(tl_job){work, waiting, &shared},
                    (int)(threads < run->block_count ? threads : run->block_count));
    }
}

static void run_watched(tl_run *run, tl_report *report)
{
    tl_launch_watch watch = {run->program, run->bindings, run->block_count, .cancellation = &run->cancellation,
                             .lock = PTHREAD_MUTEX_INITIALIZER};
    tl_recorder recorder;
    if (run->options.recording != NULL) {
        tl_recorder_start(&recorder, run->options.recording);
        watch.recorder = &recorder;
    }
    run->watch = &watch;
    run_all_blocks(run, report);
    tl_watch_launch_ended(&watch, report);
    run->watch = NULL;
    if (watch.recorder != NULL && !tl_recorder_finish(&recorder))
        tl_fail_out_of_memory(report);
}

void tl_run_blocks(tl_run *run, tl_report *report)
{
    tl_cancellation_start(&run->cancellation, &run->options, run->block_count);
    if (run->options.check == TL_CHECK_OFF)
        run_all_blocks(run, report);
    else
        run_watched(run, report);
    tl_meter_hide(&run->cancellation.meter, &run->options);
}
