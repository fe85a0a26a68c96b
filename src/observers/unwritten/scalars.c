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

/* Whether it makes a scalar from scalars alone, so that its integers are no offsets. */
static bool is_arithmetic(const tl_instr *instr)
{
    for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++)
        if (instr->arg[i].form == TL_ITEMS || (tl_kind_of(&instr->arg[i]) & TL_HANDLES))
            return false;
    return instr->result_count > 0 && instr->result[0]->type.kind == TL_SCALAR;
}

/* An array's maker keeps it in its storage, and fills each row from its first operand. */
static void follow_new_array(const tl_core *core, const tl_step *step)
{
    const tl_instr *instr = step->instr;
    const tl_scalars *array = tl_storage(core, step);
    const tl_value *values = &instr->arg[0];
    size_t count = (instr->storage_size - sizeof *array) / sizeof(tl_number);
    for (size_t i = 0; i < count; i++)
        *tl_taint_of(core, &array->items[i]) = source_of(core, &values->items[i % values->count]);
}

/* Two indices follow the array. The item becomes the result, or else takes the data. */
static tl_source_id follow_item(const tl_core *core, const tl_step *step, tl_source_id data)
{
    const tl_instr *instr = step->instr;
    const tl_scalars *array = tl_handle_at(core, step, 0);
    uint64_t row = tl_number_at(core, step, 1).u, col = tl_number_at(core, step, 2).u;
    if (row >= array->shape[0] || col >= array->shape[1])
        return TL_NO_SOURCE;
    tl_source_id *item = tl_taint_of(core, &array->items[(row * array->shape[1]) + col]);
    if (instr->result_count == 0)
        *item = data;
    return *item;
}

/* The source of the result of an instruction that is no arithmetic, told by its operands' kinds. */
static tl_source_id follow_data(const tl_core *core, const tl_step *step)
{
    const tl_instr *instr = step->instr;
    const tl_operand *operands = instr->op->family->operands;
    tl_source_id data = tl_unwritten_scalar_data(core, instr);
    if (instr->op->family->result == TL_ARRAY && (operands[0].is & TL_LIST)) {
        follow_new_array(core, step);
    } else if (operands[0].is == TL_ARRAY && operands[1].is == TL_INDEX) {
        return follow_item(core, step, data);
    } else if (operands[0].is == TL_INDEX && (operands[1].is & TL_LIST)) {
        uint64_t index = tl_number_at(core, step, 0).u;
        return index < instr->arg[1].count ? source_of(core, &instr->arg[1].items[index]) : data;
    }
    return data;
}

void tl_follow_scalars(tl_core *core, const tl_step *step)
{
    const tl_instr *instr = step->instr;
    bool branches = tl_target_of(instr) >= 0, computes = !branches && is_arithmetic(instr);
    tl_source_id result = TL_NO_SOURCE;
    for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++) {
        tl_source_id source = source_of(core, &instr->arg[i]);
        if (source == TL_NO_SOURCE)
            continue;
        if (computes) {
            result = source;
        } else if (branches || (tl_operand_of(instr, i)->is & TL_WHOLE)) {
            tl_report_unwritten(core, instr, source, branches ? TL_INTO_BRANCH : TL_INTO_ADDRESS,
                                i);
            break;
        }
    }
    if (!branches && !computes)
        result = follow_data(core, step);
    for (uint32_t i = 0; i < instr->result_count; i++)
        *tl_taint_of(core, &core->slot[step->dst[i]]) = result;
}
