/* Reports the progress of a long launch. Only the launching thread uses it, except for `done`. */
#ifndef TL_BASE_PROGRESS_H
#define TL_BASE_PROGRESS_H

#include <stdatomic.h>

#include "tilelab.h"

typedef struct tl_meter {
    _Atomic int64_t done; /* The number of finished blocks. */
    int64_t started;      /* In milliseconds, like `next_report`. */
    int64_t next_report;
    bool is_shown;
    bool is_mid_line; /* The kernel has printed part of a line, which a report would overwrite. */
} tl_meter;

/* Reports, if it is time to. The first call starts the clock. */
void tl_meter_tick(tl_meter *meter, const tl_options *options, int64_t blocks, int64_t now);
/* Tells the host to erase the last report. */
void tl_meter_hide(tl_meter *meter, const tl_options *options);

#endif
