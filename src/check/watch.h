/* The checker. It is fed by views, flow classes and signals, and knows no op by name. A core's
 * `watch` is NULL when checks are off. */
#ifndef TL_CHECK_WATCH_H
#define TL_CHECK_WATCH_H

#include <pthread.h>

#include "observers/unwritten/flow.h"
#include "observers/races/clocks.h"
#include "observers/unwritten/pitches.h"
#include "observers/races/race_report.h"
#include "observers/races/atomics.h"
#include "observers/unwritten/scalars.h"
#include "check/vf_watch.h"
#include "observers/record/record.h"

struct tl_call;

/* The histories of the arguments. */
typedef struct tl_global_history {
    tl_records records;
    tl_scratch histories;
} tl_global_history;

/* What a launch's blocks share. */
typedef struct tl_launch_watch {
    const tl_program *program;
    const tl_binding *bindings;
    int64_t block_count;

    /* Blocks that run together keep one history. */
    tl_global_history together;
    tl_list meetings;
    tl_relay relay;

    /* Others keep their own and hand it in, to be compared in block order once all have ended.
     * That way no finding depends on the threads. */
    pthread_mutex_t lock;
    tl_list handed_in;
    bool out_of_memory;

    tl_recorder *recorder; /* Or NULL. */
    struct tl_cancellation *cancellation;
} tl_launch_watch;

/* A block's. A thread keeps it between launches. */
typedef struct tl_watch {
    tl_launch_watch *launch;
    tl_block_order order;
    tl_records on_chip_records;
    tl_history on_chip[TL_CORES_PER_BLOCK][TL_SPACES]; /* By the core that owns the buffer. */
    tl_global_history own_global;
    tl_global_history *global;

    bool has_raced[2]; /* The current op: with another core, and within its own. */
    /* A race of the current op that is harmless if it writes the bytes that are there already. */
    bool is_in_doubt;
    tl_race doubtful;
    uint64_t bytes_before;

    tl_scratch scalar_sources[TL_CORES_PER_BLOCK];
    tl_flows flows;
    tl_pitches pitches;
    tl_vf_watch vf[TL_CORES_PER_BLOCK];
    tl_recorded_core recorded[TL_CORES_PER_BLOCK];
} tl_watch;

static inline bool tl_is_recorded(const tl_core *core)
{
    return core->watch != NULL && core->watch->launch->recorder != NULL;
}

/* The position in its block of the core that an on-chip buffer belongs to. */
static inline int tl_owner_of(const tl_core *core, const tl_memory *memory)
{
    const tl_core *second_vector = &core->siblings[TL_CORES_PER_BLOCK - 1];
    int owner = memory->space != TL_VEC ? TL_CUBE_SIBLING : TL_CUBE_SIBLING + 1;
    return owner + (memory->base == second_vector->buffer[TL_VEC].base);
}

/* Starts to watch the running cores of one block. *watch is NULL at first. False without memory. */
bool tl_watch_block(tl_watch **watch, tl_launch_watch *launch, tl_core *const *cores, int count);
void tl_watch_block_ended(const tl_watch *watch);
void tl_watch_free(tl_watch *watch);
/* Reports the races between blocks, unless the launch has failed, and frees the rest. */
void tl_watch_launch_ended(tl_launch_watch *launch, tl_report *report);

/* Around an op's `run`, once its views are placed. The first returns false after an error. */
bool tl_watch_call(struct tl_call *call, bool runs);
void tl_watch_call_ended(struct tl_call *call);

#endif
