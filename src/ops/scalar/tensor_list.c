/* Descriptors of several tensors. They hold raw addresses, so none of their words is trusted:
 * an address counts only if it lies in an array that the launch was given. */
#include "ops/scalar/tensor_list.h"

#include <inttypes.h>

#include "exec/exec.h"

enum { DESCRIPTOR, INDEX, AXIS, ARRAYS = AXIS };

enum { WORD = sizeof(uint64_t) };

typedef struct entry {
    uint64_t address;
    uint64_t rank;
    const uint8_t *extents;
} entry;

static uint64_t words_left(const tl_tensor *pointer)
{
    uint64_t offset = (uint64_t)pointer->offset;
    return pointer->lost || offset > pointer->memory->size
               ? 0
               : (pointer->memory->size - offset) / WORD;
}

static bool refuse_descriptor(tl_core *core, const tl_step *step)
{
    tl_fault(core, step->instr, TL_INVALID_ARGUMENT,
             "`%s` does not point at a whole tensor list descriptor" TL_HINT
             "pass the result of pl.make_list_tensor_desc",
             tl_name_of(step->instr, DESCRIPTOR));
    return false;
}

static bool find_entry(tl_core *core, const tl_step *step, entry *found)
{
    const tl_tensor *descriptor = tl_handle_at(core, step, DESCRIPTOR);
    uint64_t length = words_left(descriptor);
    const uint8_t *words = length > 0 ? descriptor->memory->base + descriptor->offset : NULL;
    tl_descriptor list = tl_read_descriptor(words, length);
    if (list.count == 0)
        return refuse_descriptor(core, step);

    tl_number index = tl_number_at(core, step, INDEX);
    if (index.u >= list.count) {
        tl_fault(core, step->instr, TL_OUT_OF_RANGE,
                 "there is no tensor %" PRId64 " in `%s`, which lists %" PRIu64, index.i,
                 tl_name_of(step->instr, DESCRIPTOR), list.count);
        return false;
    }
    *found = (entry){tl_descriptor_word(words, list.table + index.u), list.rank,
                     words + ((2 + (index.u * (1 + list.rank))) * WORD)};
    return true;
}

static bool verify_index(const tl_verifier *v)
{
    return tl_require_range(v, "the tensor's index", &v->instr->arg[INDEX], 0, UINT32_MAX);
}

static bool verify_pointer(tl_verifier *v)
{
    tl_type type = {.kind = TL_POINTER, .dtype = tl_type_of(v->instr, DESCRIPTOR)->dtype};
    if (tl_dtype_in(type.dtype, TL_NIBBLES))
        return tl_refuse_by(v, "pointer-whole-bytes",
                            "a tensor list cannot be of %s" TL_HINT
                            "declare it as pl.Ptr[pl.DT_UINT8]",
                            tl_dtype_name(type.dtype));
    const tl_value *arrays = &v->instr->arg[ARRAYS];
    for (uint32_t i = 0; i < arrays->count; i++)
        type.params |= arrays->items[i].reg->type.params;
    v->instr->storage_size = sizeof(tl_tensor);
    return verify_index(v) && tl_yield(v, type);
}

static tl_status exec_pointer(tl_core *core, const tl_step *step)
{
    const tl_instr *instr = step->instr;
    entry listed;
    if (!find_entry(core, step, &listed))
        return TL_FAILED;
    const tl_value *arrays = &instr->arg[ARRAYS];
    for (uint32_t i = 0; i < arrays->count; i++) {
        const tl_tensor *array = core->slot[arrays->items[i].reg->index].handle;
        uint64_t offset = listed.address - (uintptr_t)array->memory->base;
        if (offset < array->memory->size) {
            tl_tensor *pointer = tl_storage(core, step);
            *pointer = (tl_tensor){.memory = array->memory,
                                   .offset = (int64_t)offset,
                                   .derived = true,
                                   .dtype = instr->result[0]->type.dtype};
            return tl_give_handle(core, step, pointer);
        }
    }
    return tl_fault(core, instr, TL_INVALID_ARGUMENT,
                    "tensor %" PRId64 " of `%s` has the address 0x%" PRIx64
                    ", which lies in no live array" TL_HINT
                    "keep the listed tensors in a list until the launch has returned",
                    tl_number_at(core, step, INDEX).i, tl_name_of(instr, DESCRIPTOR),
                    listed.address);
}

static bool verify_dim(tl_verifier *v)
{
    return verify_index(v) &&
           tl_require_range(v, "the axis", &v->instr->arg[AXIS], 0, UINT32_MAX) &&
           tl_yield_scalar(v, TL_INT64);
}

static tl_status exec_dim(tl_core *core, const tl_step *step)
{
    const tl_instr *instr = step->instr;
    entry listed;
    if (!find_entry(core, step, &listed))
        return TL_FAILED;
    tl_number axis = tl_number_at(core, step, AXIS);
    if (listed.rank == 0)
        return tl_fault(core, instr, TL_INVALID_ARGUMENT,
                        "`%s` holds no shapes" TL_HINT "give pl.make_list_tensor_desc a `shape`",
                        tl_name_of(instr, DESCRIPTOR));
    if (axis.u >= listed.rank)
        return tl_fault(core, instr, TL_OUT_OF_RANGE,
                        "there is no axis %" PRId64 " in the shapes of `%s`, of rank %" PRIu64,
                        axis.i, tl_name_of(instr, DESCRIPTOR), listed.rank);
    return tl_give_number(core, step, (tl_number){.u = tl_descriptor_word(listed.extents, axis.u)});
}

static const tl_family pointer = {
    .operands = {{"x", TL_POINTER}, {"i", TL_INDEX}, {"arrays", TL_POINTER | TL_VARIADIC}},
    .result = TL_POINTER,
    .verify = verify_pointer,
    .exec = exec_pointer,
};

static const tl_family dim = {
    .flow = TL_FLOW_ADDRESS,
    .operands = {{"x", TL_POINTER}, {"i", TL_INDEX}, {"axis", TL_INDEX}},
    .result = TL_SCALAR,
    .verify = verify_dim,
    .exec = exec_dim,
};

const tl_op tl_tensor_list_ops[] = {
    {"dynamic_input_ptr", &pointer,
     .doc = "Return a pointer, typed as `x`, to tensor `i` of a descriptor from "
            "pl.make_list_tensor_desc. Leave `arrays` out: tilelab passes the listed ones there."},
    {"dynamic_input_dim", &dim,
     .doc = "Return an extent of tensor `i` of a descriptor that holds shapes."},
    {0},
};
