#include "base/cancellation.h"

#include <time.h>

/* A call to the host may cost milliseconds, as when Python takes the GIL from a busy thread. */
#define SECONDS_BETWEEN_CHECKS 0.05

double tl_seconds_now(void)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    return (double)clock.tv_sec + ((double)clock.tv_nsec * 1e-9);
}

void tl_ask_host(tl_cancellation *cancellation)
{
    const tl_options *options = cancellation->options;
    bool has_timeout = options->timeout > 0;
    if ((options->interrupted == NULL && options->progress == NULL && !has_timeout) ||
        tl_is_cancelled(cancellation))
        return;
    double now = tl_seconds_now();
    if (has_timeout && now - cancellation->started >= options->timeout) {
        atomic_store(&cancellation->stop, TL_TIME_IS_UP);
    } else if (now >= cancellation->next_check) {
        tl_meter_tick(&cancellation->meter, options, cancellation->blocks, (int64_t)(now * 1000));
        if (cancellation->next_check != 0 && options->interrupted != NULL &&
            options->interrupted(options->context))
            atomic_store(&cancellation->stop, TL_HOST_ASKED);
        cancellation->next_check = now + SECONDS_BETWEEN_CHECKS;
    }
}

bool tl_fail_cancelled(const tl_cancellation *cancellation, tl_report *report, tl_origin origin)
{
    origin.op = NULL; /* The op is not at fault, so the message does not name it. */
    if (atomic_load(&cancellation->stop) == TL_HOST_ASKED)
        return tl_fail(report, origin, TL_INTERRUPTED, "the launch was interrupted");
    return tl_fail(report, origin, TL_TIMEOUT, "the launch ran out of time after %.4g s",
                   cancellation->options->timeout);
}
