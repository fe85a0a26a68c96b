/* A core's private scalars. A struct's field is an array: one row for each struct of a
 * struct_array, and one column for each item of a list field. */
#include <inttypes.h>

#include "ir/types.h"
#include "ops/exec.h"

enum { MAX_ITEMS = 1 << 16 };
enum { VALUES, COUNT };

static bool verify_new(tl_verifier *v)
{
    tl_instr *instr = v->instr;
    const tl_value *values = &instr->arg[VALUES];
    if (values->count == 0)
        return tl_refuse(v, TL_INVALID_ARGUMENT, "a list field needs at least one item");
    if (!tl_require_range(v, "the number of structs", &instr->arg[COUNT], 1,
                          MAX_ITEMS / values->count))
        return false;
    instr->dtype = tl_declared_dtype(values->items[0].reg);
    for (uint32_t i = 1; i < values->count; i++)
        instr->dtype = tl_enclosing_dtype(instr->dtype, tl_declared_dtype(values->items[i].reg));
    uint32_t rows = (uint32_t)instr->arg[COUNT].constant;
    instr->storage_size =
        (uint32_t)(sizeof(tl_scalars) + (sizeof(tl_number) * rows * values->count));
    return tl_yield(
        v, (tl_type){
               .kind = TL_ARRAY, .dtype = instr->dtype, .rank = 2, .shape = {rows, values->count}});
}

static const tl_instr *exec_new(tl_core *core, const tl_instr *instr)
{
    const tl_value *values = &instr->arg[VALUES];
    tl_scalars *array = tl_storage(core, instr);
    array->shape[0] = (uint32_t)instr->arg[COUNT].constant;
    array->shape[1] = values->count;
    for (uint32_t col = 0; col < values->count; col++) {
        const tl_register *from = values->items[col].reg;
        tl_number value =
            tl_number_convert(core->slot[from->index].number, from->type.dtype, instr->dtype);
        for (uint32_t row = 0; row < array->shape[0]; row++)
            array->items[(row * values->count) + col] = value;
    }
    return tl_give_handle(core, instr, array);
}

enum { ARRAY, ROW, COLUMN, VALUE };

static const char *const index_names[] = {"the index into the struct array",
                                          "the index into the list field"};

static bool verify_indices(tl_verifier *v)
{
    const tl_type *type = tl_type_of(v->instr, ARRAY);
    v->instr->dtype = type->dtype;
    for (int axis = 0; axis < 2; axis++)
        if (type->shape[axis] != TL_DYNAMIC &&
            !tl_require_range(v, index_names[axis], &v->instr->arg[ROW + axis], 0,
                              type->shape[axis] - 1))
            return false;
    return true;
}

/* NULL after an error. */
static tl_number *item_of(tl_core *core, const tl_instr *instr)
{
    tl_scalars *array = tl_handle_at(core, instr, ARRAY);
    for (int axis = 0; axis < 2; axis++) {
        tl_number index = tl_number_at(core, instr, ROW + axis);
        if (index.u >= array->shape[axis]) {
            tl_fault(core, instr, TL_OUT_OF_RANGE, "%s is %" PRId64 ", but must be in 0..%u",
                     index_names[axis], index.i, array->shape[axis] - 1);
            return NULL;
        }
    }
    return &array->items[(tl_number_at(core, instr, ROW).u * array->shape[1]) +
                         tl_number_at(core, instr, COLUMN).u];
}

static bool verify_get(tl_verifier *v)
{
    return verify_indices(v) && tl_yield_scalar(v, v->instr->dtype);
}

static const tl_instr *exec_get(tl_core *core, const tl_instr *instr)
{
    const tl_number *item = item_of(core, instr);
    return item != NULL ? tl_give_number(core, instr, *item) : NULL;
}

static const tl_instr *exec_set(tl_core *core, const tl_instr *instr)
{
    tl_number *item = item_of(core, instr);
    if (item == NULL)
        return NULL;
    *item = tl_number_convert(tl_number_at(core, instr, VALUE), tl_type_of(instr, VALUE)->dtype,
                              instr->dtype);
    return instr + 1;
}

static const tl_family new_array = {
    .operands = {{"values", TL_SCALAR | TL_LIST}, {"count", TL_FIXED}},
    .result = TL_ARRAY,
    .verify = verify_new,
    .exec = exec_new,
};

static const tl_family get = {
    .operands = {{"array", TL_ARRAY}, {"index", TL_INDEX}, {"item", TL_INDEX}},
    .result = TL_SCALAR,
    .verify = verify_get,
    .exec = exec_get,
};

static const tl_family set = {
    .operands = {{"array", TL_ARRAY},
                 {"index", TL_INDEX},
                 {"item", TL_INDEX},
                 {"value", TL_SCALAR}},
    .verify = verify_indices,
    .exec = exec_set,
};

const tl_op tl_array_ops[] = {
    {"array.new", &new_array},
    {"array.get", &get},
    {"array.set", &set},
    {0},
};
