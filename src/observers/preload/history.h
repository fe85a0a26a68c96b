/* The uses of memory that a later one may overtake, for each line of 64 bytes. */
#ifndef TL_OBSERVERS_PRELOAD_HISTORY_H
#define TL_OBSERVERS_PRELOAD_HISTORY_H

#include "events/observer.h"

/* Who makes a use, and when the device would. */
typedef struct tl_staged_use {
    const tl_instr *instr;
    const tl_core *core;
    int64_t time;    /* See tl_stage_time. */
    int64_t horizon; /* The latest time of the other kind of core that is sure to be over. */
    bool writes;
} tl_staged_use;

typedef enum tl_reversal_kind {
    TL_IN_ORDER,
    TL_OVERWRITES_EARLY, /* The write overtakes a read of the old bytes. */
    TL_READS_EARLY,      /* The read overtakes the write that it needs. */
    TL_READS_STALE,  /* An earlier write lags, and lands between the read and the one it needs. */
    TL_WRITES_EARLY, /* The write overtakes an earlier one to global memory. */
} tl_reversal_kind;

typedef struct tl_reversal {
    tl_reversal_kind kind;
    const tl_instr *instr; /* The other use, which is the earlier as written. */
    const tl_core *core;
} tl_reversal;

enum { TL_HISTORY_BUCKETS = 256 };

/* A block's. Starts as {0}. */
typedef struct tl_stage_history {
    struct tl_history_page *buckets[TL_HISTORY_BUCKETS];
    struct tl_history_page *spare;
} tl_stage_history;

/* Bytes of one memory, which any pointer may stand for. */
typedef struct tl_byte_run {
    uintptr_t memory;
    int64_t first;
    int64_t end;
    bool is_global;
} tl_byte_run;

/* Notes the use. If `found` is still TL_IN_ORDER, it receives the first use that the device would
 * take in the other order. False without memory. */
bool tl_note_staged_use(tl_stage_history *history, const tl_staged_use *use, tl_byte_run run,
                        tl_reversal *found);

/* Whether the same run of the same stage has written the first byte. */
bool tl_has_just_written(tl_stage_history *history, const tl_staged_use *use, tl_byte_run run);

void tl_stage_history_clear(tl_stage_history *history);
void tl_stage_history_free(tl_stage_history *history);

#endif
