#include "observers/unwritten/flow_report.h"

#include "base/silence.h"
#include "ir/variables.h"
#include "observers/unwritten/default_compact.h"
#include "observers/unwritten/state.h"

/* A finding that is being put together. */
typedef struct draft {
    tl_origin origin;
    tl_evidence evidence;
    tl_phrase message, hint, note, other_note;
} draft;

/* Returns false if the place has this finding already. */
static bool begin(draft *d, tl_core *core, const tl_instr *instr, const char *code)
{
    tl_origin origin = tl_origin_on(core, instr);
    if (tl_count_again(core->report, origin, code))
        return false;
    *d = (draft){.origin = origin};
    return true;
}

static void finish(draft *d, tl_core *core, const char *code)
{
    d->evidence.note = d->note.text[0] != 0 ? d->note.text : NULL;
    d->evidence.other_note = d->other_note.text[0] != 0 ? d->other_note.text : NULL;
    d->origin.evidence = &d->evidence;
    tl_note_finding(core->report, d->origin, code, "%s" TL_HINT "%s", d->message.text,
                    d->hint.text);
}

static const tl_source *source_of(const tl_core *core, tl_source_id id)
{
    return &tl_unwritten_of(core)->flows.sources.at[id];
}

bool tl_is_flow_silenced(const tl_core *core, const tl_instr *instr, const char *code,
                         tl_source_id id)
{
    const tl_instr *origin = source_of(core, id)->instr;
    return tl_is_silenced(core->report, code, instr->place, origin != NULL ? origin->place : NULL);
}

void tl_report_unwritten_among(const tl_transfer *transfer, const tl_cell *cells, size_t count,
                               tl_sink sink, int operand)
{
    tl_source_id silenced = TL_NO_SOURCE;
    for (size_t i = 0; i < count; i++) {
        tl_source_id id = cells[i].read_at;
        if (cells[i].unwritten == 0 || id == TL_NO_SOURCE || id == silenced)
            continue;
        if (!tl_is_flow_silenced(transfer->core, transfer->instr, TL_UNWRITTEN, id)) {
            tl_report_unwritten(transfer->core, transfer->instr, id, sink, operand);
            return;
        }
        silenced = id;
    }
}

static tl_phrase name_of(const tl_instr *instr, int operand)
{
    return tl_operand_phrase(instr, operand);
}

static void set_bytes(draft *d, tl_phrase *note, const char *verb, const tl_memory *memory,
                      size_t first, size_t end)
{
    d->evidence.memory = memory->name;
    d->evidence.first_byte = (int64_t)first;
    d->evidence.end_byte = (int64_t)end;
    tl_phrase_add(note, "%s %s[0x%zx, 0x%zx)", verb, memory->name, first, end);
}

static void cite(draft *d, const tl_source *source, const char *verb)
{
    if (source->instr == NULL)
        return;
    bool same_line = source->instr->place == d->origin.place;
    if (!same_line)
        d->evidence.other = tl_origin_on(source->core, source->instr);
    set_bytes(d, same_line ? &d->note : &d->other_note, verb, source->memory, source->first_byte,
              source->end_byte);
}

void tl_report_unwritten(tl_core *core, const tl_instr *instr, tl_source_id id, tl_sink sink,
                         int operand)
{
    const tl_source *source = source_of(core, id);
    draft d;
    if (tl_is_flow_silenced(core, instr, TL_UNWRITTEN, id) || !begin(&d, core, instr, TL_UNWRITTEN))
        return;
    cite(&d, source, "reads unwritten bytes in");
    tl_phrase_add(&d.message, "unwritten bytes ");
    if (source->instr != NULL)
        tl_phrase_add(&d.message, "of %s ", name_of(source->instr, source->operand).text);
    if (sink == TL_INTO_OUTPUT)
        tl_phrase_add(&d.message, "reach the output %s", name_of(instr, operand).text);
    else if (sink == TL_INTO_ADDRESS)
        tl_phrase_add(&d.message, "decide an address or an extent, through %s",
                      name_of(instr, operand).text);
    else
        tl_phrase_add(&d.message, "decide a branch or a loop's bounds");
    if (d.note.text[0] == 0)
        tl_phrase_add(&d.note, sink == TL_INTO_OUTPUT ? "writes what came of them"
                                                      : "depends on what came of them");

    if (source->instr == NULL) {
        tl_phrase_add(&d.hint, "fill the tiles first, or narrow them with pl.set_validshape");
    } else if (source->memory->space == TL_DDR) {
        tl_phrase_add(
            &d.hint,
            "`%s` is marked pl.Output, so it holds nothing at the start; store those bytes "
            "before line %d reads them, or leave the mark out if the host fills it",
            source->memory->name, source->instr->place->line);
    } else if (source->is_due_to_default) {
        tl_phrase_add(&d.hint, "declare %s with compact=0" TL_DEFAULT_COMPACT_HINT,
                      name_of(source->instr, source->operand).text);
    } else if (source->instr->op->family->result == TL_VREG) {
        tl_phrase_add(&d.hint,
                      "fill those bytes before line %d loads them, or drop their lanes with a mask "
                      "(vf.update_mask)",
                      source->instr->place->line);
    } else if (source->instr->result_count > 0) {
        tl_phrase_add(&d.hint, "write that element of %s before line %d, or check its index",
                      name_of(source->instr, source->operand).text, source->instr->place->line);
    } else {
        tl_phrase phrase = name_of(source->instr, source->operand);
        const char *name = phrase.text;
        tl_phrase_add(&d.hint,
                      "element [%u, %u] is the first that holds what the device left there; fill "
                      "%s before line %d (pl.load, pl.expands, pl.fillpad), or narrow the tiles "
                      "with pl.set_validshape",
                      source->row, source->col, name, source->instr->place->line);
    }
    finish(&d, core, TL_UNWRITTEN);
}

