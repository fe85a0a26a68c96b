/* TL_FLOW_CONTRACT by whole rows and columns. Padding that nothing wrote is usual in a product,
 * and following it byte by byte would cost many times the arithmetic. */
#ifndef TL_CHECK_CONTRACT_H
#define TL_CHECK_CONTRACT_H

#include "check/flow_rules.h"

/* Whether an input's rows reach the output's rows. Otherwise its columns reach the columns. */
static inline bool tl_spoils_rows(const tl_view *in)
{
    return in->memory->space == TL_LEFT || in->memory->space == TL_SCALE_LEFT;
}

/* The first port is the output, and all have shadows. Returns false, with the shadows as they
 * were, if the step needs the slow path. */
bool tl_follow_contract(const tl_step *step, const tl_port *ports, tl_shadow *const *shadows,
                        int count);

#endif
