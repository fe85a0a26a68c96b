#include "api/host.h"

static void print(void *context, const char *text, size_t size)
{
    tl_host *host = context;
    tl_return_to_host(host);
    host->print(host->context, text, size);
    host->mode = tl_float_mode_enter();
}

static bool interrupted(void *context)
{
    tl_host *host = context;
    tl_return_to_host(host);
    bool answer = host->interrupted(host->context);
    host->mode = tl_float_mode_enter();
    return answer;
}

static void progress(void *context, const tl_progress *so_far)
{
    tl_host *host = context;
    tl_return_to_host(host);
    host->progress(host->context, so_far);
    host->mode = tl_float_mode_enter();
}

void tl_leave_host(tl_host *host, tl_options *options)
{
    *host = (tl_host){tl_float_mode_enter(), options->print, options->interrupted,
                      options->progress, options->context};
    options->print = host->print != NULL ? print : NULL;
    options->interrupted = host->interrupted != NULL ? interrupted : NULL;
    options->progress = host->progress != NULL ? progress : NULL;
    options->context = host;
}
