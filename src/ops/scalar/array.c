/* A core's private scalars. A struct's field is an array: one row for each struct of a
 * struct_array, and one column for each item of a list field. A pl.array has one column, and its
 * type has rank 1. */
#include <inttypes.h>
#include <math.h>

#include "exec/exec.h"
#include "ir/limits.h"
#include "ir/types.h"
#include "ops/scalar/floats.h"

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

static tl_status exec_new(tl_core *core, const tl_step *step)
{
    const tl_value *values = &step->instr->arg[VALUES];
    tl_scalars *array = tl_storage(core, step);
    array->shape[0] = (uint32_t)step->instr->arg[COUNT].constant;
    array->shape[1] = values->count;
    for (uint32_t col = 0; col < values->count; col++) {
        const tl_register *from = values->items[col].reg;
        tl_number value =
            tl_number_convert(core->slot[from->index].number, from->type.dtype, step->dtype);
        for (uint32_t row = 0; row < array->shape[0]; row++)
            array->items[(row * values->count) + col] = value;
    }
    return tl_give_handle(core, step, array);
}

enum { SIZE, DTYPE };

static bool verify_declaration(tl_verifier *v)
{
    tl_instr *instr = v->instr;
    const tl_register *size = instr->arg[SIZE].reg;
    instr->dtype = (tl_dtype)instr->arg[DTYPE].constant;
    if (v->in_vector_function || v->simt_launch != NULL)
        return tl_refuse(v, TL_NOT_SUPPORTED, "%s cannot declare an array",
                         v->simt_launch != NULL ? "SIMT code" : "a vector function");
    if (!tl_dtype_in(instr->dtype, TL_SCALAR_DTYPES))
        return tl_refuse(v, TL_NOT_SUPPORTED,
                         "an array cannot hold %s, which is storage-only" TL_HINT "a scalar is %s",
                         tl_dtype_name(instr->dtype), tl_dtypes_phrase(TL_SCALAR_DTYPES).text);
    if (size->value.i < 1 && (size->type.dtype != TL_UINT64 || size->value.u == 0))
        return tl_refuse(v, TL_INVALID_VAL, "`size` must be positive, not %s", size->name);
    if (size->value.u > MAX_ITEMS)
        return tl_over_limit(v->report, instr->place, "the array", MAX_ITEMS, "elements");
    instr->storage_size = (uint32_t)(sizeof(tl_scalars) + (sizeof(tl_number) * size->value.u));
    return tl_yield(
        v,
        (tl_type){.kind = TL_ARRAY, .dtype = instr->dtype, .rank = 1, .shape = {size->value.i, 1}});
}

static tl_status exec_declaration(tl_core *core, const tl_step *step)
{
    tl_scalars *array = tl_storage(core, step);
    array->shape[0] = (uint32_t)step->instr->arg[SIZE].constant;
    array->shape[1] = 1;
    for (uint32_t i = 0; i < array->shape[0]; i++)
        array->items[i].u = TL_UNASSIGNED;
    return tl_give_handle(core, step, array);
}

enum { ARRAY, ROW, COLUMN, VALUE };

static bool is_declared(const tl_instr *instr) { return tl_type_of(instr, ARRAY)->rank == 1; }

static const char *index_name(const tl_instr *instr, int axis)
{
    if (is_declared(instr))
        return "the index into the array";
    return axis == 0 ? "the index into the struct array" : "the index into the list field";
}

static bool verify_indices(tl_verifier *v)
{
    const tl_type *type = tl_type_of(v->instr, ARRAY);
    v->instr->dtype = type->dtype;
    for (int axis = 0; axis < 2; axis++)
        if (type->shape[axis] != TL_DYNAMIC &&
            !tl_require_range(v, index_name(v->instr, axis), &v->instr->arg[ROW + axis], 0,
                              type->shape[axis] - 1))
            return false;
    return true;
}

