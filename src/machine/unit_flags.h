/* The flags through which phased products and reads hand the accumulator to each other. */
#ifndef TL_MACHINE_UNIT_FLAGS_H
#define TL_MACHINE_UNIT_FLAGS_H

#include "base/device.h"

/* A unit is one box of 16 by 16 sums. */
enum { TL_UNIT_BYTES = 1024, TL_ACC_UNITS = 256 };

/* What last happened to a unit. Its flag is set only in the last of these. */
typedef enum tl_unit_state {
    TL_UNIT_FREE,     /* Nothing, or a Final read. */
    TL_UNIT_UNPHASED, /* A product without a phase. */
    TL_UNIT_PARTIAL,
    TL_UNIT_FINAL,
    TL_UNIT_STATES
} tl_unit_state;

typedef struct tl_unit_flags {
    bool in_use; /* Until then the rest is stale. */
    uint8_t state[TL_ACC_UNITS];
    const struct tl_instr *cause[TL_ACC_UNITS];
    const struct tl_instr *drained; /* The last product, if it has had a Final read of any part. */
    uint8_t awaited[2][TL_ACC_UNITS]; /* The units that M, and that FIX, waits for. */
} tl_unit_flags;

#endif
