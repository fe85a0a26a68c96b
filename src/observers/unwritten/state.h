/* What the observer keeps for a block. */
#ifndef TL_OBSERVERS_UNWRITTEN_STATE_H
#define TL_OBSERVERS_UNWRITTEN_STATE_H

#include "observers/unwritten/flow.h"
#include "observers/unwritten/observer.h"
#include "observers/unwritten/pitches.h"
#include "observers/unwritten/registers.h"

/* Its topics. */
enum {
    TL_ON_SCALARS = 1 << 0,   /* Any step, once a scalar of the core is tainted. */
    TL_ON_REGISTERS = 1 << 1, /* A step that gives a register, while anything is tainted. */
};

typedef struct tl_unwritten {
    tl_flows flows;
    tl_pitches pitches;
    tl_register_shadows registers[TL_CORES_PER_BLOCK];
} tl_unwritten;

static inline tl_unwritten *tl_unwritten_of(const tl_core *core)
{
    return tl_subscriber_of(core, &tl_unwritten_observer)->block;
}

/* After the core's first scalar has become tainted, or its first or last register. */
void tl_update_topics(tl_core *core);

#endif
