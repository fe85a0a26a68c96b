/* The state of a record that is being made. */
#ifndef TL_OBSERVERS_RECORD_RECORD_H
#define TL_OBSERVERS_RECORD_RECORD_H

#include "base/json.h"
#include "events/observer.h"
#include "observers/record/blobs.h"

typedef struct tl_recorder {
    tl_recording *asked;
    const tl_program *program;
    tl_json events;
    tl_blobs blobs;
    tl_list places; /* Of those that have had their event. */
    tl_list makers; /* Likewise. */
    tl_scratch cells;
    tl_scratch packed;
    size_t ops;
    unsigned not_made_yet; /* TL_NAN and TL_INFINITY. */
    int64_t on_other_cores, on_other_lines, past_max_ops, past_max_bytes;
} tl_recorder;

/* What the recorder keeps of each core of a block. */
typedef struct tl_recorded_core {
    tl_phrase name;
    bool is_wanted;
    bool is_recording; /* The op that has begun. */
    size_t op;
    size_t findings_before;
    unsigned inputs_hold; /* TL_NAN and TL_INFINITY. */
    uint32_t mutex_turns[TL_MUTEX_IDS];
} tl_recorded_core;

#endif
