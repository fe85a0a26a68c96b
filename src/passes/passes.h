/* What turns a verified program into one that can be lowered, in this order. */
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

/* An instruction that may find a register unassigned, as after a loop that ran zero times. */
typedef struct tl_unassigned_use {
    uint32_t position;
    tl_register *reg;
} tl_unassigned_use;

/* Lists those of a body in program order, and returns their number. */
size_t tl_find_unassigned_uses(tl_arena *arena, const tl_body *body, tl_unassigned_use **uses);

/* Puts `guard` before each of those, so that no op meets a null handle, and `end` after the code.
 */
bool tl_add_guards(tl_program *program, const tl_op *guard, const tl_op *end, tl_report *report);

/* Marks the parameters that the kernel reads, and those that it writes. */
void tl_find_parameter_uses(tl_program *program);

/* Lists the declared tiles that may clobber each other: see ir/overlaps.h. */
void tl_find_tile_overlaps(tl_program *program);

#endif
