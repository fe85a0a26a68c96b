/* The exact bytes of an access: equal runs at a fixed distance. */
#ifndef TL_OBSERVERS_RACES_FOOTPRINT_H
#define TL_OBSERVERS_RACES_FOOTPRINT_H

#include "machine/view.h"

/* With one row the pitch is 0; with more, it exceeds `bytes`. */
typedef struct tl_footprint {
    int64_t start;
    int64_t bytes;
    int64_t pitch;
    int64_t rows;
} tl_footprint;

typedef struct tl_range {
    int64_t first;
    int64_t end;
} tl_range;

static inline int64_t tl_footprint_end(const tl_footprint *f)
{
    return f->start + ((f->rows - 1) * f->pitch) + f->bytes;
}

/* A view with gaps along both axes needs several footprints: `count`, each `step` further on. */
typedef struct tl_footprints {
    tl_footprint first;
    int64_t count;
    int64_t step;
} tl_footprints;

/* Of a view that has elements and whose first one is at `offset`. */
tl_footprints tl_footprints_of(const tl_view *view, int64_t offset);

/* Whether they share bytes, and if so the first run that they share. */
bool tl_footprints_meet(const tl_footprint *a, const tl_footprint *b, tl_range *shared);

/* May miss a case, but is never wrongly true. */
bool tl_footprint_covers(const tl_footprint *outer, const tl_footprint *inner);

#endif
