/* Padding that nothing wrote is usual on the cube, and following it byte by byte would cost many
 * times the arithmetic. These shortcuts take whole rows and columns. */
#ifndef TL_OBSERVERS_UNWRITTEN_PADDING_H
#define TL_OBSERVERS_UNWRITTEN_PADDING_H

#include "observers/unwritten/flow_rules.h"

/* Whether an input's rows reach the output's rows. Otherwise its columns reach the columns. */
static inline bool tl_taints_rows(const tl_view *in)
{
    return in->memory->space == TL_LEFT || in->memory->space == TL_SCALE_LEFT;
}

/* For a product, and for a copy between buffers. `shadows` are those of the ports. Returns false if
 * the step needs the usual path. */
bool tl_follow_padding(const tl_transfer *transfer, const tl_port *ports, tl_shadow *const *shadows,
                       int count);

#endif
