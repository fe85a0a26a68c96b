/* Finds accesses to common bytes, one of them a write, that nothing orders. */
#ifndef TL_OBSERVERS_RACES_RACES_H
#define TL_OBSERVERS_RACES_RACES_H

#include "check/watch.h"

/* One operand's use of memory. Its view's first element is `offset` bytes into the memory. */
typedef struct tl_use {
    const tl_instr *instr;
    const tl_view *view;
    int64_t offset;
    uint32_t mutex_ids;
    int operand;
    bool writes;
    bool has_bytes; /* view->data can be read, and shows what the op writes. */
} tl_use;

/* Between tl_order_lock and tl_order_unlock. False without memory. */
bool tl_check_use(tl_core *core, const tl_use *use);
/* After the op has run; `views` are its operands'. */
void tl_settle_doubtful_race(const tl_core *core, const tl_view *views);

bool tl_global_history_start(tl_global_history *global, const tl_program *program);
void tl_global_history_free(tl_global_history *global);

/* Argument i has history 2 * i for its bytes, and the next for its cache lines. */
static inline tl_history *tl_history_at(const tl_global_history *global, uint32_t number)
{
    return (tl_history *)global->histories.data + number;
}

/* For blocks that did not run together. */
void tl_hand_in_accesses(const tl_watch *watch);
void tl_check_between_blocks(tl_launch_watch *launch, tl_report *report);

#endif
