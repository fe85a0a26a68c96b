/* The scalar buffer that a block's cores share. A struct lies there as C would lay it out, and is
 * copied by one instruction for each of its scalars. */
#include <inttypes.h>
#include <string.h>

#include "exec/call.h"

enum { FIELDS, FIELD, ITEM, OFFSET, BUFFER, VALUE };

typedef struct layout {
    int64_t item_at;
    int64_t size; /* Of the whole struct. */
} layout;

static int64_t round_up(int64_t bytes, int64_t unit) { return (bytes + unit - 1) / unit * unit; }

static bool verify_item(tl_verifier *v)
{
    tl_instr *instr = v->instr;
    const tl_value *fields = &instr->arg[FIELDS];
    if (!tl_require_range(v, "the field", &instr->arg[FIELD], 0, (int64_t)fields->count - 1))
        return false;
    layout *plan = tl_plan(v, sizeof *plan);
    int64_t end = 0, alignment = sizeof(uint32_t); /* The device copies whole words. */
    for (uint32_t i = 0; i < fields->count; i++) {
        const tl_type *field = &fields->items[i].reg->type;
        int64_t size = (int64_t)tl_dtype_size(field->dtype), items = field->shape[1];
        if (items == TL_DYNAMIC)
            return tl_refuse(v, TL_INVALID_TYPE, "a list field must have one length on every path");
        end = round_up(end, size);
        if (i == instr->arg[FIELD].constant) {
            if (!tl_require_range(v, "the item", &instr->arg[ITEM], 0, items - 1))
                return false;
            instr->dtype = field->dtype;
            plan->item_at = end + (size * instr->arg[ITEM].constant);
        }
        end += size * items;
        alignment = size > alignment ? size : alignment;
    }
    plan->size = round_up(end, alignment);
    if (plan->size > TL_SSBUF_BYTES)
        return tl_refuse(v, TL_OUT_OF_RANGE, "the struct has %" PRId64 " bytes, but SSBUF only %d",
                         plan->size, TL_SSBUF_BYTES);
    return tl_require_range(v, "the struct's offset in SSBUF", &instr->arg[OFFSET], 0,
                            TL_SSBUF_BYTES - plan->size) &&
           (instr->op->family->result == TL_NO_KIND || tl_yield_scalar(v, instr->dtype));
}

static bool locate_item(tl_call *call)
{
    const tl_instr *instr = call->instr;
    const layout *plan = instr->plan;
    int64_t size = (int64_t)tl_dtype_size(instr->dtype);
    int64_t offset = tl_number_at(call->core, call->step, OFFSET).i;
    tl_window window = {.view = {.memory = &call->core->siblings[TL_CUBE_SIBLING].ssbuf,
                                 .pitch = size,
                                 .step = size,
                                 .rows = 1,
                                 .cols = 1,
                                 .dtype = instr->dtype,
                                 .size = (uint32_t)size},
                        .offset = offset};
    tl_window_advance(&window, plan->item_at, 1);
    window.lost |= !tl_window_is_inside(&window);
    if (plan->item_at == 0 && (offset < 0 || offset > TL_SSBUF_BYTES - plan->size))
        tl_find(call->core, instr, TL_OUT_OF_BOUNDS,
                "a struct of %" PRId64 " bytes at offset %" PRId64
                " leaves the %d bytes of SSBUF; what lies outside %s",
                plan->size, offset, TL_SSBUF_BYTES,
                instr->result_count > 0 ? "reads as poison" : "was dropped");
    return tl_call_open_window(call, BUFFER, &window);
}

static void run_load(tl_call *call)
{
    const tl_view *item = &call->arg[BUFFER];
    tl_give_number(call->core, call->step, tl_number_load(item->data, item->dtype));
}

static void run_store(tl_call *call)
{
    memcpy(call->arg[BUFFER].data, call->arg[VALUE].data, call->arg[VALUE].size);
}

#define ITEM_OPERANDS(role)                                                                        \
    {"fields", TL_ARRAY | TL_LIST}, {"field", TL_FIXED}, {"item", TL_FIXED}, {"offset", TL_INDEX}, \
        {"SSBUF", TL_IMPLICIT | (role), "None"}

static const tl_family load = {
    .also_runs = TL_ON_AI_CPU,
    .operands = {ITEM_OPERANDS(TL_READ)},
    .result = TL_SCALAR,
    .verify = verify_item,
    .locate = locate_item,
    .run = run_load,
};

static const tl_family store = {
    .also_runs = TL_ON_AI_CPU,
    .operands = {ITEM_OPERANDS(TL_WRITE), {"value", TL_SCALAR | TL_TYPED | TL_KEYWORD}},
    .verify = verify_item,
    .locate = locate_item,
    .run = run_store,
};

const tl_op tl_ssbuf_ops[] = {
    {"ssbuf_load", &load},
    {"ssbuf_store", &store},
    {0},
};
