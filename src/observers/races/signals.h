/* Finds flags and events that the device may lose, or that outlive the kernel. */
#ifndef TL_OBSERVERS_RACES_SIGNALS_H
#define TL_OBSERVERS_RACES_SIGNALS_H

#include "observers/races/moments.h"

/* A flag is one bit, and an event counts to this. */
enum { TL_MOST_PENDING_EVENTS = 15 };

typedef struct tl_wait {
    tl_moment moment;
    uint64_t ticket; /* Its position in program order, as far as queues tell it apart. */
} tl_wait;

/* Of the channels that one core owns. Their counts say which entries are the present block's, so
 * these need no clearing. */
typedef struct tl_core_signals {
    tl_moment last_post[TL_CHANNELS];
    tl_wait flag_waits[TL_MUTEX_CHANNELS];
    tl_wait event_waits[TL_SAME_KIND_SYNC_ALL - TL_TO_CUBE_CHANNELS][TL_MOST_PENDING_EVENTS];
    tl_moment last_sync_all[TL_EVENT_IDS]; /* That reserved the id. */
} tl_core_signals;

typedef struct tl_signals {
    int64_t pending;                           /* Posts less takes, over all channels. */
    uint16_t reserved_ids[TL_CORES_PER_BLOCK]; /* Those that have a `last_sync_all`. */
    tl_core_signals cores[TL_CORES_PER_BLOCK];
} tl_signals;

void tl_signals_start(tl_signals *signals);
/* Before the clocks follow the signal. */
void tl_check_signal(tl_signals *signals, tl_block_races *block, const tl_core *core,
                     const tl_edge *signal);
/* When the block of `core` has ended. */
void tl_report_leftover_signals(const tl_signals *signals, const tl_core *core);

#endif
