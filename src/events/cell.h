/* What is known about one byte of an on-chip buffer, beside its value. */
#ifndef TL_EVENTS_CELL_H
#define TL_EVENTS_CELL_H

#include <stdint.h>

/* Stands for the op that first read unwritten bytes, or that made a mask. */
typedef uint8_t tl_source_id;

/* All zero is an ordinary written byte. */
typedef struct tl_cell {
    uint8_t unwritten;    /* Bits. */
    tl_source_id read_at; /* 0 until an op carries those bits somewhere. */
    uint8_t mask;         /* The bits that a compare wrote. */
    tl_source_id made_at;
} tl_cell;

#endif
