/* A launch in three parts, for a caller that brings an observer of its own, which may pause it.
 * From its begin to its end, the thread computes in IEEE mode. */
#ifndef TL_API_LAUNCH_H
#define TL_API_LAUNCH_H

#include "api/host.h"
#include "vm/launch.h"

enum { TL_FEW_BINDINGS = 16 };

/* The arguments of tl_launch. */
typedef struct tl_launch_request {
    const tl_program *program;
    int64_t block_dim;
    const tl_arg *args;
    size_t arg_count;
    const tl_options *options;
    const tl_observer *observer; /* One more than the options ask for, or NULL. */
    const tl_launch_form *form;  /* Stands for `block_dim`, unless it is NULL. */
} tl_launch_request;

/* It must not be moved. */
typedef struct tl_launch_state {
    tl_report *report;
    tl_report own_report; /* If the caller gave none. */
    tl_host host;
    bool has_begun;
    tl_binding *many_bindings;
    tl_binding few_bindings[TL_FEW_BINDINGS];
    tl_execution execution;
} tl_launch_state;

/* Runs nothing yet. tl_launch_end must follow, also after an error. */
void tl_launch_begin(tl_launch_state *launch, const tl_launch_request *request, tl_report *report);

/* Runs until the launch is over, or returns true where an observer pauses it. */
bool tl_launch_resume(tl_launch_state *launch);

/* Returns as tl_launch does. After a pause, it abandons the rest of the launch. */
bool tl_launch_end(tl_launch_state *launch);

#endif
