#include "base/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { QUIET_MILLISECONDS = 2000, MILLISECONDS_BETWEEN_REPORTS = 200 };

void tl_meter_tick(tl_meter *meter, const tl_options *options, int64_t blocks, int64_t now)
{
    if (meter->next_report == 0) {
        meter->started = now;
        meter->next_report = now + QUIET_MILLISECONDS;
    }
    if (options->progress == NULL || now < meter->next_report || meter->is_mid_line)
        return;
    meter->next_report = now + MILLISECONDS_BETWEEN_REPORTS;
    meter->is_shown = true;
    options->progress(options->context, &(tl_progress){atomic_load(&meter->done), blocks,
                                                       (double)(now - meter->started) / 1000});
}

void tl_meter_hide(tl_meter *meter, const tl_options *options)
{
    if (meter->is_shown)
        options->progress(options->context, NULL);
    meter->is_shown = false;
}

void tl_progress_on_terminal(void *context, const tl_progress *progress)
{
    (void)context;
    const char *terminal = getenv("TERM"); /* NOLINT(concurrency-mt-unsafe) */
    if (!isatty(STDERR_FILENO) || (terminal != NULL && strcmp(terminal, "dumb") == 0))
        return;
    if (progress == NULL)
        fputs("\r\033[K", stderr);
    else
        fprintf(stderr, "\rtilelab: %" PRId64 " of %" PRId64 " blocks done, %.0f s\033[K",
                progress->blocks_done, progress->blocks, progress->seconds);
    fflush(stderr);
}
