/* SIMT code is scalar IR between `simt.launch` and `simt.end`. The core runs it once per thread,
 * and swaps the body's registers whenever a thread has to wait. */
#ifndef TL_OPS_SIMT_H
#define TL_OPS_SIMT_H

#include "numeric/atomic.h"
#include "exec/exec.h"

enum { TL_WARP_LANES = 32, TL_MAX_SIMT_THREADS = 2048, TL_SIMT_AXES = 3 };

#define TL_SIMT_INTS (TL_BIT(TL_INT32) | TL_BIT(TL_UINT32) | TL_BIT(TL_INT64) | TL_BIT(TL_UINT64))

/* The plan of a launch. */
typedef struct tl_simt_plan {
    uint32_t block_dim[TL_SIMT_AXES];
    uint32_t grid_dim[TL_SIMT_AXES]; /* x is whatever the launch's block count leaves. */
    uint32_t thread_count;
    uint32_t first_register; /* Those that the body assigns lie in this range. */
    uint32_t register_count;
    bool converges; /* It has collectives, so a warp's lanes take each turn of a loop together. */
    bool fences;    /* It has a threadfence, so its atomics may hand data to other blocks. */
    bool is_kernel;
    bool locks;
} tl_simt_plan;

typedef enum tl_thread_state {
    TL_THREAD_NEW,
    TL_THREAD_READY,
    TL_THREAD_IN_LOOP,
    TL_THREAD_AT_COLLECTIVE,
    TL_THREAD_AT_BARRIER,
    TL_THREAD_ENDED,
} tl_thread_state;

typedef struct tl_thread {
    const tl_instr *pc;   /* Where it resumes, */
    const tl_instr *stop; /* and what it waits at. */
    tl_thread_state state;

    /* For the race checker, on the launch's clock. */
    uint64_t fenced;             /* Its last fence, */
    uint64_t published;          /* the last one that an atomic has followed, */
    uint64_t acquired;           /* and its last atomic. */
    uint64_t met[TL_WARP_LANES]; /* Its last collective with each lane, if the plan converges. */
} tl_thread;

/* A launch in progress. */
typedef struct tl_simt {
    const tl_instr *launch;
    const tl_simt_plan *plan;
    uint32_t current; /* The thread whose registers the core holds. */
    uint32_t mutex_ids;
    uint8_t *frames; /* One for each thread, then the one that all start from. */
    size_t frame_size;
    size_t storage_size;

    uint64_t clock;
    uint64_t last_barrier;
    size_t cell_count; /* Of the race checker's table. */
    size_t cell_capacity;
    tl_thread threads[];
} tl_simt;

/* Refuses an op that stands outside SIMT code. */
bool tl_require_simt(const tl_verifier *v);

bool tl_is_grid_sync(const tl_instr *instr);

/* Ends an instruction by making the running thread wait at it. */
tl_status tl_simt_wait(tl_core *core, const tl_step *step, tl_thread_state state);
/* Runs the launch at `instr`, or as much of it as fits in the core's turn. */
tl_status tl_simt_run(tl_core *core, const tl_step *step);
/* Where the core is: at its own pc, or within a launch at that of a thread. */
const tl_instr *tl_simt_next_instr(const tl_core *core);
/* A register of a thread that waits. */
tl_number *tl_thread_register(const tl_core *core, uint32_t thread, uint32_t index);
/* Makes a thread's register as unwritten as another thread's. */
void tl_thread_pass_source(const tl_core *core, uint32_t to_thread, uint32_t to,
                           uint32_t from_thread, uint32_t from);
/* Stops the launch because `absent` does not come to where `waiting` waits. */
void tl_fail_barrier(tl_core *core, uint32_t waiting, uint32_t absent);
/* Does the collective at which these lanes wait; `first` is lane 0's thread. */
bool tl_run_collective(tl_core *core, const tl_step *step, uint32_t first, uint32_t active);

/* What a stray read gives. */
tl_number tl_simt_poison(tl_dtype dtype);

/* Shows the checkers the running thread's use of an element, and `stored` if it is a plain store.
 * Returns false after an error. */
bool tl_simt_watch(tl_core *core, const tl_step *step, const tl_view *element,
                   const void *stored);

/* After an atomic on a tensor, in a plan that fences. */
bool tl_simt_watch_hand_over(tl_core *core, const tl_step *step, const void *element,
                             bool changed);

/* What getval and setval become in SIMT code. */
extern const tl_op tl_simt_load_op, tl_simt_store_op;

#endif
