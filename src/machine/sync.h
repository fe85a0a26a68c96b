/* The state of a core's synchronisation: its channels, and the queues of its pipes. */
#ifndef TL_MACHINE_SYNC_H
#define TL_MACHINE_SYNC_H

#include "base/list.h"
#include "machine/edge.h"

/* Flags, mutexes, cross-core events and barriers are all channels that count their posts and takes.
 * These are where each kind starts. */
enum {
    TL_FLAG_CHANNELS = 0, /* [set pipe][wait pipe][id] */
    TL_MUTEX_CHANNELS = TL_FLAG_CHANNELS + (TL_PIPE_ALL * TL_PIPE_ALL * TL_FLAG_IDS),
    TL_TO_CUBE_CHANNELS = TL_MUTEX_CHANNELS + TL_MUTEX_IDS, /* Both of these are a vector core's. */
    TL_FROM_CUBE_CHANNELS = TL_TO_CUBE_CHANNELS + TL_EVENT_IDS,
    /* The rest are barriers: a take needs a post from every core that takes part. */
    TL_SUBBLOCK_CHANNELS = TL_FROM_CUBE_CHANNELS + TL_EVENT_IDS, /* The block's vector cores. */
    TL_SAME_KIND_CHANNELS = TL_SUBBLOCK_CHANNELS + TL_EVENT_IDS, /* The launch's, of one kind. */
    TL_SAME_KIND_SYNC_ALL = TL_SAME_KIND_CHANNELS + TL_EVENT_IDS,
    TL_MIXED_SYNC_ALL,
    TL_CHANNELS
};

typedef struct tl_channel {
    uint32_t posts;
    uint32_t takes;
} tl_channel;

/* What the core has issued to a pipe that is stalled. */
typedef struct tl_queued {
    tl_edge edge;       /* The edge to carry out or, for work, what the work waits for. */
    uint64_t ticket;    /* Its position in program order, among the entries of all queues. */
    uint32_t mutex_ids; /* Those that it needs. Entries get an id in the order of their tickets. */
    const struct tl_step *work; /* An op or the start of a function; NULL for an edge. */
    uint8_t *state;             /* For work: the core's state when it was issued. */
    bool has_started;           /* Work may start, and then find that it has to wait again. */
} tl_queued;

typedef struct tl_queue {
    tl_list entries;
    size_t head;        /* The entries before it are done. */
    uint32_t mutex_ids; /* Those of all its entries since it was last empty. */
} tl_queue;

typedef struct tl_sync {
    tl_channel channels[TL_CHANNELS];
    uint32_t held[TL_PIPE_ALL]; /* The mutex ids of the explicit locks that have been issued, */
    const struct tl_instr *holders[TL_PIPE_ALL][TL_MUTEX_IDS]; /* and the latest lock of each. */
    uint32_t taken;                 /* The ids whose explicit lock has been carried out, */
    uint8_t taken_by[TL_MUTEX_IDS]; /* and the pipe that did so. */

    tl_queue queues[TL_PIPE_ALL];
    unsigned stalled_pipes; /* Those whose queue has entries. */
    uint32_t queued;        /* Entries in all queues, */
    uint32_t queued_work;   /* and how many of them are work. */
    uint64_t tickets;

    /* While the core runs the work at the head of a queue, its own code is suspended. */
    tl_queue *running;
    const struct tl_step *suspended_pc;

    tl_edge blocker; /* What holds up the whole core, if its `instr` is set. */
    bool runs_ahead; /* The next wait for another core may stall its pipe, and not the core. */
} tl_sync;

/* The cores that one thread runs in turn: one block's, or those of all co-scheduled blocks. */
typedef struct tl_team {
    struct tl_core **cores;
    int count;
    uint64_t signals;    /* Edges and queued work so far: the scheduler's measure of progress. */
    uint64_t writes;     /* Changes of memory so far. Complete only in a program that polls. */
    uint64_t idle_polls; /* Polls that followed another with no signal or write between. */
    int64_t unstarted;   /* Co-scheduled blocks that may yet join. */
    struct tl_cancellation *cancellation;
    bool on_caller;       /* The cores run on the launching thread. */
    unsigned checkpoints; /* Passed so far. */
} tl_team;

static inline bool tl_is_barrier(int channel) { return channel >= TL_SUBBLOCK_CHANNELS; }

static inline bool tl_is_mutex(int channel)
{
    return channel >= TL_MUTEX_CHANNELS && channel < TL_TO_CUBE_CHANNELS;
}

/* The entry that a stalled pipe stands at. */
static inline tl_queued *tl_head_of(const tl_queue *queue)
{
    return (tl_queued *)queue->entries.items + queue->head;
}

#endif
