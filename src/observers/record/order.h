/* The order between recorded ops that their tokens do not show. It follows the same rules as the
 * race observer, but keeps the numbers of ops where that one keeps clocks. */
#ifndef TL_OBSERVERS_RECORD_ORDER_H
#define TL_OBSERVERS_RECORD_ORDER_H

#include "base/json.h"
#include "events/observer.h"

/* In this file an op is its number in the record plus one, so that 0 can mean none. */

typedef struct tl_dependency {
    size_t op;
    const char *kind; /* Of the edge. NULL once the record has it. */
} tl_dependency;

/* The latest op that something waits for on each pipe of its core. */
typedef struct tl_dependencies {
    tl_dependency on[TL_PIPE_ALL];
} tl_dependencies;

typedef struct tl_pipe_order {
    size_t latest;
    tl_dependencies waits; /* Of the pipe's next op. */
    tl_list queue;         /* For each entry of the pipe's queue, how things stood at its issue. */
    size_t queue_head;
    size_t issued; /* The number of ops in the record when the running entry was issued. */
} tl_pipe_order;

/* Starts as zeros. */
typedef struct tl_core_order {
    tl_pipe_order pipes[TL_PIPE_ALL];
    size_t scalar_store; /* The latest op of S that writes memory. */
    bool has_fenced;     /* Whether a thread of the running SIMT function has. */
    tl_dependencies mutexes[TL_MUTEX_IDS];
    tl_pipe released_by[TL_MUTEX_IDS];
    size_t units[2][TL_ACC_UNITS]; /* The op of M, and of FIX, that last turned each unit flag. */
    tl_list writes_seen;           /* The latest atomic write that it has read from each writer. */
} tl_core_order;

enum { TL_ATOMIC_BUCKETS = 1 << 14 };

/* The recorded ops whose atomic writes a read of each element would come after. */
typedef struct tl_atomic_writes {
    tl_list entries;
    size_t buckets[TL_ATOMIC_BUCKETS];
} tl_atomic_writes;

/* What the functions below work on. They note a lack of memory in `events`. */
typedef struct tl_ordering {
    const tl_core *core;
    tl_core_order *own;
    tl_atomic_writes *atomics; /* NULL if the program uses the result of no atomic. */
    tl_json *events;
    size_t ops; /* Recorded so far. */
} tl_ordering;

void tl_core_order_free(tl_core_order *order);

/* Closes the event of the latest op, and writes the edges that lead to that op. */
void tl_close_op_event(const tl_ordering *order, const tl_instr *instr, tl_pipe pipe);
void tl_note_mutex_release(const tl_ordering *order, tl_pipe pipe, uint32_t ids);
/* `running` is the op that the edge is part of, if that has begun and is recorded. */
void tl_record_edge(const tl_ordering *order, const tl_edge *edge, size_t running);

#endif
