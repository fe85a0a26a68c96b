/* What a fix has to know of the flags and events that a kernel has already. */
#ifndef TL_HINTS_SIGNAL_SITES_H
#define TL_HINTS_SIGNAL_SITES_H

#include "ir/program.h"

/* Whether it waits for other cores, or else signals to them. */
bool tl_signals_cores(const tl_instr *instr, bool waits);

/* The set of the ids that a flag, an event or an explicit lock may have. */
uint32_t tl_possible_ids(const tl_instr *instr);
/* Whether it may take from that channel of machine/sync.h, or else post to it. */
bool tl_is_on_channel(const tl_instr *instr, int channel, bool waits);

/* The sets of the ids that a fix may take. */
unsigned tl_free_flag_ids(const tl_body *body, tl_pipe from, tl_pipe to);
unsigned tl_free_event_ids(const tl_program *program);

/* These two find a set whose wait is missing, or return NULL. A loop that is NULL stands for the
 * code outside all loops. */
const tl_instr *tl_flag_without_wait(const tl_body *body, const tl_region *loop, tl_pipe from,
                                     tl_pipe to);
const tl_instr *tl_event_without_wait(const tl_body *sender, const tl_region *senders_loop,
                                      tl_pipe from, const tl_body *receiver,
                                      const tl_region *receivers_loop);

/* Whether the signal is also set before the loop, so that its wait may come first in a turn. */
bool tl_is_primed(const tl_body *body, const tl_region *loop, const tl_instr *set);

/* The set's id as source text that means the same at `place`. Empty if there is none. */
tl_phrase tl_id_phrase(const tl_instr *set, const tl_place *place);
/* The keyword argument for an event's mode, with its comma. Empty for the default. */
tl_phrase tl_mode_phrase(const tl_instr *set);

/* These add one statement. `half` is "src" or "dst" for a flag, "set" or "wait" for an event. */
void tl_add_flag_half(tl_phrase *lines, const char *half, tl_pipe from, tl_pipe to, const char *id);
void tl_add_event_half(tl_phrase *lines, const char *half, tl_pipe pipe, const char *id,
                       const char *mode);

#endif
