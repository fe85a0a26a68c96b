/* What turns a verified program into one that the VM can run, in this order. */
#ifndef TL_PASSES_PASSES_H
#define TL_PASSES_PASSES_H

#include "ir/program.h"

/* Refuses an op in a section of the wrong kind of core. Code outside the sections is compiled for
 * both kinds, and there the op is dropped from the kind that cannot run it. */
bool tl_assign_cores(tl_program *program, tl_report *report);

/* Makes each op hold the mutex ids of the tiles that it is given by position. */
void tl_add_mutexes(tl_program *program);

/* Puts `hand_over` instructions around the stages that use a buffer with fwd_ids or bwd_ids. */
bool tl_add_hand_overs(tl_program *program, const tl_op *hand_over, tl_report *report);

/* Marks the atomics whose results are used. */
void tl_find_polls(tl_program *program);

/* A register that an instruction may find unassigned, as after a loop that ran zero times. */
typedef struct tl_doubt {
    uint32_t position;
    tl_register *reg;
} tl_doubt;

/* Lists the body's doubts in program order, and returns their number. */
size_t tl_find_doubts(tl_arena *arena, const tl_body *body, tl_doubt **doubts);

/* Drops what acts only at compile time, puts `guard` before each doubt so that no op meets a
 * null handle, ends with `end`, and lays out the registers and storage of a core. */
bool tl_link(tl_program *program, const tl_op *guard, const tl_op *end, tl_report *report);

/* Spreads checkpoints over the linked code, so that a long run of work can be stopped. */
void tl_add_checkpoints(tl_program *program, tl_exec_fn *checkpoint);

#endif
