#include "ir/requirements.h"

#include <inttypes.h>

static bool check_placement(const tl_verifier *v, int i)
{
    const tl_operand *operand = tl_operand_of(v->instr, i);
    const tl_tile_type *tile = tl_tile_type_of(v->instr, i);
    const char *name = tl_name_of(v->instr, i);
    unsigned spaces = operand->spaces != 0 ? operand->spaces : TL_BIT(TL_VEC);
    unsigned layouts = operand->layouts != 0 ? operand->layouts : TL_BIT(TL_ND);
    if (!(spaces & TL_BIT(tile->space)))
        return tl_refuse_by(v, "operand-space",
                            "`%s` is in memory space %s, but %s must be in MemorySpace.%s", name,
                            tl_space_names[tile->space], operand->name,
                            tl_set_phrase(spaces, tl_space_names).text);
    if (layouts & TL_BIT(tile->layout))
        return true;
    return tl_refuse_by(v, "operand-layout", "`%s` has layout %s, but %s must be %s" TL_HINT "%s",
                        name, tl_layout_names[tile->layout], operand->name,
                        layouts == TL_BIT(TL_ND) ? "row-major (ND)"
                                                 : tl_set_phrase(layouts, tl_layout_names).text,
                        tile->cols == 1 ? "a tile of one column is column-major (DN)" : "");
}

static bool check_dtype(const tl_verifier *v, int i, tl_dtype_set allowed)
{
    tl_dtype dtype = tl_type_of(v->instr, i)->dtype;
    if (allowed == 0 || tl_dtype_in(dtype, allowed))
        return true;
    return tl_refuse_by(v, "operand-dtype", "`%s` has dtype %s, but %s must be %s",
                        tl_name_of(v->instr, i), tl_dtype_name(dtype),
                        tl_operand_of(v->instr, i)->name, tl_dtypes_phrase(allowed).text);
}

static bool check_same_dtype(const tl_verifier *v, int i, int first)
{
    tl_instr *instr = v->instr;
    tl_dtype dtype = tl_type_of(instr, i)->dtype;
    if (i == first) {
        instr->dtype = dtype;
        return check_dtype(v, i, instr->op->dtypes);
    }
    return dtype == instr->dtype ||
           tl_refuse_by(v, "operand-same-dtype",
                        "`%s` is %s and `%s` is %s, but they must have one dtype",
                        tl_name_of(instr, first), tl_dtype_name(instr->dtype), tl_name_of(instr, i),
                        tl_dtype_name(dtype));
}

static bool check_same_shape(const tl_verifier *v, int i, int first)
{
    const tl_tile_type *a = tl_tile_type_of(v->instr, first), *b = tl_tile_type_of(v->instr, i);
    return (a->rows == b->rows && a->cols == b->cols) ||
           tl_refuse_by(v, "operand-same-shape",
                        "`%s` is [%u, %u] and `%s` is [%u, %u], but they must have one shape",
                        tl_name_of(v->instr, first), a->rows, a->cols, tl_name_of(v->instr, i),
                        b->rows, b->cols);
}

bool tl_check_requirements(const tl_verifier *v)
{
    const tl_instr *instr = v->instr;
    int first_typed = -1, first_shaped = -1;
    for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++) {
        const tl_operand *operand = tl_operand_of(instr, i);
        tl_kind kind = tl_kind_of(&instr->arg[i]);
        if (kind == TL_NO_KIND || kind == TL_SCALAR)
            continue;
        bool placed = (operand->is & (TL_READ | TL_WRITE | TL_SCRATCH)) || operand->spaces != 0;
        if ((kind == TL_TILE && placed && !check_placement(v, i)) ||
            !check_dtype(v, i, operand->dtypes))
            return false;
        if (operand->is & TL_TYPED) {
            first_typed = first_typed < 0 ? i : first_typed;
            if (!check_same_dtype(v, i, first_typed))
                return false;
        }
        if (kind == TL_TILE && (operand->is & TL_SAME_SHAPE)) {
            first_shaped = first_shaped < 0 ? i : first_shaped;
            if (!check_same_shape(v, i, first_shaped))
                return false;
        }
    }
    return true;
}

bool tl_require_items(const tl_verifier *v, int operand, uint32_t count)
{
    const tl_value *list = &v->instr->arg[operand];
    return list->count == count ||
           tl_refuse_by(v, "operand-length", "`%s` must have %u item%s, not %u",
                        tl_operand_of(v->instr, operand)->name, count, count == 1 ? "" : "s",
                        list->count);
}

bool tl_require_coordinates(const tl_verifier *v, int operand, int rank)
{
    const tl_value *list = &v->instr->arg[operand];
    if (list->form != TL_ITEMS)
        return true;
    for (uint32_t i = 0; i < list->count; i++)
        if (list->items[i].form != TL_REGISTER)
            return tl_refuse(v, TL_INVALID_TYPE, "an index must be an integer, not a list");
    return (list->count == (uint32_t)rank && rank > 0) ||
           tl_refuse_by(v, "operand-length", "`%s` has %d dimensions, but there are %u indices",
                        tl_name_of(v->instr, 0), rank, list->count);
}

static bool may_be_in_range(const tl_value *value, int64_t first, int64_t last)
{
    if (value->form != TL_REGISTER || !value->reg->constant)
        return true;
    bool wrapped = value->reg->type.dtype == TL_UINT64 && value->constant < 0;
    return !wrapped && value->constant >= first && value->constant <= last;
}

bool tl_require_range(const tl_verifier *v, const char *name, const tl_value *value, int64_t first,
                      int64_t last)
{
    return tl_require_range_by(v, "operand-range", name, value, first, last);
}

bool tl_require_range_by(const tl_verifier *v, const char *rule_id, const char *name,
                         const tl_value *value, int64_t first, int64_t last)
{
    return may_be_in_range(value, first, last) ||
           tl_refuse_by(v, rule_id, "%s is %s, but must be in %" PRId64 "..%" PRId64, name,
                        value->reg->name, first, last);
}

bool tl_require_event_ids(const tl_verifier *v, int operand)
{
    const tl_value *ids = &v->instr->arg[operand];
    for (uint32_t i = 0; i < ids->count; i++)
        if (!tl_require_range(v, "an event id", &ids->items[i], 0, TL_EVENT_IDS - 1))
            return false;
    return true;
}

bool tl_require_fit(const tl_verifier *v, const tl_register *scalar, tl_dtype dtype)
{
    return !scalar->constant || tl_number_fits(scalar->exact, scalar->exact_dtype, dtype) ||
           tl_refuse_by(v, "operand-scalar-fits", "%s cannot hold the scalar %s",
                        tl_dtype_name(dtype), scalar->name);
}
