/* Consecutive bytes of the vector buffer that a register op touches. */
#ifndef TL_EVENTS_VF_SPAN_H
#define TL_EVENTS_VF_SPAN_H

#include "machine/core.h"

typedef struct tl_vf_span {
    uint32_t first;
    uint32_t end;
    int16_t operand; /* The address. */
    bool writes;
    /* Of its first byte among all that the op loads or stores: see tl_move_fn. Bytes that waited in
     * an alignment register come before position 0. */
    int32_t position;
} tl_vf_span;

static inline tl_view tl_view_of_span(const tl_core *core, tl_vf_span span)
{
    const tl_memory *buffer = &core->buffer[TL_VEC];
    return (tl_view){.data = buffer->base + span.first,
                     .memory = buffer,
                     .pitch = span.end - span.first,
                     .step = 1,
                     .rows = 1,
                     .cols = span.end - span.first,
                     .size = 1};
}

#endif
