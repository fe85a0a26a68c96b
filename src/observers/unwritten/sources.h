/* Where unwritten bytes were first read, and where masks were made. Shadows name them by a byte. */
#ifndef TL_OBSERVERS_UNWRITTEN_SOURCES_H
#define TL_OBSERVERS_UNWRITTEN_SOURCES_H

#include "events/observer.h"

typedef struct tl_source {
    const tl_instr *instr;
    const tl_core *core;
    const tl_memory *memory;
    int operand;
    uint32_t first_byte;
    uint32_t end_byte;

    /* Of unwritten bytes: the first element that has some. */
    uint32_t row;
    uint32_t col;
    bool is_due_to_default; /* They would be written if `compact` defaulted to 0. */

    /* Of a mask. */
    uint32_t pitch; /* 0: any will do, since it has one row or was moved. */
    uint32_t bits;  /* How many of a granule's are results; the rest is padding. */
} tl_source;

/* The unknown source has no instruction. It stands in once the table is full. */
enum { TL_NO_SOURCE, TL_UNKNOWN_SOURCE, TL_FIRST_SOURCE, TL_MOST_SOURCES = 256 };

typedef struct tl_sources {
    unsigned count;
    tl_source at[TL_MOST_SOURCES];
} tl_sources;

tl_source_id tl_source_id_of(tl_sources *sources, const tl_source *source);

#endif
