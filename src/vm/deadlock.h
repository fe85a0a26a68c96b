/* Explains a team that cannot go on. */
#ifndef TL_VM_DEADLOCK_H
#define TL_VM_DEADLOCK_H

#include "ir/program.h"
#include "machine/core.h"

/* Work that came up while its pipe was waiting, and that program order therefore cannot run. */
typedef struct tl_overtaking {
    const tl_core *core;
    const tl_instr *work;
    tl_signal wait;
} tl_overtaking;

void tl_report_deadlock(const tl_team *team, bool polls);
void tl_report_overtaking(const tl_overtaking *overtaking);

#endif
