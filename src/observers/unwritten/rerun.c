#include "observers/unwritten/rerun.h"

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
    uint8_t *bytes = tl_scratch_reserve(&tl_unwritten_of(transfer->core)->flows.reruns, spare);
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

/* Bit 2 * a + b is the result for the bits a and b of the two operands. */
static unsigned truth_table(const tl_transfer *transfer, const int operands[3])
{
    uint64_t element[3] = {0, 0xC, 0xA};
    tl_call copy = *transfer->call;
    for (int i = 0; i < 3; i++) {
        tl_view *view = &copy.arg[operands[i]];
        view->rows = view->cols = 1;
        view->data = (uint8_t *)&element[i];
    }
    run_quietly(&copy);
    return element[0] & 0xF;
}

/* The bits of the result that do not depend on the other operand, given those of this one. */
static unsigned decided_by(unsigned value, unsigned table, int side)
{
    unsigned own = side == 0 ? 2 : 1, other = 3 - own;
    bool by_zero = (table & 1) == ((table >> other) & 1);
    bool by_one = ((table >> own) & 1) == ((table >> 3) & 1);
    return (by_zero ? ~value : 0) | (by_one ? value : 0);
}

static void clear_by_side(const tl_transfer *transfer, const tl_cell_grid *out, int operand,
                          unsigned table, int side)
{
    const tl_view *view = &transfer->call->arg[operand];
    const tl_cell_grid *in = side < transfer->inputs ? &transfer->in[side] : NULL;
    for (size_t row = 0; row < out->rows; row++) {
        for (size_t col = 0; col < out->cols; col++) {
            tl_cell *cells = tl_lane(out, row, col);
            for (size_t i = 0; i < out->size; i++) {
                if (cells[i].unwritten == 0)
                    continue;
                unsigned unknown = in != NULL ? tl_lane(in, row, col)[i].unwritten : 0;
                cells[i].unwritten &=
                    (uint8_t)(unknown | ~decided_by(tl_element(view, row, col)[i], table, side));
                if (cells[i].unwritten == 0)
                    cells[i].read_at = TL_NO_SOURCE;
            }
        }
    }
}

void tl_clear_decided_bits(const tl_transfer *transfer, const tl_cell_grid *out)
{
    int operands[3] = {out->port->operand}, count = 1;
    for (int i = 0; count < 3 && tl_operand_of(transfer->instr, i)->name != NULL; i++)
        if (tl_operand_of(transfer->instr, i)->is & TL_READ)
            operands[count++] = i;
    if (transfer->call == NULL || count < 3 || tl_unwritten_in_any_input(transfer) == TL_NO_SOURCE)
        return;
    unsigned table = truth_table(transfer, operands);
    for (int side = 0; side < 2; side++)
        clear_by_side(transfer, out, operands[1 + side], table, side);
}
