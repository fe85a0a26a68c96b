/* The plan of make_tile_group. The mutex pass fills in the ids that the kernel leaves to it. */
#ifndef TL_IR_GROUP_PLAN_H
#define TL_IR_GROUP_PLAN_H

#include "ir/program.h"

typedef struct tl_group_slot {
    uint32_t address;
    uint32_t mutex_ids;
} tl_group_slot;

typedef struct tl_group_plan {
    const tl_tile_type *type;
    uint32_t depth;
    bool has_automatic_ids;
    tl_group_slot slots[];
} tl_group_plan;

/* The instruction's plan if it makes a group, or else NULL. */
static inline tl_group_plan *tl_group_plan_of(const tl_instr *instr)
{
    return instr->op->family->result == TL_GROUP ? instr->plan : NULL;
}

#endif
