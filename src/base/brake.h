/* Ends a launch early, when the host asks for that or its time is up. */
#ifndef TL_BASE_BRAKE_H
#define TL_BASE_BRAKE_H

#include "base/progress.h"
#include "base/report.h"

typedef enum tl_stop { TL_NO_STOP, TL_HOST_ASKED, TL_TIME_IS_UP } tl_stop;

typedef struct tl_brake {
    const tl_options *options;
    int64_t blocks;
    _Atomic tl_stop stop;
    double started; /* In seconds, if there is a timeout. */

    /* The launching thread's alone. */
    double next_poll;
    tl_meter meter;
} tl_brake;

/* On the monotonic clock. */
double tl_seconds_now(void);

static inline void tl_brake_start(tl_brake *brake, const tl_options *options, int64_t blocks)
{
    brake->options = options;
    brake->blocks = blocks;
    if (options->timeout > 0)
        brake->started = tl_seconds_now();
}

/* Reads the clock; and unless that was done a moment ago, tells the host of progress and asks
 * whether to go on. For the launching thread. */
void tl_brake_poll(tl_brake *brake);

static inline bool tl_brake_is_on(const tl_brake *brake)
{
    return atomic_load_explicit(&brake->stop, memory_order_relaxed) != TL_NO_STOP;
}

/* Records why the launch ends at `origin`. Returns false. */
bool tl_brake_fail(const tl_brake *brake, tl_report *report, tl_origin origin);

#endif
