/* Rules for views of global memory, and for filling it. */
#include <inttypes.h>

#include "rules/checks.h"

static const tl_value *argument(const tl_judge *judge, const char *name)
{
    return &judge->instr->arg[tl_operand_named(judge, name)];
}

static void check_packed_stride(const tl_judge *judge)
{
    const tl_value *strides = argument(judge, "stride");
    if (strides->count == 0 || judge->instr->result_count == 0)
        return;
    const tl_value *last = &strides->items[strides->count - 1];
    tl_dtype dtype = judge->instr->result[0]->type.dtype;
    if (tl_dtype_in(dtype, TL_NIBBLES) && last->reg->constant && last->constant != 1)
        tl_breach(judge, "this tensor of %s has a last stride of %" PRId64, tl_dtype_name(dtype),
                  last->constant);
}

static void check_two_strides(const tl_judge *judge)
{
    uint32_t count = argument(judge, "stride")->count;
    if (count != 2)
        tl_breach(judge, "`stride` has %u items", count);
}

static void check_fill_size(const tl_judge *judge)
{
    const tl_value *size = argument(judge, "size");
    if (size->reg->constant && size->constant == 0)
        tl_breach(judge, "`size` is 0");
}

static void check_fill_end(const tl_judge *judge)
{
    const tl_type *tensor = tl_type_of(judge->instr, 0);
    const tl_value *offset = argument(judge, "offset"), *size = argument(judge, "size");
    int64_t elements = 1;
    for (int axis = 0; axis < tensor->rank; axis++)
        if (tensor->shape[axis] < 0 ||
            __builtin_mul_overflow(elements, tensor->shape[axis], &elements))
            return;
    if (offset->reg->constant && size->reg->constant &&
        size->constant > elements - offset->constant)
        tl_breach(judge, "it fills %" PRId64 " elements from %" PRId64 " on, but `%s` has %" PRId64,
                  size->constant, offset->constant, tl_name_of(judge->instr, 0), elements);
}

static void check_fill_value(const tl_judge *judge)
{
    const tl_register *value = argument(judge, "value")->reg;
    tl_dtype dtype = judge->instr->dtype;
    if (tl_loses_fraction(value, dtype))
        tl_breach(judge, "`%s` is %s, which cannot hold %s", tl_name_of(judge->instr, 0),
                  tl_dtype_name(dtype), value->name);
}

static void check_in_section(const tl_judge *judge)
{
    const tl_region *region = judge->instr->region;
    while (region != NULL && region->kind != TL_SECTION)
        region = region->parent;
    if (region == NULL)
        tl_breach(judge, "it stands in no section");
}

const tl_rule tl_tensor_rules[] = {
    {"pointer-whole-bytes", "addptr tensor_view dynamic_input_ptr",
     "An address is computed only for elements of 8 bits or more.", TL_INVALID_TYPE, TL_ALWAYS,
     TL_FROM_UNIT_TEST, "test_parser_ptr_ops.py", .is_fatal = true},
    {"make-tensor-packed-stride", "make_tensor", "The last stride of a 4-bit tensor is 1.",
     TL_INVALID_ARGUMENT, TL_SINCE_2026_12, TL_FROM_MANUAL, "make_tensor.md", check_packed_stride},
    {"make-tensor-layout", "make_tensor", "Only a parameter's annotation gives a tensor a layout.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_FRONT_END, "ptr_ops.py", tl_check_left_out, "layout",
     .hint = "declare the parameter as pl.Tensor[shape, dtype, layout]"},
    {"set-stride-count", "set_stride",
     "`set_stride` takes two strides, whatever the tensor's rank.", TL_INVALID_ARGUMENT,
     TL_UNTIL_2026_08, TL_FROM_FRONT_END, "block_ops.py", check_two_strides},
    {"init-output-size", "init_output", "A constant `size` is at least 1.", TL_INVALID_SHAPE,
     TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", check_fill_size},
    {"init-output-end", "init_output",
     "A constant `offset` and `size` lie within a tensor of static shape.", TL_INVALID_SHAPE,
     TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", check_fill_end},
    {"init-output-value", "init_output", "A constant `value` for integers has no fraction.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_REPORT, "the device's compiler refuses the literal",
     check_fill_value},
    {"init-output-section", "init_output", "`init_output` stands in a vector section.",
     TL_INVALID_OPERATION, TL_ALWAYS, TL_FROM_MANUAL, "init_output.md", check_in_section,
     .hint = "put it under `with pl.section_vector():`"},
    {0},
};
