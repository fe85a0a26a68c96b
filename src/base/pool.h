/* The process's helper threads. They start on demand, and again after a fork. */
#ifndef TL_BASE_POOL_H
#define TL_BASE_POOL_H

#include <stdbool.h>

#define TL_MAX_THREADS 256

typedef struct tl_job {
    /* Called on the caller's thread and on any helpers that wake in time, so it must take its
     * work from a shared queue until that is empty. */
    void (*work)(void *context, bool on_caller);
    /* Called on the caller's thread now and then, while it waits for the helpers. */
    void (*waiting)(void *context);
    void *context;
} tl_job;

/* Returns when every call of job->work has. The helpers serve one job at a time. */
void tl_pool_run(const tl_job *job, int threads);

/* The CPUs that this process may use. */
int tl_cpu_count(void);

#endif
