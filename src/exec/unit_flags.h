/* Reports unit flags that would make the device hang. */
#ifndef TL_EXEC_UNIT_FLAGS_H
#define TL_EXEC_UNIT_FLAGS_H

#include "exec/exec.h"

/* For a wait that nothing is left to end. */
void tl_report_unit_flag_hang(tl_core *core, const tl_edge *wait);

/* For a core that has ended: a flag that stays set would hold up its next kernel. */
void tl_report_set_unit_flags(tl_core *core);

#endif