/* NULL after an error. */
static tl_number *item_of(tl_core *core, const tl_step *step)
{
    tl_scalars *array = tl_handle_at(core, step, ARRAY);
    for (int axis = 0; axis < 2; axis++) {
        tl_number index = tl_number_at(core, step, ROW + axis);
        if (index.u >= array->shape[axis]) {
            tl_fault(core, step->instr, TL_OUT_OF_RANGE, "%s is %" PRId64 ", but must be in 0..%u",
                     index_name(step->instr, axis), index.i, array->shape[axis] - 1);
            return NULL;
        }
    }
    return &array->items[(tl_number_at(core, step, ROW).u * array->shape[1]) +
                         tl_number_at(core, step, COLUMN).u];
}

static bool verify_get(tl_verifier *v)
{
    return verify_indices(v) && tl_yield_scalar(v, v->instr->dtype);
}

static tl_status exec_get(tl_core *core, const tl_step *step)
{
    const tl_instr *instr = step->instr;
    static const uint64_t poison = UINT64_MAX;
    const tl_number *item = item_of(core, step);
    if (item == NULL)
        return TL_FAILED;
    if (item->u != TL_UNASSIGNED || !is_declared(instr))
        return tl_give_number(core, step, *item);
    tl_find(core, instr, TL_UNASSIGNED_SCALAR,
            "element %" PRId64 " of `%s` is read before it is written" TL_HINT
            "pl.array leaves its elements undefined, and each core has its own; write it first",
            tl_number_at(core, step, ROW).i, tl_name_of(instr, ARRAY));
    return tl_give_number(core, step, tl_number_load(&poison, step->dtype));
}

/* A literal must fit an array's dtype, once an integer dtype has dropped its fraction. */
static bool verify_set(tl_verifier *v)
{
    if (!verify_indices(v))
        return false;
    tl_dtype dtype = v->instr->dtype;
    tl_register value = *v->instr->arg[VALUE].reg;
    if (value.exact_dtype == TL_FP64 && tl_dtype_in(dtype, TL_INTS))
        value.exact.f = trunc(value.exact.f);
    return !is_declared(v->instr) || dtype == TL_BOOL || tl_require_fit(v, &value, dtype);
}

static tl_status exec_set(tl_core *core, const tl_step *step)
{
    tl_number *item = item_of(core, step);
    if (item == NULL)
        return TL_FAILED;
    *item = tl_scalar_cast(tl_number_at(core, step, VALUE), tl_type_of(step->instr, VALUE)->dtype,
                           step->dtype);
    return TL_GO_ON;
}

static const tl_family declaration = {
    .operands = {{"size", TL_FIXED}, {"dtype", TL_DTYPE | TL_KEYWORD}},
    .result = TL_ARRAY,
    .verify = verify_declaration,
    .exec = exec_declaration,
    .also_runs = TL_ON_AI_CPU,
};

static const tl_family new_array = {
    .flow = TL_FLOW_REPEAT,
    .operands = {{"values", TL_SCALAR | TL_LIST}, {"count", TL_FIXED}},
    .result = TL_ARRAY,
    .verify = verify_new,
    .exec = exec_new,
    .also_runs = TL_ON_AI_CPU,
};

static const tl_family get = {
    .flow = TL_FLOW_ITEM,
    .operands = {{"array", TL_ARRAY}, {"index", TL_INDEX}, {"item", TL_INDEX}},
    .result = TL_SCALAR,
    .verify = verify_get,
    .exec = exec_get,
    .also_runs = TL_ON_AI_CPU,
};

static const tl_family set = {
    .flow = TL_FLOW_ITEM,
    .operands = {{"array", TL_ARRAY},
                 {"index", TL_INDEX},
                 {"item", TL_INDEX},
                 {"value", TL_SCALAR}},
    .verify = verify_set,
    .exec = exec_set,
    .changes_state = true,
    .also_runs = TL_ON_AI_CPU,
};

const tl_op tl_array_ops[] = {
    {"array", &declaration,
     .doc = "Return `size` scalars that are private to the core, to be read and written as a[i]. "
            "They start undefined, and assigning the array makes an alias."},
    {"array.new", &new_array},
    {"array.get", &get},
    {"array.set", &set},
    {0},
};
