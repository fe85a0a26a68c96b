/* Finds accesses to common bytes, one of them a write, of which neither happens before the other.
 */
#ifndef TL_OBSERVERS_RACES_RACES_H
#define TL_OBSERVERS_RACES_RACES_H

#include <pthread.h>
#include <string.h>

#include "observers/races/atomics.h"
#include "observers/races/barriers.h"
#include "observers/races/clobbers.h"
#include "observers/races/race_report.h"

/* The histories of the arguments. */
typedef struct tl_global_history {
    tl_records records;
    tl_scratch histories;
} tl_global_history;

/* What a launch's blocks share. */
typedef struct tl_launch_races {
    tl_run *run;

    /* Co-scheduled blocks keep one history. */
    tl_global_history shared;
    tl_barriers barriers;
    tl_atomic_graph atomics;

    /* Others keep their own and hand it in, to be compared in block order once all have ended.
     * That way no finding depends on the threads. */
    pthread_mutex_t lock;
    tl_list handed_in;
    bool out_of_memory;
} tl_launch_races;

typedef struct tl_block_races {
    tl_launch_races *launch;
    tl_block_clocks clocks;
    tl_records on_chip_records;
    tl_history on_chip[TL_CORES_PER_BLOCK][TL_SPACES]; /* By the core that owns the buffer. */
    tl_global_history own_global;
    tl_global_history *global;

    tl_causes causes;
    tl_clobbers clobbers;
    /* The current op: with another core, within its own, and as the consequence of a race. */
    bool has_raced[4];
    /* A race of the current op that is benign if the op writes the bytes that are there already. */
    bool has_pending_race;
    tl_race pending_race;
    uint64_t digest_before;
} tl_block_races;

/* One operand's use of memory. Its view's first element is `offset` bytes into the memory. */
typedef struct tl_use {
    const tl_instr *instr;
    const tl_view *view;
    int64_t offset;
    uint32_t mutex_ids;
    int operand;
    bool writes;
    bool has_bytes; /* view->data can be read, and shows what the op writes. */
} tl_use;

/* An op counts once for each kind of race, however many uses it has. This starts the next. */
static inline void tl_start_op(tl_block_races *block)
{
    memset(block->has_raced, 0, sizeof block->has_raced);
}

/* While the work holds its mutex ids. False without memory. */
bool tl_check_use(tl_block_races *block, const tl_core *core, const tl_use *use);
/* After the op has run; `views` are its operands'. */
void tl_settle_pending_race(tl_block_races *block, const tl_core *core, const tl_view *views);

bool tl_global_history_start(tl_global_history *global, const tl_program *program);
void tl_global_history_free(tl_global_history *global);

/* Argument i has history 2 * i for its bytes, and the next for its cache lines. */
static inline tl_history *tl_history_at(const tl_global_history *global, uint32_t number)
{
    return (tl_history *)global->histories.data + number;
}

/* For blocks that are not co-scheduled. */
void tl_hand_in_accesses(const tl_block_races *block);
void tl_check_between_blocks(tl_launch_races *launch, tl_report *report);

#endif
