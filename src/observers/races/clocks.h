/* Happens-before, as vector clocks. An agent is one pipe of one core of a block; a clock says how
 * much of each agent's work is known to be finished. */
#ifndef TL_OBSERVERS_RACES_CLOCKS_H
#define TL_OBSERVERS_RACES_CLOCKS_H

#include "base/list.h"
#include "observers/races/history.h"
#include "machine/core.h"

/* Scalar reads finish before anything later is issued. Scalar writes are buffered, and so count
 * as an agent of their own. */
enum { TL_SCALAR_WRITES = TL_PIPE_ALL, TL_AGENTS_PER_CORE };

typedef struct tl_clock {
    /* The launch's meetings between blocks are numbered as they are held. The clock follows those
     * up to `meetings`, except number meetings - i for each bit i of `missed`. */
    uint64_t meetings;
    uint64_t missed;
    uint32_t heard[TL_CORES_PER_BLOCK]; /* By each core of the block, in atomics: see relay.h. */
    uint64_t of[TL_CORES_PER_BLOCK * TL_AGENTS_PER_CORE];
} tl_clock;

typedef struct tl_core_order {
    int first_agent;
    uint64_t epoch[TL_AGENTS_PER_CORE]; /* Of the work issued since the agent last published. */
    tl_clock pipe[TL_PIPE_ALL];
    unsigned behind_scalar; /* Pipes that have yet to learn what S knows. */

    uint32_t released; /* The mutex ids that have a clock. */
    uint8_t released_by[TL_MUTEX_IDS];
    tl_clock mutex[TL_MUTEX_IDS];

    /* The clocks that posts have left, oldest first. The last few are the subblock barriers' from
     * the second vector core. */
    struct tl_token_queue {
        uint32_t first;
        uint32_t last;
    } tokens[TL_CHANNELS + TL_EVENT_IDS];
} tl_core_order;

/* What one side has left with the accumulator's unit flags. An op keeps its clock under its first
 * unit; a later op may replace it there, which errs towards order. */
typedef struct tl_unit_posts {
    bool any;                            /* Until then the rest is stale. */
    uint16_t clock_number[TL_ACC_UNITS]; /* From 1. */
    tl_clock clocks[TL_ACC_UNITS];
} tl_unit_posts;

typedef struct tl_block_order {
    int agents;
    tl_core_order cores[TL_CORES_PER_BLOCK];
    tl_list tokens;
    uint32_t free_token;
    tl_list published;           /* What its cores have brought to meetings, oldest first. */
    tl_unit_posts unit_posts[2]; /* By M, and by FIX. */
} tl_block_order;

void tl_order_start(tl_block_order *block, tl_core *const *cores, int count, bool synchronises);
void tl_order_release(tl_block_order *block);

/* Work on a pipe starts with the first and, if it has locked anything, ends with the second. */
void tl_order_lock(const tl_core *core, tl_pipe pipe, uint32_t mutex_ids);
void tl_order_unlock(const tl_core *core, tl_pipe pipe, uint32_t mutex_ids);
void tl_order_barrier(const tl_core *core, tl_pipe pipe);
/* As a flag that is set and awaited at once. */
void tl_order_pipes(const tl_core *core, tl_pipe earlier, tl_pipe later);
/* Pipe M or FIX turns the flags of these units, or has waited for the other to. */
void tl_order_post_units(const tl_core *core, tl_pipe pipe, const uint8_t *units, uint32_t count);
void tl_order_take_units(const tl_core *core, tl_pipe pipe, const uint8_t *units, uint32_t count);
/* `meetings` lists the launch's barriers between blocks so far. False without memory. */
bool tl_order_signal(const tl_core *core, const tl_signal *signal, tl_list *meetings);
/* After a scalar atomic. If its result is used, the core follows the writes that led to that. If it
 * has changed the element, it is such a write. False after an error. */
bool tl_order_atomic(tl_core *core, const struct tl_instr *instr, const void *element,
                     bool changed);

/* Stamps an access of the pipe with its agent and epoch. */
void tl_order_stamp(const tl_core *core, tl_pipe pipe, tl_access *access);
/* Whether an earlier access is sure to be finished before the pipe's current work. */
bool tl_is_finished(const tl_core *core, tl_pipe pipe, const tl_access *earlier);

static inline tl_pipe tl_pipe_of_agent(int agent)
{
    int own = agent % TL_AGENTS_PER_CORE;
    return own == TL_SCALAR_WRITES ? TL_PIPE_S : (tl_pipe)own;
}

#endif
