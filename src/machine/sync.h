/* Signals between pipes and cores. Flags, mutexes, cross-core events and barriers are all channels
 * that count their posts and takes. */
#ifndef TL_MACHINE_SYNC_H
#define TL_MACHINE_SYNC_H

#include "base/device.h"

struct tl_core;
struct tl_instr;

/* A core's channels, by where each kind starts. */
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

/* A post or a take by one pipe. */
typedef struct tl_signal {
    const struct tl_instr *instr;
    tl_pipe pipe;
    bool takes;
    int channel;
    struct tl_core *owners[2]; /* Whose channel. The cube signals both vector cores at once. */

    /* Or work that waits for its mutex ids, and has no owners: see vm/defer.h. */
    void (*run)(struct tl_core *core, const struct tl_signal *signal);
    uint32_t mutex_ids;
    uint32_t state;
} tl_signal;

typedef struct tl_sync {
    tl_channel channels[TL_CHANNELS];
    /* The signals of pipes that wait while the core has gone on, in program order. */
    size_t queued;
    unsigned stalled_pipes;
    uint32_t held[TL_PIPE_ALL]; /* Mutex ids that explicit locks hold, */
    const struct tl_instr *holders[TL_PIPE_ALL][TL_MUTEX_IDS]; /* and the latest lock of each. */
    uint8_t taken_by[TL_MUTEX_IDS]; /* The pipe whose lock was last carried out. */
    bool has_deferred_work;         /* These three hold only while something is queued. */
    uint32_t deferred_ids;
    uint32_t kept_states;
    tl_signal blocker; /* What holds up the whole core, if its instr is set. */
    bool runs_ahead;   /* Let the next wait for another core stall only its pipe. */
} tl_sync;

/* The cores that are alive together: one block's, or many if blocks may wait for each other. */
typedef struct tl_team {
    struct tl_core **cores;
    int count;
    uint64_t signals;    /* Posts and takes so far: the scheduler's measure of progress. */
    uint64_t writes;     /* Changes of memory so far. Complete only in a program that polls. */
    uint64_t idle_polls; /* Those that followed another with no signal or write between. */
    int64_t unstarted;   /* Blocks that may yet join. */
    struct tl_cancellation *cancellation;
    bool on_caller;       /* They run on the launching thread. */
    unsigned checkpoints; /* Passed so far. */
} tl_team;

static inline bool tl_is_barrier(int channel) { return channel >= TL_SUBBLOCK_CHANNELS; }

static inline bool tl_is_mutex(int channel)
{
    return channel >= TL_MUTEX_CHANNELS && channel < TL_TO_CUBE_CHANNELS;
}

/* Whether `other` takes part when `core` uses the barrier. */
bool tl_meets_at(const struct tl_core *core, const struct tl_core *other, int channel);

/* A core whose post the take still lacks, or NULL if it can go ahead. */
const struct tl_core *tl_awaited_core(const struct tl_core *core, const tl_signal *take);

/* Those of the ids that the pipe must wait for: another has locked them, or deferred work that
 * needs them came first. */
uint32_t tl_busy_mutex_ids(const struct tl_core *core, tl_pipe pipe, uint32_t ids);

typedef enum tl_outcome { TL_GO_ON, TL_BLOCKED, TL_NO_MEMORY } tl_outcome;

/* On the device a wait stalls only its pipe. So a take that must wait is queued, with all later
 * signals of its pipe, and the core goes on. It blocks instead if the pipe is S, or if another
 * core may yet post: that keeps program order a valid order for as long as possible. */
tl_outcome tl_send(struct tl_core *core, const tl_signal *signal);

/* Carries out the queued signals that now can be. */
void tl_drain(struct tl_core *core);

const tl_signal *tl_queued_signals(const struct tl_core *core);

#endif
