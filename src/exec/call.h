/* One run of an op on memory. Its operands arrive as views, which are the only route there. */
#ifndef TL_EXEC_CALL_H
#define TL_EXEC_CALL_H

#include "kernels/kernels.h"
#include "machine/window.h"
#include "exec/exec.h"

typedef struct tl_call {
    const tl_instr *instr;
    tl_core *core; /* NULL when `shape` runs before the launch. */
    tl_report *report;
    tl_isa isa;
    unsigned strayed; /* Operands whose view is a copy of their window. */
    /* An op whose outputs have separate inputs runs in parts: `locate` asks for each next one. */
    uint8_t part;
    bool has_next_part;
    /* A tile's view starts as its valid region, and a TL_TYPED scalar's is one element. */
    tl_view arg[TL_MAX_OPERANDS];
    const tl_tile *tile[TL_MAX_OPERANDS]; /* Of the tiles that are read or written. */
    tl_window window[TL_MAX_OPERANDS];    /* Of the strayed ones. */
} tl_call;

bool tl_prepare_call(tl_verifier *v);

/* Reports an error and returns false. */
bool tl_call_fail(const tl_call *call, const char *code, const char *format, ...) TL_PRINTF(3);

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
