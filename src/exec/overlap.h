/* Finds the operands of one call that share bytes in a way that the device leaves undefined. */
#ifndef TL_EXEC_OVERLAP_H
#define TL_EXEC_OVERLAP_H

#include "exec/exec.h"

/* Two tiles of a call, of which the first is written. */
typedef struct tl_operand_pair {
    uint8_t written;
    uint8_t other;
} tl_operand_pair;

typedef struct tl_overlap_plan {
    const tl_operand_pair *pairs; /* Those whose types do not keep them apart. */
    size_t count;
} tl_overlap_plan;

/* For an instruction whose effects are known. */
tl_overlap_plan tl_plan_overlaps(tl_arena *arena, const tl_instr *instr);

/* For a call whose views are placed. */
void tl_find_overlaps(const tl_call *call, tl_overlap_plan plan);

#endif
