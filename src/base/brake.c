#include "base/brake.h"

#include <time.h>

/* Asking may cost milliseconds, as when Python takes the GIL from a busy thread. */
#define SECONDS_BETWEEN_POLLS 0.05

double tl_seconds_now(void)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    return (double)clock.tv_sec + ((double)clock.tv_nsec * 1e-9);
}

void tl_brake_poll(tl_brake *brake)
{
    const tl_options *options = brake->options;
    bool has_timeout = options->timeout > 0;
    if ((options->interrupted == NULL && options->progress == NULL && !has_timeout) ||
        tl_brake_is_on(brake))
        return;
    double now = tl_seconds_now();
    if (has_timeout && now - brake->started >= options->timeout) {
        atomic_store(&brake->stop, TL_TIME_IS_UP);
    } else if (now >= brake->next_poll) {
        tl_meter_tick(&brake->meter, options, brake->blocks, (int64_t)(now * 1000));
        if (brake->next_poll != 0 && options->interrupted != NULL &&
            options->interrupted(options->context))
            atomic_store(&brake->stop, TL_HOST_ASKED);
        brake->next_poll = now + SECONDS_BETWEEN_POLLS;
    }
}

bool tl_brake_fail(const tl_brake *brake, tl_report *report, tl_origin origin)
{
    origin.op = NULL; /* It is not at fault. */
    if (atomic_load(&brake->stop) == TL_HOST_ASKED)
        return tl_fail(report, origin, TL_INTERRUPTED, "the launch was interrupted");
    return tl_fail(report, origin, TL_TIMEOUT, "the launch ran out of time after %.4g s",
                   brake->options->timeout);
}
