/* Runs the ops that work on views, and what their hooks can ask for. */
#ifndef TL_EXEC_CALL_H
#define TL_EXEC_CALL_H

#include "exec/exec.h"
#include "kernels/kernels.h"

bool tl_prepare_call(tl_verifier *v);

/* The executor for an instruction whose family has `run`. Its step's plan is the call's. */
tl_exec_fn *tl_call_executor(const tl_instr *instr, bool is_observed);

/* For `locate`, before it has had any effect: the op joins its pipe's queue until `wait` is over,
 * and then starts again. Returns false. */
static inline bool tl_call_block_pipe(const tl_call *call, const tl_edge *wait)
{
    call->core->sync.blocker = *wait;
    return false;
}

/* Reports an error and returns false. */
bool tl_call_fail(const tl_call *call, const char *code, const char *format, ...) TL_PRINTF(3);

/* For `shape`: reports a finding. Before the launch it only makes `shape` run again in it. */
void tl_call_find(tl_call *call, const char *code, const char *format, ...) TL_PRINTF(3);
/* The same for two tiles whose valid shapes fail the `demand`, as in "they must be the same". */
void tl_find_valid_shapes(tl_call *call, int a, int b, const char *demand);

/* For `locate`: makes `window` the view of a tensor or pointer operand. Elements outside the
 * argument read as poison and are not written; the op reports that, in its own terms. */
bool tl_call_open_window(tl_call *call, int operand, const tl_window *window);

/* The state of a call that runs in parts. `locate` places part `index`, and sets `count`. */
typedef struct tl_parts {
    uint32_t index;
    uint32_t count;
    bool has_reported; /* So that one fault is one finding. */
} tl_parts;

static inline tl_parts *tl_parts_of(const tl_call *call)
{
    return tl_storage(call->core, call->step);
}

/* Host memory for `run`, valid until it returns. NULL after an error. */
void *tl_call_scratch(const tl_call *call, size_t size);

bool tl_fail_valid_shapes(const tl_call *call, int a, int b);

/* For `shape`: the operands must have one valid shape. A scalar has any. */
static inline bool tl_require_same_valid_shape(const tl_call *call, int a, int b)
{
    const tl_view *x = &call->arg[a], *y = &call->arg[b];
    return (x->rows == y->rows && x->cols == y->cols) || tl_view_is_scalar(y) ||
           tl_fail_valid_shapes(call, a, b);
}

static inline tl_plane tl_plane_of(const tl_view *view)
{
    return (tl_plane){view->data, view->pitch};
}

static inline tl_extent tl_extent_of(const tl_view *view)
{
    return (tl_extent){view->rows, view->cols};
}

#endif
