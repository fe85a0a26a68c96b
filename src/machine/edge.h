/* An ordering edge: something that makes work on one pipe or thread happen before other work. */
#ifndef TL_MACHINE_EDGE_H
#define TL_MACHINE_EDGE_H

#include "base/device.h"

struct tl_core;
struct tl_instr;
struct tl_memory;
struct tl_step;

typedef enum tl_edge_kind {
    /* These have two ends. A pipe releases its work so far, and another one later acquires it. */
    TL_EDGE_SIGNAL,  /* On a channel: a flag, an explicit mutex, an event or a barrier of cores. */
    TL_EDGE_MUTEXES, /* On mutex ids that an op takes by itself. */
    TL_EDGE_UNIT_FLAGS, /* Between M and FIX, on parts of the accumulator. */
    TL_EDGE_QUEUE,  /* From S, which issues an entry to the pipe's queue, to the entry's start. */
    TL_EDGE_ATOMIC, /* On an element of global memory. It may both acquire and release. */

    /* In these the pipe waits for the work so far of `earlier`. */
    TL_EDGE_BARRIER, /* The kernel asked for it by name. */
    TL_EDGE_PIPES,   /* It is part of what another op does. */

    TL_EDGE_WRITE_BACK, /* From the scalar cache to global memory. The cache drops those lines. */

    /* Within a vector function. */
    TL_EDGE_MEM_BAR,

    /* Between the threads of SIMT code. */
    TL_EDGE_FENCE,      /* Of the running thread. */
    TL_EDGE_COLLECTIVE, /* `thread` has met the `lanes` of its warp. */
    TL_EDGE_THREAD_BARRIER,
    TL_EDGE_GRID_BARRIER, /* A thread barrier at which the core has also met the other blocks. */
} tl_edge_kind;

/* What a vf.mem_bar orders. */
enum { TL_STORES_BEFORE_LOADS = 1, TL_STORES_BEFORE_STORES = 2, TL_SCALAR_STORES_FIRST = 4 };

typedef struct tl_edge {
    tl_edge_kind kind;
    const struct tl_instr *instr;
    tl_pipe pipe;
    bool acquires; /* Otherwise it releases. */
    union {
        struct {
            int channel;
            uint16_t reserved_ids;     /* The events that a sync_all uses for itself. */
            struct tl_core *owners[2]; /* Of the channel. The cube signals two cores at once. */
        };
        uint32_t mutex_ids;
        struct {
            const uint8_t *units;
            uint32_t unit_count;
        };
        struct {
            const void *element;
            bool changed;
        };
        struct {
            const struct tl_memory *memory; /* NULL stands for the whole cache, */
            int64_t offset;                 /* and otherwise the line has this byte. */
        };
        tl_pipe earlier; /* TL_PIPE_ALL stands for each pipe of the core. */
        unsigned orders;
        struct {
            uint32_t thread;
            uint32_t lanes;
        };
    };
} tl_edge;

#endif
