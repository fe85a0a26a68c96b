#include "vm/crowd.h"

#include <inttypes.h>
#include <string.h>

#include "exec/locks.h"
#include "ops/cube/phase.h"
#include "vm/block.h"
#include "vm/scheduler.h"

typedef struct crowd {
    tl_run *run;
    tl_report *report;
    tl_team team;
    tl_core *cores[TL_MOST_VECTOR_CORES * TL_CORES_PER_BLOCK];
    tl_block *blocks[TL_MOST_VECTOR_CORES]; /* Those that are alive, in the team's order. */
    int alive;
    int most;
    int64_t started;
} crowd;

static bool start_block(void *context)
{
    crowd *c = context;
    if (c->started == c->run->block_count || c->alive == c->most)
        return false;
    tl_block *block = tl_block_acquire();
    if (block == NULL)
        return tl_fail_out_of_memory(c->report);
    c->blocks[c->alive++] = block;
    for (int i = 0; i < TL_CORES_PER_BLOCK; i++)
        block->cores[i].poll = (tl_poll){0};
    bool started = tl_block_start(block, c->run, c->started++, &c->team, c->report);
    c->team.unstarted = c->run->block_count - c->started;
    return started;
}

static bool has_ended(tl_core *const *cores, int count)
{
    bool ended = true;
    for (int i = 0; i < count; i++)
        ended &= tl_core_has_ended(cores[i]);
    return ended;
}

static int count_ended(const crowd *c)
{
    int ended = 0;
    for (int i = 0, each = c->team.count / c->alive; i < c->team.count; i += each)
        ended += has_ended(&c->cores[i], each);
    return ended;
}

static void retire_blocks(void *context)
{
    crowd *c = context;
    if (c->run->program->gathers_blocks) { /* A barrier asks after the ended ones too. */
        atomic_store(&c->run->cancellation.meter.done, count_ended(c));
        return;
    }
    int each = c->team.count / c->alive, kept = 0;
    for (int i = 0; i < c->alive; i++) {
        tl_core **cores = &c->cores[(ptrdiff_t)i * each];
        if (!has_ended(cores, each)) {
            memmove((void *)&c->cores[(ptrdiff_t)kept * each], (const void *)cores,
                    each * sizeof(tl_core *));
            c->blocks[kept++] = c->blocks[i];
            continue;
        }
        for (int k = 0; k < each; k++)
            tl_phase_at_exit(cores[k]);
        for (int k = 0; c->run->watch != NULL && k < each; k++)
            tl_report_held_locks(cores[k]);
        tl_block_release(c->blocks[i]);
        atomic_fetch_add(&c->run->cancellation.meter.done, 1);
    }
    c->alive = kept;
    c->team.count = kept * each;
}

void tl_run_crowd(tl_run *run, tl_report *report)
{
    const tl_program *program = run->program;
    const tl_chip *chip = tl_device_chip(run->options.device);
    crowd c = {run, report,
               .most = program->body[TL_CUBE_CORE].present ? chip->cube_cores : chip->vector_cores};
    c.team = (tl_team){.cores = c.cores, .cancellation = &run->cancellation, .on_caller = true};
    if (program->gathers_blocks && run->block_count > c.most) {
        tl_fail(report, (tl_origin){.place = program->place}, TL_DEADLOCK,
                "the kernel would hang: its %" PRId64 " blocks wait for each other, but the %s "
                "runs no more than %d of them at once" TL_HINT "lower block_dim",
                run->block_count, chip->name, c.most);
        return;
    }
    while (start_block(&c) && program->gathers_blocks) {
    }
    if (!report->failed)
        tl_team_run(&c.team, run, &(tl_roster){start_block, retire_blocks, &c});
    for (int i = 0; i < c.alive; i++)
        tl_block_release(c.blocks[i]);
}
