/* Explains why no core of a team can go on. */
#ifndef TL_VM_DEADLOCK_H
#define TL_VM_DEADLOCK_H

#include "machine/core.h"

void tl_report_deadlock(const tl_team *team);

#endif
