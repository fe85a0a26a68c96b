/* Finds a tile that is read after a write through another declared tile has replaced its data. */
#ifndef TL_OBSERVERS_RACES_CLOBBERS_H
#define TL_OBSERVERS_RACES_CLOBBERS_H

#include "events/observer.h"
#include "ir/overlaps.h"

struct tl_use;

/* A block's. Starts as {0}. */
typedef struct tl_clobbers {
    const tl_overlaps *overlaps; /* NULL if the kernel has nothing to check. */
    tl_scratch tiles;            /* What each of those tiles holds, for each vector core. */
} tl_clobbers;

/* False without memory. */
bool tl_clobbers_start(tl_clobbers *clobbers, const tl_program *program);
/* Takes a use of on-chip memory. Those that read come first among an op's. */
void tl_check_clobbers(tl_clobbers *clobbers, const tl_core *core, const struct tl_use *use);

#endif
