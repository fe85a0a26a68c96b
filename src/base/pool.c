#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "base/float_mode.h"

enum { WAIT_NANOSECONDS = 20 * 1000 * 1000, NANOSECONDS_PER_SECOND = 1000 * 1000 * 1000 };

typedef struct pool_state {
    pthread_mutex_t lock;
    pthread_cond_t work_offered;
    pthread_cond_t helpers_done;
    const tl_job *job;
    int threads; /* Started so far. */
    int wanted;  /* How many more helpers may join the job. */
    int working;
} pool_state;

#define EMPTY_POOL {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER}

static pool_state pool = EMPTY_POOL;

/* A child has none of its parent's threads, and the lock may have been held by one. */
static void forget_threads(void) { pool = (pool_state)EMPTY_POOL; }

static void watch_forks(void) { pthread_atfork(NULL, NULL, forget_threads); }

static void *help(void *unused)
{
    tl_float_mode_enter(); /* Never restored, since a helper runs no host code. */
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        while (pool.wanted == 0)
            pthread_cond_wait(&pool.work_offered, &pool.lock);
        const tl_job *job = pool.job;
        pool.wanted--;
        pool.working++;
        pthread_mutex_unlock(&pool.lock);
        job->work(job->context, false);
        pthread_mutex_lock(&pool.lock);
        if (--pool.working == 0)
            pthread_cond_signal(&pool.helpers_done);
    }
    return unused;
}

/* With fewer threads than asked for, the job only takes longer. */
static void start_helpers(int count)
{
    sigset_t all, callers;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers); /* Signals belong to the host's threads. */
    pthread_t thread;
    while (pool.threads < count && pthread_create(&thread, NULL, help, NULL) == 0) {
        pthread_detach(thread);
        pool.threads++;
    }
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
}

static bool offer(const tl_job *job, int helpers)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&pool.lock);
    bool idle = pool.job == NULL;
    if (idle) {
        if (pool.threads < helpers)
            start_helpers(helpers);
        pool.job = job;
        pool.wanted = helpers;
    }
    pthread_mutex_unlock(&pool.lock);
    if (idle)
        pthread_cond_broadcast(&pool.work_offered);
    return idle;
}

static void await_helpers(const tl_job *job)
{
    pthread_mutex_lock(&pool.lock);
    pool.wanted = 0;
    while (pool.working > 0) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += WAIT_NANOSECONDS;
        until.tv_sec += until.tv_nsec / NANOSECONDS_PER_SECOND;
        until.tv_nsec %= NANOSECONDS_PER_SECOND;
        if (pthread_cond_timedwait(&pool.helpers_done, &pool.lock, &until) != 0) {
            pthread_mutex_unlock(&pool.lock);
            job->waiting(job->context);
            pthread_mutex_lock(&pool.lock);
        }
    }
    pool.job = NULL;
    pthread_mutex_unlock(&pool.lock);
}

void tl_pool_run(const tl_job *job, int threads)
{
    bool shared = threads > 1 && offer(job, threads - 1);
    job->work(job->context, true);
    if (shared)
        await_helpers(job);
}

int tl_cpu_count(void)
{
    long count = 0;
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        count = CPU_COUNT(&allowed);
#endif
    if (count < 1)
        count = sysconf(_SC_NPROCESSORS_ONLN);
    if (count > TL_MAX_THREADS)
        return TL_MAX_THREADS;
    return count < 1 ? 1 : (int)count;
}
