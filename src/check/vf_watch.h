/* Checks a vector function: its races with other pipes, its barriers and its unwritten lanes. */
#ifndef TL_CHECK_VF_WATCH_H
#define TL_CHECK_VF_WATCH_H

#include "observers/races/vf_footprints.h"
#include "observers/unwritten/vf_lanes.h"
#include "observers/races/vf_stores.h"

/* A vector core's. Starts as {0}. */
typedef struct tl_vf_watch {
    bool is_ready;          /* For this block. */
    const tl_instr *enter;  /* Of the function that is running, or NULL. */
    const tl_instr *resume; /* Where that function paused, or NULL. */
    const tl_instr *code;   /* The core's. */
    tl_scratch steps;       /* What each instruction is to the checker. */
    tl_vf_footprints footprints;
    tl_vf_stores stores;
    tl_vf_lanes lanes;
    bool lists_stores; /* The op stores a register that has unwritten bits. */
    bool out_of_memory;
} tl_vf_watch;

void tl_vf_watch_start(tl_vf_watch *vf);
void tl_vf_watch_release(tl_vf_watch *vf);

/* Runs a function from `enter`, whose first operand lists its tiles, to the instruction that has
 * the op `leave`. Returns as an `exec` does; after a pause the core resumes at `enter`. */
const tl_instr *tl_vf_watch_run(tl_core *core, const tl_instr *enter, const tl_op *leave);

/* Where the op finds the bytes, which are in bounds. */
uint8_t *tl_vf_watch_access(tl_core *core, const tl_instr *instr, tl_vf_span span);

/* What a barrier orders. */
enum { TL_STORES_BEFORE_LOADS = 1, TL_STORES_BEFORE_STORES = 2, TL_SCALAR_STORES_FIRST = 4 };

void tl_vf_watch_barrier(const tl_core *core, unsigned orders);

/* Where the core will resume within a function, or NULL. */
const tl_instr *tl_vf_watch_paused_at(const tl_core *core);

/* The bytes of the op's result in which `undefined` has bits come of a register that was never
 * given a value. Returns what to fill them with. */
uint8_t tl_vf_watch_undefined(tl_core *core, const tl_instr *instr, const tl_vreg *undefined);

#endif
