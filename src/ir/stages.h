/* The stages of a pipeline: when the device runs each, and which buffers each uses. */
#ifndef TL_IR_STAGES_H
#define TL_IR_STAGES_H

#include "ir/program.h"

/* The plan of a `stage.begin` that says where it stands. The stages of a pipeline alternate between
 * the two kinds of core. */
typedef struct tl_stage {
    const char *name;
    int64_t pipeline; /* The number of its loop. */
    int64_t position; /* In that loop, counting the stages of both kinds of core. */
    int64_t preload;
    int64_t delay; /* In beat b of its loop, the device runs it for turn b - delay. */
} tl_stage;

/* The second stage lags a beat behind the first, and each later one `preload` beats behind the one
 * before it on its own core. */
static inline int64_t tl_stage_delay(int64_t position, int64_t preload)
{
    return preload > 0 ? (position % 2) + (position / 2 * preload) : 0;
}

enum { TL_MOST_PRELOAD = 1 << 12, TL_MOST_BEATS = 1 << 24, TL_TICKS_PER_BEAT = 1 << 13 };

/* A number that grows in the order in which the device runs a core's stages. The tick after a
 * stage's is left for the code that follows it. */
static inline int64_t tl_stage_time(int64_t pipeline, int64_t beat, int64_t position)
{
    return ((pipeline + 1) << 50) + (beat * TL_TICKS_PER_BEAT) + (2 * position);
}

static inline bool tl_opens_stage(const tl_instr *instr)
{
    return instr->op->family->opens == TL_STAGE;
}

static inline const tl_instr *tl_end_of_stage(const tl_instr *begin)
{
    return begin + 1 + (begin->opened->last - begin->opened->first);
}

/* The outermost region of that kind around the instruction, or NULL. */
const tl_region *tl_outermost(const tl_instr *instr, tl_region_kind kind);

/* A group or tensor with fwd_ids or bwd_ids, as one kind of core knows it. */
typedef struct tl_buffer_ids {
    const tl_value *forward, *backward;
    int64_t depth;
} tl_buffer_ids;

bool tl_declares_buffer(const tl_instr *instr);
tl_buffer_ids tl_ids_of_buffer(const tl_instr *maker);
bool tl_same_buffer_ids(tl_buffer_ids a, tl_buffer_ids b);

/* Whether both instructions make groups, and two of their tiles share a byte. */
bool tl_groups_overlap(const tl_instr *a, const tl_instr *b);

/* Marks the maker's result in `reached`, and each handle that is made from one that is marked.
 * `reached` and `pending` have room for all the body's registers. */
void tl_trace_handles(const tl_instr *maker, bool *reached, const tl_register **pending);

/* The first operand through which the instruction uses the memory of a marked handle, or -1. */
int tl_operand_touching(const tl_instr *instr, const bool *reached);

/* The first and last instructions of a stage that touch a buffer. */
typedef struct tl_usage {
    const tl_instr *first, *last;
    bool starts_by_writing;
    unsigned pipes; /* Of all that do. A branch may skip the first or the last. */
} tl_usage;

tl_usage tl_usage_in_stage(const bool *reached, const tl_instr *begin);

#endif
