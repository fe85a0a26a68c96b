/* The state of a record that is being made. */
#ifndef TL_OBSERVERS_RECORD_RECORD_H
#define TL_OBSERVERS_RECORD_RECORD_H

#include "observers/record/blobs.h"
#include "observers/record/order.h"

typedef struct tl_recorder {
    tl_recording *asked;
    const tl_program *program;
    tl_json events;
    tl_blobs blobs;
    tl_list places; /* Those that have had their event. */
    tl_list makers; /* The ops whose tiles have had their events. */
    tl_scratch cells;
    tl_scratch packed;
    size_t ops;
    unsigned not_made_yet; /* TL_NAN and TL_INFINITY, until an op has made one. */
    int64_t on_other_cores, on_other_lines, past_max_ops, past_max_bytes;
    tl_atomic_writes atomics;
} tl_recorder;

#endif
