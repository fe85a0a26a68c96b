/* A point in one pipe's work, of which a later one may ask whether it is sure to be over. */
#ifndef TL_OBSERVERS_RACES_MOMENTS_H
#define TL_OBSERVERS_RACES_MOMENTS_H

#include "observers/races/races.h"

typedef struct tl_moment {
    const tl_instr *instr;
    uint64_t epoch;
    int32_t block;
    uint32_t atomic_nodes;
    uint8_t agent;
    uint8_t sibling;
} tl_moment;

/* The present one of the core's `agent`, which is a pipe or TL_SCALAR_WRITES. */
tl_moment tl_moment_now(tl_block_races *block, const tl_core *core, const tl_instr *instr,
                        int agent);

/* True if the moment happens before the next work of the core's pipe. A pipe's own moments do. */
bool tl_has_passed(tl_block_races *block, const tl_core *core, tl_pipe pipe,
                   const tl_moment *moment);

static inline bool tl_is_moment_of(const tl_moment *moment, const tl_core *core)
{
    return moment->block == core->block && moment->sibling == tl_sibling_index(core);
}

/* `core` is any of the same launch. */
tl_origin tl_origin_of_moment(const tl_moment *moment, const tl_core *core);

#endif
