/* Single elements of tiles and tensors, on the scalar pipe. */
#include "ops/scalar/element.h"

#include <inttypes.h>
#include <string.h>

#include "ops/simt/simt.h"

enum { CONTAINER, OFFSET, VALUE };

static bool verify_access(tl_verifier *v)
{
    const tl_type *type = tl_type_of(v->instr, CONTAINER);
    return tl_require_coordinates(v, OFFSET, type->kind == TL_TILE ? 2 : type->rank);
}

static bool verify_setval(tl_verifier *v)
{
    return v->simt_launch != NULL ? tl_become(v, &tl_simt_store_op) : verify_access(v);
}

static bool verify_getval(tl_verifier *v)
{
    if (v->simt_launch != NULL)
        return tl_become(v, &tl_simt_load_op);
    tl_dtype dtype = v->instr->dtype;
    bool widens = tl_dtype_in(dtype, TL_INTS) && dtype != TL_UINT64;
    return verify_access(v) && tl_yield_scalar(v, widens ? TL_INT64 : dtype);
}

void tl_index_tensor(tl_core *core, const tl_step *step, const tl_tensor *tensor,
                     const int64_t *index, tl_window *window)
{
    const tl_instr *instr = step->instr;
    int64_t number = 0;
    uint64_t by_strides = 0;
    for (int axis = 0; axis < tensor->rank; axis++) {
        window->lost |= __builtin_mul_overflow(number, tensor->shape[axis], &number);
        window->lost |= __builtin_add_overflow(number, index[axis], &number);
        by_strides += (uint64_t)index[axis] * (uint64_t)tensor->stride[axis];
    }
    tl_window_advance(window, number, window->view.size);
    if (by_strides != (uint64_t)number && !window->lost &&
        !tl_count_again(core->report, tl_origin_on(core, instr), TL_IGNORED_STRIDE))
        tl_find(core, instr, TL_IGNORED_STRIDE,
                "element %s of `%s` lies %" PRId64 " elements from its start, as its shape %s "
                "says, and not %" PRId64 ", as its strides %s do" TL_HINT
                "a subscript ignores strides; index a dense tensor, or give pl.getval or pl.setval "
                "the offset",
                tl_list_phrase(index, tensor->rank).text, tl_name_of(instr, CONTAINER), number,
                tl_list_phrase(tensor->shape, tensor->rank).text, (int64_t)by_strides,
                tl_list_phrase(tensor->stride, tensor->rank).text);
}

/* Whether a linear offset is within the tensor, be it counted by its strides or by its shape. */
static bool holds_offset(const tl_tensor *tensor, int64_t offset)
{
    __int128 last = 0, count = 1;
    for (int axis = 0; axis < tensor->rank; axis++) {
        if (last < INT64_MAX && tensor->stride[axis] > 0)
            last += (__int128)(tensor->shape[axis] - 1) * tensor->stride[axis];
        if (count <= INT64_MAX)
            count *= tensor->shape[axis];
    }
    return tensor->rank == 0 || (offset >= 0 && (offset <= last || offset < count));
}

/* The window of one element, and whether its index lies within `shape`. */
static bool find_element(const tl_call *call, const tl_tensor *tensor, tl_window *window)
{
    const tl_instr *instr = call->instr;
    int64_t size = (int64_t)tl_dtype_size(tensor->dtype);
    *window = (tl_window){.view = {.memory = tensor->memory,
                                   .pitch = size,
                                   .step = size,
                                   .rows = 1,
                                   .cols = 1,
                                   .dtype = tensor->dtype,
                                   .size = (uint32_t)size},
                          .offset = tensor->offset,
                          .lost = tensor->lost};
    if (instr->arg[OFFSET].form != TL_ITEMS) {
        int64_t offset = tl_number_at(call->core, call->step, OFFSET).i;
        tl_window_advance(window, offset, size);
        return holds_offset(tensor, offset);
    }
    bool fits = true;
    int64_t index[TL_MAX_RANK] = {0};
    for (int axis = 0; axis < tensor->rank; axis++) {
        index[axis] = tl_item_at(call->core, call->step, OFFSET, axis);
        fits &= index[axis] >= 0 && index[axis] < tensor->shape[axis];
    }
    if (tl_kind_of(&instr->arg[CONTAINER]) == TL_TILE) {
        tl_window_advance(window, index[0], tensor->stride[0] * size);
        tl_window_advance(window, index[1], size);
    } else {
        tl_index_tensor(call->core, call->step, tensor, index, window);
    }
    return fits;
}

