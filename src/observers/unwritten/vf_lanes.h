/* Follows unwritten bytes through registers. An op that meets some is run again with other values
 * in their place, and what changes has come of them. So no op needs a rule of its own. */
#ifndef TL_OBSERVERS_UNWRITTEN_VF_LANES_H
#define TL_OBSERVERS_UNWRITTEN_VF_LANES_H

#include "base/list.h"
#include "observers/unwritten/shadow.h"

/* What an op may change, besides its results and memory. */
typedef struct tl_vf_state {
    tl_slot *address_slot; /* These two are NULL if it has no such operand. */
    tl_valign *alignment_register;
    tl_slot address;
    tl_valign alignment;
    tl_control control;
} tl_vf_state;

typedef struct tl_vf_taint {
    tl_shadow *shadow;      /* The vector buffer's. All its states are valid. */
    uint32_t tainted_count; /* Of the registers that hold unwritten bits. */
    bool has_marks;         /* The next two are valid. */
    tl_scratch bits;        /* The unwritten ones of each byte of the core's storage. */
    tl_scratch sources;     /* Of the register that starts in each 32 bytes of it. */

    /* Of the current op. */
    tl_vf_state before;
    tl_source_id source; /* Of the unwritten bits that it has read. */
    bool lists_stores;
    tl_list stored; /* The spans that it has written, if it had unwritten bits to write. */
    bool has_undefined;
    tl_vreg undefined;

    uint8_t *real;       /* During a rerun, the vector buffer. The op then gets `stand_in`, */
    uint8_t guess;       /* and this for unwritten bytes. */
    tl_scratch stand_in; /* Followed by as many bytes that mark where reruns differed. */
    tl_scratch cells;
} tl_vf_taint;

/* Those that return bool return false without memory. */

bool tl_vf_taint_begin(tl_vf_taint *lanes, tl_core *core);
void tl_vf_taint_release(tl_vf_taint *lanes);

void tl_vf_before_step(tl_vf_taint *lanes, tl_core *core, const tl_step *step, bool loads);
bool tl_vf_follow_access(tl_vf_taint *lanes, tl_core *core, const tl_step *step, tl_vf_span span);
/* Marks the bytes of the op's result in which `undefined` has bits. */
bool tl_vf_mark_undefined(tl_vf_taint *lanes, tl_core *core, const tl_step *step,
                          const tl_vreg *undefined);
bool tl_vf_after_step(tl_vf_taint *lanes, tl_core *core, const tl_step *step);

#endif
