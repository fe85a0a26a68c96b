/* Ends a launch early, when the host asks for that or its time is up. */
#ifndef TL_BASE_CANCELLATION_H
#define TL_BASE_CANCELLATION_H

#include "base/progress.h"
#include "base/report.h"

typedef enum tl_stop { TL_NO_STOP, TL_HOST_ASKED, TL_TIME_IS_UP } tl_stop;

typedef struct tl_cancellation {
    const tl_options *options;
    int64_t blocks;
    _Atomic tl_stop stop;
    double started; /* In seconds, if there is a timeout. */

    /* Only the launching thread uses these. */
    double next_check;
    tl_meter meter;
} tl_cancellation;

/* On the monotonic clock. */
double tl_seconds_now(void);

static inline void tl_cancellation_start(tl_cancellation *cancellation, const tl_options *options,
                                         int64_t blocks)
{
    cancellation->options = options;
    cancellation->blocks = blocks;
    if (options->timeout > 0)
        cancellation->started = tl_seconds_now();
}

/* Checks the timeout. At intervals, it also reports progress to the host and asks whether to
 * cancel. Only the launching thread may call it. */
void tl_ask_host(tl_cancellation *cancellation);

static inline bool tl_is_cancelled(const tl_cancellation *cancellation)
{
    return atomic_load_explicit(&cancellation->stop, memory_order_relaxed) != TL_NO_STOP;
}

/* Records why the launch ends at `origin`. Returns false. */
bool tl_fail_cancelled(const tl_cancellation *cancellation, tl_report *report, tl_origin origin);

#endif
