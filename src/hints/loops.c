#include "hints/loops.h"

#include <string.h>

bool tl_read_bound(const tl_register *counter, int bound, int64_t *value)
{
    const tl_instr *entry = counter != NULL ? counter->definitions->instr : NULL;
    if (entry == NULL || strcmp(entry->op->name, "range.enter") != 0)
        return false;
    const tl_register *reg = entry->arg[bound].reg;
    *value = reg->value.i;
    return reg->constant && *value > INT32_MIN && *value < INT32_MAX &&
           (bound != TL_RANGE_STEP || *value != 0);
}

int64_t tl_turn_count(const tl_body *body, const tl_region *loop)
{
    const tl_register *counter = body->code[loop->last].result_count > 0 ? loop->counter : NULL;
    int64_t start = 0, stop = 0, step = 0;
    if (!tl_read_bound(counter, TL_RANGE_START, &start) ||
        !tl_read_bound(counter, TL_RANGE_STOP, &stop) ||
        !tl_read_bound(counter, TL_RANGE_STEP, &step))
        return -1;
    int64_t count = (stop - start + step - (step > 0 ? 1 : -1)) / step;
    return count > 0 ? count : 0;
}

tl_pipe tl_pipe_of_work(const tl_instr *instr)
{
    if (instr->is_dropped)
        return TL_PIPE_ALL;
    if (instr->opened != NULL && tl_is_function(instr->opened->kind))
        return TL_PIPE_V;
    return instr->touches != 0 && instr->function == NULL ? instr->pipe : TL_PIPE_ALL;
}

const tl_region *tl_working_loop(const tl_body *body, const tl_instr *instr)
{
    for (const tl_region *r = instr->region; r != NULL; r = r->parent)
        for (uint32_t at = r->first; r->kind == TL_LOOP && at <= r->last; at++)
            if (tl_pipe_of_work(&body->code[at]) != TL_PIPE_ALL)
                return r;
    return NULL;
}

int tl_loop_depth(const tl_region *region)
{
    int depth = 0;
    for (; region != NULL; region = region->parent)
        depth += region->kind == TL_LOOP;
    return depth;
}
