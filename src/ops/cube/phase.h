/* `phase=`: the accumulator's unit flags, the order that they give, and their misuse. */
#ifndef TL_OPS_CUBE_PHASE_H
#define TL_OPS_CUBE_PHASE_H

#include "exec/call.h"

typedef enum tl_phase { TL_NO_PHASE, TL_PARTIAL, TL_FINAL } tl_phase; /* AccPhase and STPhase. */

static inline tl_phase tl_phase_at(const tl_instr *instr, int operand)
{
    return tl_given(instr, operand) ? (tl_phase)instr->arg[operand].constant : TL_NO_PHASE;
}

/* For `verify`: if the operand names a phase, keeps auto_mutex off the call's Acc tiles. */
void tl_verify_phase(const tl_verifier *v, int operand);

/* Every product calls both, with or without a phase: the first in `locate`, the second at the end
 * of `run`. The first returns false after an error, or if the pipe has to wait. */
bool tl_phase_before_product(tl_call *call, tl_phase phase, const tl_view *dst, bool accumulates);
void tl_phase_after_product(const tl_call *call, tl_phase phase, const tl_view *dst);

/* Likewise for a store, move or insert from the accumulator. */
bool tl_phase_before_read(tl_call *call, const tl_view *sums);
void tl_phase_after_read(const tl_call *call, const tl_view *sums);

#endif
