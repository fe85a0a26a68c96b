/* Runs a program's blocks, on the thread pool where it can. */
#ifndef TL_VM_LAUNCH_H
#define TL_VM_LAUNCH_H

#include "vm/scheduler.h"

/* A launch from its start to its end. It must not be moved. */
typedef struct tl_execution {
    tl_run run;
    tl_report *report;
    int observers_started;
    tl_scheduler scheduler; /* The caller's, if no other thread takes part. */
} tl_execution;

/* The caller has set the run's program, code, bindings, options and block count. Whatever this
 * returns, tl_execution_end must follow. */
bool tl_execution_begin(tl_execution *e, tl_report *report);

/* Returns true if an observer has paused the launch, which the next call resumes. */
bool tl_execution_resume(tl_execution *e);

/* It may follow a pause too, which abandons the rest of the launch. */
void tl_execution_end(tl_execution *e);

#endif
