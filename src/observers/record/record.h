/* Records a launch for the inspector. It rides on the checker, whose shadows it shows, and so costs
 * nothing without a watch. docs/inspector.md describes the events. */
#ifndef TL_OBSERVERS_RECORD_RECORD_H
#define TL_OBSERVERS_RECORD_RECORD_H

#include "base/list.h"
#include "ir/program.h"
#include "machine/core.h"
#include "observers/record/blobs.h"

struct tl_call;

typedef struct tl_recorder {
    tl_recording *asked;
    tl_text events;
    tl_blobs blobs;
    tl_list places; /* Of those that have had their event. */
    tl_list makers; /* Likewise. */
    tl_scratch cells;
    tl_scratch packed;
    size_t ops;
    unsigned not_made_yet; /* TL_NAN and TL_INFINITY. */
    uint64_t on_other_cores, on_other_lines, past_max_ops, past_max_bytes;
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

void tl_recorder_start(tl_recorder *recorder, tl_recording *asked);
/* Hands the results to the caller's tl_recording, and frees the rest. False without memory. */
bool tl_recorder_finish(tl_recorder *recorder);

/* The rest need a core whose launch has a recorder. */

void tl_record_core(tl_core *core);
/* Around an op on memory. Without a call, its operands are the tiles that it lists. */
void tl_record_begin(tl_core *core, const tl_instr *instr, const struct tl_call *call,
                     uint32_t mutex_ids);
void tl_record_end(tl_core *core, const tl_instr *instr, const struct tl_call *call);
/* Before the channel counts it. */
void tl_record_signal(tl_core *core, const tl_signal *signal);
void tl_record_barrier(tl_core *core, const tl_instr *instr);
/* The tiles that make_tile or make_tile_group gives. */
void tl_record_tiles(tl_core *core, const tl_instr *instr, const tl_tile *tiles, uint32_t count);

#endif
