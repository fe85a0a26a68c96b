/* Tensors and pointers as descriptions of global memory. Nothing here touches it. */
#include <inttypes.h>

#include "exec/exec.h"
#include "machine/window.h"

enum { SOURCE };

/* The result starts as a copy of the source, with the dtype of the result's type. */
static tl_tensor *derive(tl_core *core, const tl_step *step)
{
    tl_tensor *tensor = tl_storage(core, step);
    *tensor = *(const tl_tensor *)tl_handle_at(core, step, SOURCE);
    tensor->derived = true;
    tensor->walk_count = 0;
    tensor->in_bytes = false;
    tensor->dtype = step->instr->result[0]->type.dtype;
    tensor->rank = step->instr->result[0]->type.rank;
    return tensor;
}

static tl_type derived_type(const tl_verifier *v, tl_kind kind, int dtype_operand)
{
    const tl_type *source = tl_type_of(v->instr, SOURCE);
    bool retyped = dtype_operand != SOURCE && tl_given(v->instr, dtype_operand);
    v->instr->storage_size = sizeof(tl_tensor);
    return (tl_type){.kind = kind,
                     .params = source->params,
                     .dtype =
                         retyped ? (tl_dtype)v->instr->arg[dtype_operand].constant : source->dtype};
}

static void advance(tl_tensor *tensor, int64_t count, int64_t stride)
{
    tl_window moved = {.offset = tensor->offset, .lost = tensor->lost};
    moved.lost |= __builtin_mul_overflow(count, stride, &count);
    tl_window_advance(&moved, count, (int64_t)tl_dtype_size(tensor->dtype));
    tensor->offset = moved.offset;
    tensor->lost = moved.lost;
}

static bool require_whole_bytes(const tl_verifier *v)
{
    tl_dtype dtype = tl_type_of(v->instr, SOURCE)->dtype;
    return !tl_dtype_in(dtype, TL_NIBBLES) ||
           tl_refuse_by(v, "pointer-whole-bytes",
                        "an element of %s has no address of its own" TL_HINT
                        "take pl.make_ptr(..., pl.DT_UINT8) first",
                        tl_dtype_name(dtype));
}

enum { AXIS = 1 };

static bool verify_extent(tl_verifier *v)
{
    int rank = tl_type_of(v->instr, SOURCE)->rank;
    v->instr->ignores_strides = true;
    return tl_require_range(v, "the axis", &v->instr->arg[AXIS], 0, rank - 1) &&
           tl_yield_scalar(v, TL_INT64);
}

static tl_status exec_extent(tl_core *core, const tl_step *step)
{
    const tl_tensor *tensor = tl_handle_at(core, step, SOURCE);
    return tl_give_int(core, step, tensor->shape[step->instr->arg[AXIS].constant]);
}

enum { POINTER_DTYPE = 1 };

static bool verify_make_ptr(tl_verifier *v)
{
    v->instr->ignores_strides = true;
    return tl_yield(v, derived_type(v, TL_POINTER, POINTER_DTYPE));
}

static tl_status exec_make_ptr(tl_core *core, const tl_step *step)
{
    return tl_give_handle(core, step, derive(core, step));
}

enum { OFFSET = 1, VIEW_SHAPE };

static bool verify_addptr(tl_verifier *v)
{
    return require_whole_bytes(v) && tl_yield(v, derived_type(v, TL_POINTER, SOURCE));
}

static tl_status exec_addptr(tl_core *core, const tl_step *step)
{
    tl_tensor *pointer = derive(core, step);
    advance(pointer, tl_number_at(core, step, OFFSET).i, 1);
    return tl_give_handle(core, step, pointer);
}

