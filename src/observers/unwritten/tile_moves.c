#include "observers/unwritten/tile_moves.h"

#include <string.h>

#include "observers/unwritten/state.h"

/* The real run reports the op's own findings. */
static void run_quietly(tl_call *call)
{
    tl_report *report = call->core->report, ignored = {0};
    call->report = call->core->report = &ignored;
    call->instr->op->family->run(call);
    call->report = call->core->report = report;
    tl_report_clear(&ignored);
}

static size_t packed_bytes(const tl_view *view)
{
    return (size_t)view->rows * view->cols * view->size;
}

static uint8_t *pack_at(tl_view *view, uint8_t *bytes)
{
    view->data = bytes;
    view->down = view->across = (tl_boxes){0};
    view->step = view->size;
    view->pitch = view->step * view->cols;
    return bytes + packed_bytes(view);
}

/* A copy of the call whose `operands` lie packed in scratch memory. Returns `spare` more bytes. */
static uint8_t *detach(const tl_transfer *transfer, tl_call *copy, unsigned operands, size_t spare)
{
    *copy = *transfer->call;
    for (unsigned rest = operands; rest != 0; rest &= rest - 1)
        spare += packed_bytes(&copy->arg[__builtin_ctz(rest)]);
    uint8_t *bytes = tl_scratch_reserve(&tl_unwritten_of(transfer->core)->flows.moved, spare);
    for (unsigned rest = operands; bytes != NULL && rest != 0; rest &= rest - 1)
        bytes = pack_at(&copy->arg[__builtin_ctz(rest)], bytes);
    return bytes;
}

static bool is_moved(const tl_cell_grid *in)
{
    return !in->is_scalar && !(in->port->is & TL_STEERS);
}

/* Runs the op on one byte of each cell, or with `field` past those on zeros. */
static void run_on_field(const tl_transfer *transfer, tl_call *copy, size_t field)
{
    for (const tl_cell_grid *in = transfer->in; in < transfer->in + transfer->inputs; in++) {
        if (!is_moved(in))
            continue;
        uint8_t *bytes = copy->arg[in->port->operand].data;
        size_t count = tl_cell_count(in);
        if (field == sizeof(tl_cell))
            memset(bytes, 0, count);
        for (size_t i = 0; field < sizeof(tl_cell) && i < count; i++)
            bytes[i] = ((const uint8_t *)&in->cells[i])[field];
    }
    run_quietly(copy);
}

bool tl_gather_cells(const tl_transfer *transfer, const tl_cell_grid *out)
{
    unsigned moved = TL_BIT(out->port->operand), has = 0;
    for (const tl_cell_grid *in = transfer->in; in < transfer->in + transfer->inputs; in++) {
        moved |= is_moved(in) ? TL_BIT(in->port->operand) : 0;
        has |= is_moved(in) ? in->has : 0;
    }
    if (has == 0)
        return true;
    tl_call copy;
    size_t count = tl_cell_count(out);
    uint8_t *constants = detach(transfer, &copy, moved, count);
    if (constants == NULL)
        return false;
    /* What the op writes of its own, such as the poison of a stray read, cancels out. */
    const uint8_t *result = copy.arg[out->port->operand].data;
    run_on_field(transfer, &copy, sizeof(tl_cell));
    memcpy(constants, result, count);
    size_t fields = has & TL_HAS_MASK ? sizeof(tl_cell) : offsetof(tl_cell, mask);
    for (size_t field = 0; field < fields; field++) {
        run_on_field(transfer, &copy, field);
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)&out->cells[i])[field] = result[i] ^ constants[i];
    }
    return true;
}

bool tl_keep_untouched_cells(const tl_transfer *transfer, const tl_cell_grid *out,
                             const tl_cell *before)
{
    unsigned outputs = 0;
    for (unsigned rest = transfer->instr->writes; rest != 0; rest &= rest - 1)
        if (tl_operand_of(transfer->instr, __builtin_ctz(rest))->is & TL_WRITE)
            outputs |= TL_BIT(__builtin_ctz(rest));
    tl_call copy;
    size_t count = tl_cell_count(out);
    uint8_t *over_zeros = detach(transfer, &copy, outputs, count);
    if (over_zeros == NULL)
        return false;
    uint8_t *result = memset(copy.arg[out->port->operand].data, 0, count);
    run_quietly(&copy);
    memcpy(over_zeros, result, count);
    memset(result, UINT8_MAX, count);
    run_quietly(&copy);
    for (size_t i = 0; i < count; i++)
        if (result[i] != over_zeros[i])
            out->cells[i] = before[i];
    return true;
}
