#include "observers/unwritten/scalars.h"

#include "observers/unwritten/flow_report.h"
#include "observers/unwritten/state.h"

static tl_source_id source_of(const tl_core *core, const tl_value *value)
{
    if (tl_kind_of(value) == TL_SCALAR)
        return *tl_taint_of(core, &core->slot[value->reg->index]);
    tl_source_id source = TL_NO_SOURCE;
    for (uint32_t i = 0; value->form == TL_ITEMS && i < value->count && source == TL_NO_SOURCE; i++)
        source = source_of(core, &value->items[i]);
    return source;
}

tl_source_id tl_unwritten_scalar_data(const tl_core *core, const tl_instr *instr)
{
    tl_source_id source = TL_NO_SOURCE;
    if (!core->has_taint)
        return source;
    for (int i = 0; source == TL_NO_SOURCE && tl_operand_of(instr, i)->name != NULL; i++)
        if (!(tl_operand_of(instr, i)->is & TL_WHOLE))
            source = source_of(core, &instr->arg[i]);
    return source;
}

void tl_taint_result(tl_core *core, const tl_instr *instr, tl_source_id source)
{
    *tl_taint_of(core, &core->slot[instr->result[0]->index]) = source;
    if (!core->has_taint && source != TL_NO_SOURCE) {
        core->has_taint = true;
        tl_update_topics(core);
    }
}

static void follow_repeat(const tl_core *core, const tl_step *step)
{
    const tl_instr *instr = step->instr;
    const tl_scalars *array = tl_storage(core, step);
    const tl_value *list = instr->arg;
    while (list->form != TL_ITEMS)
        list++;
    size_t count = (instr->storage_size - sizeof *array) / sizeof(tl_number);
    for (size_t i = 0; i < count; i++)
        *tl_taint_of(core, &array->items[i]) = source_of(core, &list->items[i % list->count]);
}

/* Returns the item's source. An op without a result writes its data to the item first. */
static tl_source_id follow_item(const tl_core *core, const tl_step *step)
{
    const tl_instr *instr = step->instr;
    const tl_scalars *array = NULL;
    const tl_value *list = NULL;
    uint64_t index[2] = {0};
    for (int i = 0, axis = 0; tl_operand_of(instr, i)->name != NULL; i++) {
        uint32_t is = tl_operand_of(instr, i)->is;
        if (is & TL_LIST)
            list = &instr->arg[i];
        else if (is & TL_ARRAY)
            array = tl_handle_at(core, step, i);
        else if (is & TL_WHOLE)
            index[axis++] = tl_number_at(core, step, i).u;
    }
    if (list != NULL && index[0] < list->count)
        return source_of(core, &list->items[index[0]]);
    if (array == NULL || index[0] >= array->shape[0] || index[1] >= array->shape[1])
        return TL_NO_SOURCE;
    tl_source_id *item = tl_taint_of(core, &array->items[(index[0] * array->shape[1]) + index[1]]);
    if (instr->result_count == 0)
        *item = tl_unwritten_scalar_data(core, instr);
    return *item;
}

/* Reports the first tainted operand that has one of the `uses`. */
static void require_written(tl_core *core, const tl_instr *instr, uint32_t uses, tl_sink sink)
{
    for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++) {
        tl_source_id source = source_of(core, &instr->arg[i]);
        if (source != TL_NO_SOURCE && (tl_operand_of(instr, i)->is & uses)) {
            tl_report_unwritten(core, instr, source, sink, i);
            return;
        }
    }
}

/* Returns the source of the result. */
static tl_source_id apply_flow(tl_core *core, const tl_step *step)
{
    const tl_instr *instr = step->instr;
    const tl_family *family = instr->op->family;
    tl_source_id result = TL_NO_SOURCE;
    if (family->flow == TL_FLOW_BRANCH) {
        require_written(core, instr, TL_SCALAR, TL_INTO_BRANCH);
        return result;
    }
    if (family->flow == TL_FLOW_LANEWISE && family->result == TL_SCALAR) {
        for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++) {
            tl_source_id source = source_of(core, &instr->arg[i]);
            result = source != TL_NO_SOURCE ? source : result;
        }
        return result;
    }
    /* In every other class an integer operand is an offset or an extent. */
    require_written(core, instr, TL_WHOLE, TL_INTO_ADDRESS);
    if (family->flow == TL_FLOW_REPEAT)
        follow_repeat(core, step);
    return family->flow == TL_FLOW_ITEM ? follow_item(core, step)
                                        : tl_unwritten_scalar_data(core, instr);
}

void tl_follow_scalars(tl_core *core, const tl_step *step)
{
    tl_source_id result = apply_flow(core, step);
    for (uint32_t i = 0; i < step->instr->result_count; i++)
        *tl_taint_of(core, &core->slot[step->dst[i]]) = result;
}
