#include "vm/block.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { CUBE = TL_CUBE_SIBLING };

static pthread_key_t kept_block;
static bool can_keep;

static void free_block(void *block)
{
    for (int i = 0; i < TL_CORES_PER_BLOCK; i++)
        tl_core_release(&((tl_block *)block)->cores[i]);
    tl_watch_free(((tl_block *)block)->watch);
    free(block);
}

__attribute__((constructor)) static void create_key(void)
{
    can_keep = pthread_key_create(&kept_block, free_block) == 0;
}

/* A thread that outlives the library must not call into it. */
__attribute__((destructor)) static void delete_key(void)
{
    if (!can_keep)
        return;
    void *block = pthread_getspecific(kept_block);
    can_keep = false;
    pthread_key_delete(kept_block);
    if (block != NULL)
        free_block(block);
}

/* The block is taken out while in use, because a host callback may launch again. */
tl_block *tl_block_acquire(void)
{
    tl_block *block = can_keep ? pthread_getspecific(kept_block) : NULL;
    if (block == NULL)
        return calloc(1, sizeof *block);
    pthread_setspecific(kept_block, NULL);
    return block;
}

void tl_block_release(tl_block *block)
{
    if (!can_keep || pthread_getspecific(kept_block) != NULL ||
        pthread_setspecific(kept_block, block) != 0)
        free_block(block);
}

static bool load_frame(tl_core *core, const tl_run *run)
{
    const tl_program *program = run->program;
    const tl_body *body = &program->body[core->kind];
    size_t tensors_size = program->param_count * sizeof(tl_tensor);
    size_t slots_size = body->register_count * sizeof(tl_slot);
    core->storage =
        tl_scratch_reserve(&core->frame, body->storage_size + tensors_size + slots_size);
    if (core->storage == NULL)
        return false;
    tl_tensor *tensors = (tl_tensor *)(core->storage + body->storage_size);
    core->slot = memcpy(tensors + program->param_count, body->initial, slots_size);
    for (uint32_t i = 0; i < program->param_count; i++) {
        if (program->params[i].public.kind == TL_PARAM_SCALAR) {
            core->slot[i].number = run->bindings[i].number;
        } else {
            tensors[i] = run->bindings[i].tensor; /* A core may change its strides. */
            core->slot[i].handle = &tensors[i];
        }
    }
    core->pc = body->code;
    core->simt = NULL;
    core->unit_flags.in_use = false;
    core->control = (tl_control){0};
    return true;
}

/* A tile may be declared on a core that cannot touch it, and still needs an address. */
static bool build_cores(tl_block *block)
{
    tl_core *cores = block->cores;
    for (int i = 0; i < TL_CORES_PER_BLOCK; i++)
        if (!tl_core_init(&cores[i], i == CUBE ? TL_CUBE_CORE : TL_VECTOR_CORE))
            return false;
    for (int i = CUBE + 1; i < TL_CORES_PER_BLOCK; i++)
        for (int space = TL_MAT; space < TL_DDR; space++)
            cores[i].buffer[space] = cores[CUBE].buffer[space];
    cores[CUBE].buffer[TL_VEC] = cores[CUBE + 1].buffer[TL_VEC];
    return true;
}

bool tl_block_start(tl_block *block, const tl_run *run, int64_t index, tl_team *team,
                    tl_report *report)
{
    const tl_program *program = run->program;
    bool has_cube = program->body[TL_CUBE_CORE].present;
    int vector_cores = program->body[TL_VECTOR_CORE].present ? 1 + has_cube : 0;
    int first = has_cube ? CUBE : CUBE + 1, end = CUBE + 1 + vector_cores;
    if (block->cores[CUBE].buffer[TL_VEC].base == NULL && !build_cores(block))
        return tl_fail_out_of_memory(report);
    for (int i = 0; program->synchronises && i < TL_CORES_PER_BLOCK; i++)
        memset(block->cores[i].sync.channels, 0, sizeof block->cores[i].sync.channels);

    for (int i = first; i < end; i++) {
        tl_core *core = team->cores[team->count++] = &block->cores[i];
        core->team = team;
        core->watch = NULL;
        core->holds_unwritten = false;
        memset(core->sync.held, 0, sizeof core->sync.held);
        core->siblings = block->cores;
        core->options = &run->options;
        core->report = report;
        core->block = index;
        core->block_count = run->block_count;
        core->subblock = i == CUBE ? 0 : i - 1;
        core->subblock_count = i == CUBE ? 1 : vector_cores;
        core->sync.queued = core->sync.stalled_pipes = 0;
        core->sync.runs_ahead = false;
        if (!load_frame(core, run))
            return tl_fail_out_of_memory(report);
    }
    return run->watch == NULL ||
           tl_watch_block(&block->watch, run->watch, team->cores + team->count - (end - first),
                          end - first) ||
           tl_fail_out_of_memory(report);
}
