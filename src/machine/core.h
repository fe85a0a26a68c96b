/* One core. It is plain data, so it can stop at any instruction and resume there. */
#ifndef TL_MACHINE_CORE_H
#define TL_MACHINE_CORE_H

#include "base/report.h"
#include "machine/handles.h"
#include "machine/sync.h"
#include "machine/unit_flags.h"

/* Host memory that is kept for the next launch. */
typedef struct tl_scratch {
    uint8_t *data;
    size_t size;
} tl_scratch;

enum { TL_SCRATCH_SLOTS = 16 };

/* A block has room for a cube core and, after it, two vector cores. */
enum { TL_CUBE_SIBLING = 0, TL_CORES_PER_BLOCK = 3 };

/* Special registers. All zero is their state at the start of a kernel. */
typedef struct tl_control {
    uint64_t mask_off[2];  /* The lanes that set_vec_mask has turned off; the low word first. */
    bool mask_counts;      /* set_mask_count is in force. */
    uint64_t ctrl_flipped; /* The bits of CTRL that differ from those at entry. */
    int64_t ar;            /* Bytes that squeezes with STORE_REG have kept since clear_spr. */
    uint32_t squeezed; /* Those of the last one, which an unaligned store puts at ar - squeezed. */
} tl_control;

/* A core's run of polls, during which nothing has changed. */
typedef struct tl_poll {
    uint64_t events; /* The team's signals and writes. */
    uint64_t count;
    const struct tl_instr *instr; /* After which `poll_state` was saved. */
    bool is_parked;               /* It has come back to that state. */
} tl_poll;

typedef struct tl_core {
    tl_slot *slot;             /* The registers. */
    uint8_t *storage;          /* What the handles in them point at. */
    uint32_t jumps_left;       /* Until it pauses, so that an endless loop can be interrupted. */
    const struct tl_instr *pc; /* Where it resumes; NULL once it has ended. */
    const tl_options *options; /* Its check and isa are not the defaults. */
    tl_report *report;

    tl_control control;
    tl_core_kind kind;
    int64_t block;
    int64_t block_count;
    int subblock;
    int subblock_count;
    tl_memory buffer[TL_DDR]; /* The cube's buffers are shared by all cores of its block. */
    tl_memory ssbuf;          /* So is its scalar buffer, but only the cube lists that. */

    struct tl_core *siblings; /* The cores of its block, whether or not they run. */
    tl_team *team;
    struct tl_watch *watch; /* The checker; NULL with checks off. */
    bool (*on_signal)(struct tl_core *core, const tl_signal *signal); /* False without memory. */
    bool holds_unwritten; /* A scalar has come of unwritten bytes, so each step is followed. */
    struct tl_simt *simt; /* The SIMT launch that it is in the middle of, or NULL. */
    tl_sync sync;
    tl_poll poll;
    tl_unit_flags unit_flags;

    tl_scratch signal_queue;
    tl_scratch simt_threads;
    tl_scratch simt_cells;
    tl_scratch poll_state;
    tl_scratch deferred_states;
    tl_scratch frame; /* Holds `slot` and `storage`. */
    tl_scratch chip;  /* Holds the buffers of its own. */
    tl_scratch scratch[TL_SCRATCH_SLOTS];
} tl_core;

/* Its number among the cores of its kind, as get_block_idx gives it. */
static inline int64_t tl_core_index(const tl_core *core)
{
    return (core->block * core->subblock_count) + core->subblock;
}

static inline bool tl_core_has_ended(const tl_core *core)
{
    return core->pc == NULL && core->sync.queued == 0;
}

/* Its state is what its instructions see, memories aside: registers, handles and control. */
size_t tl_core_state_size(const tl_core *core);
void tl_core_save_state(const tl_core *core, uint8_t *state);
void tl_core_load_state(tl_core *core, const uint8_t *state);
bool tl_core_has_state(const tl_core *core, const uint8_t *state);

/* At least `size` bytes at a multiple of 64, or NULL. Growing loses the contents. */
uint8_t *tl_scratch_grow(tl_scratch *scratch, size_t size);

static inline uint8_t *tl_scratch_reserve(tl_scratch *scratch, size_t size)
{
    return size < scratch->size ? scratch->data : tl_scratch_grow(scratch, size);
}

/* Gives a zeroed core the buffers of its kind. Returns false without memory. */
bool tl_core_init(tl_core *core, tl_core_kind kind);
void tl_core_release(tl_core *core);

#endif
