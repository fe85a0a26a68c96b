/* The plan of an instruction that the pipeline pass puts around a stage. */
#ifndef TL_IR_HAND_OVER_H
#define TL_IR_HAND_OVER_H

#include "ir/program.h"

typedef enum tl_hand_over_step {
    TL_AWAIT_FILLED,
    TL_AWAIT_FREE, /* The first wait on each id passes: slots start free. */
    TL_RECLAIM_ID, /* Uses up the last signal of a loop in which the id went backward. */
    TL_ANNOUNCE,
    TL_ENTER_SLOT, /* Moves a tensor to this turn's slot, */
    TL_END_TURN,   /* and back. */
    TL_START_TURN, /* Counts a turn of the pipeline, and sets the clock. */
    TL_SET_CLOCK,
} tl_hand_over_step;

typedef struct tl_hand_over {
    tl_hand_over_step step;
    const tl_value *ids;
    const tl_register *turns;    /* Counts the buffer's turns on this core. */
    const tl_register *used_ids; /* The ids that TL_AWAIT_FREE has met on this core. */
    const tl_register *tensor;   /* NULL for a tile group. */
    int64_t depth;
    unsigned pipes; /* Those on which the stage touches the buffer. */

    const tl_register *clock; /* The body's stage_clock, */
    int64_t time, horizon;    /* and its two values in turn 0. */
} tl_hand_over;

#endif
