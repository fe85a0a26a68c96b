#include "ir/stages.h"

#include <string.h>

#include "ir/group_plan.h"

const tl_region *tl_outermost(const tl_instr *instr, tl_region_kind kind)
{
    const tl_region *found = NULL;
    for (const tl_region *region = instr->region; region != NULL; region = region->parent)
        found = region->kind == kind ? region : found;
    return found;
}

static const tl_value *operand_named(const tl_instr *instr, const char *name)
{
    for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++)
        if (strcmp(tl_operand_of(instr, i)->name, name) == 0)
            return &instr->arg[i];
    return NULL;
}

bool tl_declares_buffer(const tl_instr *instr)
{
    const tl_value *forward = operand_named(instr, "fwd_ids");
    return forward != NULL && forward->count + operand_named(instr, "bwd_ids")->count > 0;
}

tl_buffer_ids tl_ids_of_buffer(const tl_instr *maker)
{
    const tl_type *type = &maker->result[0]->type;
    return (tl_buffer_ids){operand_named(maker, "fwd_ids"), operand_named(maker, "bwd_ids"),
                           type->kind == TL_TENSOR ? operand_named(maker, "depth")->constant
                                                   : type->length};
}

static bool same_ids(const tl_value *a, const tl_value *b)
{
    bool same = a->count == b->count;
    for (uint32_t i = 0; same && i < a->count; i++)
        same = a->items[i].constant == b->items[i].constant;
    return same;
}

bool tl_same_buffer_ids(tl_buffer_ids a, tl_buffer_ids b)
{
    return same_ids(a.forward, b.forward) && same_ids(a.backward, b.backward);
}

bool tl_groups_overlap(const tl_instr *a, const tl_instr *b)
{
    const tl_group_plan *x = tl_group_plan_of(a), *y = tl_group_plan_of(b);
    if (x == NULL || y == NULL || x->type->space != y->type->space)
        return false;
    for (const tl_group_slot *p = x->slots; p < x->slots + x->depth; p++)
        for (const tl_group_slot *q = y->slots; q < y->slots + y->depth; q++)
            if (p->address < q->address + y->type->bytes &&
                q->address < p->address + x->type->bytes)
                return true;
    return false;
}

void tl_trace_handles(const tl_instr *maker, bool *reached, const tl_register **pending)
{
    reached[maker->result[0]->index] = true;
    size_t count = 0;
    for (const tl_register *reg = maker->result[0]; reg != NULL;
         reg = count > 0 ? pending[--count] : NULL) {
        for (const tl_site *use = reg->uses; use != NULL; use = use->next) {
            const tl_register *made = use->instr->result[0];
            if (made != NULL && (made->type.kind & TL_HANDLES) && !reached[made->index]) {
                reached[made->index] = true;
                pending[count++] = made;
            }
        }
    }
}

static bool reaches(const bool *reached, const tl_value *value)
{
    for (uint32_t i = 0; value->form == TL_ITEMS && i < value->count; i++)
        if (reaches(reached, &value->items[i]))
            return true;
    return value->form == TL_REGISTER && reached[value->reg->index];
}

/* A vector function's entry stands for its register ops, on all the tiles that it lists. */
static bool touches(const tl_instr *instr, uint32_t traits)
{
    return (traits & (TL_READ | TL_WRITE | TL_SCRATCH)) != 0 ||
           (tl_is_function(instr->op->family->opens) && (traits & TL_TILE));
}

int tl_operand_touching(const tl_instr *instr, const bool *reached)
{
    for (int i = 0; tl_runs(instr) && tl_operand_of(instr, i)->name != NULL; i++)
        if (touches(instr, tl_operand_of(instr, i)->is) && reaches(reached, &instr->arg[i]))
            return i;
    return -1;
}

tl_usage tl_usage_in_stage(const bool *reached, const tl_instr *begin)
{
    tl_usage found = {0};
    for (const tl_instr *instr = begin; instr < tl_end_of_stage(begin); instr++) {
        int i = tl_operand_touching(instr, reached);
        if (i < 0)
            continue;
        if (found.first == NULL)
            found = (tl_usage){instr, instr, (tl_operand_of(instr, i)->is & TL_WRITE) != 0};
        found.last = instr;
        found.pipes |= TL_BIT(instr->pipe);
    }
    return found;
}
