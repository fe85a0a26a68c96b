/* Blocks that may wait for each other, and so are alive together on one thread. */
#ifndef TL_VM_CROWD_H
#define TL_VM_CROWD_H

#include "vm/launch.h"

/* With barriers between blocks, all start at once. Otherwise the next one starts when another
 * ends, or when those that are alive poll in vain. */
void tl_run_crowd(tl_run *run, tl_report *report);

#endif
