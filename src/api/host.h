/* A launch computes in IEEE mode, but the host's callbacks run in the host's own. */
#ifndef TL_API_HOST_H
#define TL_API_HOST_H

#include "base/float_mode.h"
#include "tilelab.h"

typedef struct tl_host {
    tl_float_mode mode;
    void (*print)(void *context, const char *text, size_t size);
    bool (*interrupted)(void *context);
    void (*progress)(void *context, const tl_progress *progress);
    void *context;
} tl_host;

/* Enters IEEE mode, and leads the callbacks of `options` through `host`, which must stay put. */
void tl_leave_host(tl_host *host, tl_options *options);

static inline void tl_return_to_host(const tl_host *host) { tl_float_mode_leave(host->mode); }

#endif