static bool read_shape(const tl_verifier *v, int operand, tl_type *type)
{
    const tl_value *shape = &v->instr->arg[operand];
    if (shape->count < 1 || shape->count > TL_MAX_RANK)
        return tl_refuse(v, TL_INVALID_SHAPE,
                         "a tensor requires non-empty shape of at most %d dimensions, not %u",
                         TL_MAX_RANK, shape->count);
    type->rank = (int)shape->count;
    for (int axis = 0; axis < type->rank; axis++) {
        const tl_value *extent = &shape->items[axis];
        if (!tl_require_range(v, "an extent of the shape", extent, 0, INT64_MAX))
            return false;
        type->shape[axis] = extent->reg->constant ? extent->constant : TL_DYNAMIC;
    }
    return true;
}

static tl_status give_shaped(tl_core *core, const tl_step *step, int operand, tl_tensor *tensor)
{
    for (int axis = 0; axis < tensor->rank; axis++) {
        tensor->shape[axis] = tl_item_at(core, step, operand, axis);
        if (tensor->shape[axis] < 0)
            return tl_fault(core, step->instr, TL_INVALID_SHAPE,
                            "axis %d has an extent of %" PRId64, axis, tensor->shape[axis]);
    }
    return tl_give_handle(core, step, tensor);
}

enum { SHAPE = 1, STRIDE, TENSOR_DTYPE, LAYOUT, DEPTH, FORWARD_IDS, BACKWARD_IDS };

static bool verify_make_tensor(tl_verifier *v)
{
    tl_type type = derived_type(v, TL_TENSOR, TENSOR_DTYPE);
    type.layout = (tl_layout)v->instr->arg[LAYOUT].constant;
    v->instr->ignores_strides = tl_given(v->instr, STRIDE);
    return read_shape(v, SHAPE, &type) &&
           tl_require_range(v, "depth", &v->instr->arg[DEPTH], 1, INT32_MAX) &&
           tl_require_event_ids(v, FORWARD_IDS) && tl_require_event_ids(v, BACKWARD_IDS) &&
           (!tl_given(v->instr, STRIDE) || tl_require_items(v, STRIDE, (uint32_t)type.rank)) &&
           tl_yield(v, type);
}

static tl_status exec_make_tensor(tl_core *core, const tl_step *step)
{
    tl_tensor *tensor = derive(core, step);
    int64_t dense = 1;
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        if (tl_given(step->instr, STRIDE)) {
            tensor->stride[axis] = tl_item_at(core, step, STRIDE, axis);
        } else {
            tensor->stride[axis] = dense;
            tensor->lost |= axis > 0 && __builtin_mul_overflow(
                                            dense, tl_item_at(core, step, SHAPE, axis), &dense);
        }
    }
    return give_shaped(core, step, SHAPE, tensor);
}

static bool verify_view(tl_verifier *v)
{
    const tl_type *source = tl_type_of(v->instr, SOURCE);
    tl_type type = derived_type(v, TL_TENSOR, SOURCE);
    if (source->layout != TL_ND)
        return tl_refuse(v, TL_NOT_SUPPORTED, "views of a %s tensor are not supported",
                         tl_layout_names[source->layout]);
    return require_whole_bytes(v) && tl_require_coordinates(v, OFFSET, source->rank) &&
           tl_require_items(v, VIEW_SHAPE, (uint32_t)source->rank) &&
           read_shape(v, VIEW_SHAPE, &type) && tl_yield(v, type);
}

static tl_status exec_view(tl_core *core, const tl_step *step)
{
    tl_tensor *tensor = derive(core, step);
    bool linear = step->instr->arg[OFFSET].form != TL_ITEMS;
    int64_t rest = linear ? tl_number_at(core, step, OFFSET).i : 0;
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        int64_t extent = tensor->shape[axis], at = rest;
        if (!linear) {
            at = tl_item_at(core, step, OFFSET, axis);
        } else if (axis > 0 && extent > 0) {
            at = rest % extent;
            rest /= extent;
        }
        advance(tensor, at, tensor->stride[axis]);
    }
    return give_shaped(core, step, VIEW_SHAPE, tensor);
}

enum { NEW_STRIDE = 1 };

