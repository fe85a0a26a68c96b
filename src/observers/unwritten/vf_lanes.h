/* Follows unwritten bytes through registers. An op that meets some is run again with other values
 * in their place, and what changes has come of them. So no op needs a rule of its own. */
#ifndef TL_OBSERVERS_UNWRITTEN_VF_LANES_H
#define TL_OBSERVERS_UNWRITTEN_VF_LANES_H

#include <string.h>

#include "base/list.h"
#include "observers/unwritten/shadow.h"
#include "events/vf_span.h"
#include "machine/registers.h"

/* The registers of the operands that an op may change. NULL where it has none. */
typedef struct tl_vf_stateful {
    tl_slot *address;
    const tl_slot *alignment;
} tl_vf_stateful;

/* What an op may change, besides its results and memory. */
typedef struct tl_vf_state {
    tl_vf_stateful of;
    tl_slot address;
    tl_valign alignment;
    tl_control control;
} tl_vf_state;

static inline void tl_vf_save_state(tl_vf_state *state, const tl_core *core, tl_vf_stateful of)
{
    state->of = of;
    state->control = core->control;
    if (of.address != NULL)
        state->address = *of.address;
    if (of.alignment != NULL)
        state->alignment = *(const tl_valign *)of.alignment->handle;
}

typedef struct tl_vf_lanes {
    tl_shadow *shadow;     /* The vector buffer's. All its states are valid. */
    uint32_t spoilt_count; /* Of the registers that hold unwritten bits. */
    bool has_marks;        /* The next two are valid. */
    tl_scratch bits;       /* The unwritten ones of each byte of the core's storage. */
    tl_scratch sources;    /* Of the register that starts in each 32 bytes of it. */
    tl_source_id loaded;   /* Of the unwritten bytes that the current op has read. */
    tl_list stored;        /* The spans that it has written, if it had some to write. */

    bool is_rerun;       /* The op then gets `stand_in` for the vector buffer, */
    uint8_t guess;       /* and this for unwritten bytes. */
    tl_scratch stand_in; /* Followed by as many bytes that mark where reruns differed. */
    tl_scratch cells;
} tl_vf_lanes;

/* Those that return bool return false without memory. */

bool tl_vf_lanes_begin(tl_vf_lanes *lanes, tl_core *core);
void tl_vf_lanes_release(tl_vf_lanes *lanes);

static inline bool tl_vf_span_is_clean(const tl_vf_lanes *lanes, tl_vf_span span)
{
    const uint8_t *state = lanes->shadow->state + (span.first / TL_GRANULE_BYTES);
    size_t count = ((span.end - 1) / TL_GRANULE_BYTES) + 1 - (span.first / TL_GRANULE_BYTES);
    uint64_t all = TL_CLEAN, eight = 0;
    for (; count >= sizeof eight; count -= sizeof eight, state += sizeof eight) {
        memcpy(&eight, state, sizeof eight);
        all |= eight;
    }
    while (count > 0)
        all |= state[--count];
    return all == TL_CLEAN;
}

/* Before an op reads a span that is not clean. Sets `loaded` if some of it is unwritten. */
bool tl_vf_lanes_load(tl_vf_lanes *lanes, tl_core *core, const tl_instr *instr, tl_vf_span span);
/* The span in `stand_in`. */
uint8_t *tl_vf_stand_in(const tl_vf_lanes *lanes, const tl_core *core, tl_vf_span span);

/* The source of the first register operand that has unwritten bits and is data to the op. */
tl_source_id tl_vf_spoilt_operand(const tl_vf_lanes *lanes, const tl_core *core,
                                  const tl_instr *instr);

/* The rest come after the op has run, from the state `before`. */

void tl_vf_clean_results(tl_vf_lanes *lanes, const tl_core *core, const tl_instr *instr);
bool tl_vf_follow_results(tl_vf_lanes *lanes, tl_core *core, const tl_instr *instr,
                          const tl_vf_state *before, tl_source_id source);
/* Marks the bytes of the op's result in which `undefined` has bits, and sets `loaded`. */
bool tl_vf_mark_undefined(tl_vf_lanes *lanes, tl_core *core, const tl_instr *instr,
                          const tl_vreg *undefined);
/* Gives the `stored` spans their shadow. */
bool tl_vf_follow_store(tl_vf_lanes *lanes, tl_core *core, const tl_instr *instr,
                        const tl_vf_state *before, tl_source_id source);

#endif