static void report_index(const tl_call *call, const tl_tensor *tensor)
{
    const tl_instr *instr = call->instr;
    const tl_value *given = &instr->arg[OFFSET];
    int64_t index[TL_MAX_RANK] = {
        given->form == TL_ITEMS ? 0 : tl_number_at(call->core, call->step, OFFSET).i};
    for (uint32_t axis = 0; axis < given->count; axis++)
        index[axis] = tl_item_at(call->core, call->step, OFFSET, axis);
    tl_phrase bounds = {""};
    if (tensor->rank > 0)
        tl_phrase_add(&bounds, ", whose shape is %s",
                      tl_list_phrase(tensor->shape, tensor->rank).text);
    if (call->out_of_bounds != 0)
        tl_phrase_add(&bounds, "; it lies outside the %zu bytes of `%s`, and %s",
                      tensor->memory->size, tensor->memory->name,
                      instr->result_count > 0 ? "reads as poison" : "was dropped");
    tl_find(call->core, instr, TL_OUT_OF_BOUNDS, "element %s is out of bounds of `%s`%s",
            tl_list_phrase(index, given->count > 0 ? (int)given->count : 1).text,
            tl_name_of(instr, CONTAINER), bounds.text);
}

/* As on the device, [i, j] is element i * columns + j, whatever the layout and valid shape. */
static tl_tensor as_tensor(const tl_tile *tile)
{
    return (tl_tensor){.memory = tile->view.memory,
                       .offset = tile->view.data - tile->view.memory->base,
                       .dtype = tile->view.dtype,
                       .rank = 2,
                       .shape = {tile->room_rows, tile->room_cols},
                       .stride = {tile->type->cols, 1}};
}

bool tl_locate_element(tl_call *call)
{
    const tl_instr *instr = call->instr;
    const tl_tensor *tensor = tl_handle_at(call->core, call->step, CONTAINER);
    tl_tensor of_tile;
    if (tl_kind_of(&instr->arg[CONTAINER]) == TL_TILE) {
        of_tile = as_tensor(call->tile[CONTAINER]);
        tensor = &of_tile;
    }
    tl_window window;
    bool fits = find_element(call, tensor, &window);
    if (!tl_call_open_window(call, CONTAINER, &window))
        return false;
    if (!fits || call->out_of_bounds != 0)
        report_index(call, tensor);
    return true;
}

static void run_getval(tl_call *call)
{
    const tl_view *element = &call->arg[CONTAINER];
    tl_give_number(call->core, call->step, tl_number_load(element->data, element->dtype));
}

static void run_setval(tl_call *call)
{
    memcpy(call->arg[CONTAINER].data, call->arg[VALUE].data, call->arg[VALUE].size);
}

#define CONTAINER_OPERAND(role)                                                                    \
    {"container", TL_TILE | TL_TENSOR | TL_POINTER | TL_TYPED | (role), .layouts = TL_ANY_LAYOUT}

static const tl_family getval = {
    .operands = {CONTAINER_OPERAND(TL_READ), {"offset", TL_INDEX | TL_OR_LIST}},
    .result = TL_SCALAR,
    .verify = verify_getval,
    .locate = tl_locate_element,
    .run = run_getval,
    .also_runs = TL_ON_AI_CPU,
};

static const tl_family setval = {
    .operands = {CONTAINER_OPERAND(TL_WRITE),
                 {"offset", TL_INDEX | TL_OR_LIST},
                 {"value", TL_SCALAR | TL_TYPED}},
    .verify = verify_setval,
    .locate = tl_locate_element,
    .run = run_setval,
    .also_runs = TL_ON_AI_CPU,
};

const tl_op tl_element_ops[] = {
    {"getval", &getval, 0, TL_SCALAR_DTYPES,
     "Return the element at a linear offset; also spelled container[i, j]. Integers but UINT64 "
     "become INT64."},
    {"setval", &setval, 0, TL_SCALAR_DTYPES,
     "Write the element at a linear offset; also spelled container[i, j] = value."},
    {0},
};