void tl_report_unwritten_update(const tl_transfer *transfer, const tl_port *port)
{
    draft d;
    if (!begin(&d, transfer->core, transfer->instr, TL_UNWRITTEN))
        return;
    tl_phrase_add(&d.message, "it updates bytes of the output `%s` that nothing has written",
                  port->view->memory->name);
    tl_phrase_add(&d.hint,
                  "fill it first with pl.init_output, or pass zeros; or leave pl.Output out "
                  "if the host fills it");
    finish(&d, transfer->core, TL_UNWRITTEN);
}

void tl_report_mask_as_number(const tl_transfer *transfer, const tl_port *port, tl_source_id id)
{
    const tl_view *view = port->view;
    size_t first = (size_t)(view->data - view->memory->base);
    const char *name = tl_name_of(transfer->instr, port->operand);
    draft d;
    if (!begin(&d, transfer->core, transfer->instr, TL_MASK_AS_NUMBER))
        return;
    if (source_of(transfer->core, id)->instr != transfer->instr)
        cite(&d, source_of(transfer->core, id), "packs a mask into");
    set_bytes(&d, &d.note, "takes numbers from", view->memory, first, first + tl_view_span(view));
    tl_phrase_add(&d.message,
                  "`%s` holds a packed mask, with one bit for each element, but is used as %s "
                  "numbers",
                  name, tl_dtype_name(tl_type_of(transfer->instr, port->operand)->dtype));
    tl_phrase_add(&d.hint,
                  "for ones and zeros, fill a tile `ones` by pl.expands and use "
                  "pl.select(out, %s, ones, 0, tmp); combine masks with pl.and_, or_, xor and not_",
                  name);
    finish(&d, transfer->core, TL_MASK_AS_NUMBER);
}

/* The mask that the bad byte belongs to, or else the last one before it. */
static const tl_source *nearest_mask(const tl_transfer *transfer, const tl_cell *bad)
{
    for (size_t i = (size_t)(bad - transfer->in[0].cells) + 1; i-- > 0;)
        if (transfer->in[0].cells[i].mask != 0)
            return source_of(transfer->core, transfer->in[0].cells[i].made_at);
    return source_of(transfer->core, TL_UNKNOWN_SOURCE);
}

void tl_report_not_a_mask(const tl_transfer *transfer, const tl_view *out, uint32_t row,
                          uint32_t col)
{
    const tl_port *port = transfer->in[0].port;
    const tl_view *view = port->view;
    const tl_cell *cell = tl_lane(&transfer->in[0], row, 0) + (col / 8);
    const char *name = tl_name_of(transfer->instr, port->operand);
    draft d;
    if (!begin(&d, transfer->core, transfer->instr, TL_NOT_A_MASK))
        return;
    const tl_source *mask = nearest_mask(transfer, cell);
    size_t start = (size_t)(tl_row(view, row) - view->memory->base);
    cite(&d, mask, "packs a mask into");
    set_bytes(&d, &d.note, "selects by", view->memory, start + (col / 8), start + view->cols);
    if (mask->instr != NULL && !tl_mask_pitch_fits(mask, out->rows, out->cols, view->pitch)) {
        tl_phrase_add(&d.message,
                      "the rows of `%s` are %td bytes apart, but the compare wrote them %u apart",
                      name, view->pitch, mask->pitch);
        tl_phrase_add(&d.hint, "give the compare and the select the same mask tile");
    } else {
        tl_phrase_add(&d.message, "no compare wrote the bit of `%s` for element [%u, %u]: %s", name,
                      row, col,
                      cell->unwritten & TL_BIT(col % 8) ? "it is unwritten"
                      : mask->instr != NULL             ? "it lies beyond the mask"
                                                        : "it holds other data");
        if (mask->instr != NULL)
            tl_phrase_add(&d.hint, "compare the same [%u, %u] valid elements that are selected",
                          out->rows, out->cols);
        else
            tl_phrase_add(&d.hint,
                          "a mask has one bit for each element, not one number; make it with a "
                          "compare, such as pl.ne(%s, flags, 0)",
                          name);
    }
    finish(&d, transfer->core, TL_NOT_A_MASK);
}