static bool verify_set_stride(tl_verifier *v)
{
    uint32_t rank = (uint32_t)tl_type_of(v->instr, SOURCE)->rank;
    return v->instr->arg[NEW_STRIDE].count == 2 || tl_require_items(v, NEW_STRIDE, rank);
}

static tl_status exec_set_stride(tl_core *core, const tl_step *step)
{
    tl_tensor *tensor = tl_handle_at(core, step, SOURCE);
    tensor->walk_count = (uint8_t)step->instr->arg[NEW_STRIDE].count;
    for (int i = 0; i < tensor->walk_count; i++)
        tensor->walk[i] = tl_item_at(core, step, NEW_STRIDE, i);
    return TL_GO_ON;
}

static const tl_family extent = {
    .operands = {{"tensor", TL_TENSOR}, {"axis", TL_FIXED}},
    .result = TL_SCALAR,
    .verify = verify_extent,
    .exec = exec_extent,
    .also_runs = TL_ANYWHERE,
};

static const tl_family make_ptr = {
    .operands = {{"ptr", TL_POINTER | TL_TENSOR}, {"dtype", TL_DTYPE, "None"}},
    .result = TL_POINTER,
    .verify = verify_make_ptr,
    .exec = exec_make_ptr,
    .also_runs = TL_ON_AI_CPU,
};

static const tl_family addptr = {
    .operands = {{"ptr", TL_POINTER}, {"offset", TL_INDEX}},
    .result = TL_POINTER,
    .verify = verify_addptr,
    .exec = exec_addptr,
    .also_runs = TL_ON_AI_CPU,
};

static const tl_family make_tensor = {
    .operands = {{"ptr", TL_POINTER | TL_TENSOR},
                 {"shape", TL_INDEX | TL_LIST},
                 {"stride", TL_INDEX | TL_LIST, "None"},
                 {"dtype", TL_DTYPE, "None"},
                 {"layout", TL_CHOICE | TL_KEYWORD, "Layout.ND", &tl_layout_enum},
                 {"depth", TL_FIXED | TL_KEYWORD, "None"},
                 {"fwd_ids", TL_FIXED | TL_LIST | TL_KEYWORD, "None"},
                 {"bwd_ids", TL_FIXED | TL_LIST | TL_KEYWORD, "None"}},
    .result = TL_TENSOR,
    .verify = verify_make_tensor,
    .exec = exec_make_tensor,
    .also_runs = TL_ON_AI_CPU,
};

static const tl_family view = {
    .operands = {{"tensor", TL_TENSOR},
                 {"offset", TL_INDEX | TL_OR_LIST},
                 {"shape", TL_INDEX | TL_LIST}},
    .result = TL_TENSOR,
    .verify = verify_view,
    .exec = exec_view,
    .also_runs = TL_ON_AI_CPU,
};

static const tl_family set_stride = {
    .operands = {{"tensor", TL_TENSOR}, {"stride", TL_INDEX | TL_LIST}},
    .verify = verify_set_stride,
    .exec = exec_set_stride,
    .changes_state = true,
};

const tl_op tl_tensor_ops[] = {
    {"tensor.extent", &extent},
    {"make_ptr", &make_ptr,
     .doc = "Return a pointer to the same address, of another dtype if given."},
    {"addptr", &addptr, .doc = "Return the pointer moved by `offset` elements."},
    {"make_tensor", &make_tensor,
     .doc =
         "Return a tensor at that address. Strides count elements, and are row-major unless "
         "given. Under pipeline=, stages take turns on `depth` such tensors, one after another."},
    {"tensor_view", &view,
     .doc = "Return a part of a tensor, with its strides. `offset` is one coordinate per axis, or "
            "a row-major element number."},
    {"set_stride", &set_stride,
     .doc = "Set the strides, in elements, by which this core's later transfers walk the tensor. "
            "Two strides are those along the tile's rows and columns. Offsets keep the old ones."},
    {0},
};
