#include "observers/unwritten/pitches.h"

#include "machine/fractal.h"
#include "observers/unwritten/default_compact.h"
#include "observers/unwritten/state.h"

static bool is_product(const tl_tile_use *use) { return use->instr->pipe == TL_PIPE_M; }

static bool is_in_vec(const tl_tile_use *use) { return use->type->space == TL_VEC; }

static bool has_several_strips(const tl_tile_use *use)
{
    return use->pitch != 0 && use->end - use->start > use->pitch;
}

/* The first strip lies where it does at any pitch. */
static bool disagree(const tl_tile_use *write, const tl_tile_use *read)
{
    return write->start == read->start && write->pitch != read->pitch && has_several_strips(read) &&
           has_several_strips(write) && (is_product(write) || is_product(read) || is_in_vec(read));
}

/* A tile of another shape on the same bytes is meant to see them differently. */
static bool are_alike(const tl_tile_type *a, const tl_tile_type *b)
{
    return a->rows == b->rows && a->cols == b->cols && a->dtype == b->dtype;
}

static tl_phrase note_on(const tl_tile_use *use, const char *verb)
{
    tl_phrase note = {0};
    tl_phrase_add(&note, "%s [%u, %u] with strips %d bytes apart", verb, use->valid[0],
                  use->valid[1], use->pitch);
    return note;
}

/* For a product's sums. */
static bool wrote_declared_rows(const tl_tile_use *write)
{
    return tl_round_up(write->valid[0], TL_FRACTAL_LINES) ==
           tl_round_up(write->type->rows, TL_FRACTAL_LINES);
}

static bool wrote_declared_pitch(const tl_tile_use *write)
{
    const tl_tile_type *type = write->type;
    return write->pitch ==
           (int32_t)(type->layout == TL_ZN ? type->cols : type->rows) * TL_BLOCK_BYTES;
}

static tl_phrase fix_in_vec(const tl_tile_use *write, const tl_tile_use *read, const char *name)
{
    bool follows_compact = tl_read_follows_compact(read->instr, read->type);
    tl_phrase fix = {0};
    if (follows_compact && wrote_declared_pitch(write))
        tl_phrase_add(&fix, "declare `%s` with compact=0", name);
    else if (follows_compact && read->type->compact == 0)
        tl_phrase_add(&fix, "declare `%s` with compact=1", name);
    else if (follows_compact)
        tl_phrase_add(&fix, "give `%s` its valid shape before it is filled", name);
    else
        tl_phrase_add(&fix, "pl.%s goes by the declared rows, so narrow `%s` only after pl.%s",
                      read->instr->name, name, write->instr->name);
    return fix;
}

static tl_phrase fix_for(const tl_call *call, const tl_tile_use *write, const tl_tile_use *read,
                         const char *name)
{
    if (is_in_vec(read))
        return fix_in_vec(write, read, name);
    const tl_tile_use *other = is_product(read) ? write : read;
    tl_phrase fix = {0};
    if (is_product(other))
        tl_phrase_add(&fix, "give the left factor of both products the same valid rows");
    else if (other == read && read->valid[0] == read->type->rows &&
             call->tile[read->operand]->view.rows < read->type->rows)
        tl_phrase_add(&fix, "pl.%s takes all the declared rows, so give the left factor as many",
                      read->instr->name);
    else if (other == read && !tl_read_follows_compact(read->instr, read->type))
        tl_phrase_add(&fix,
                      "pl.%s ignores `compact`, so give `%s` the product's %u rows with "
                      "pl.set_validshape",
                      read->instr->name, name, write->valid[0]);
    else if (other->type->compact != 1)
        tl_phrase_add(
            &fix, "declare `%s` with compact=1, so that its pitch follows its valid shape", name);
    else if (other == write)
        tl_phrase_add(&fix, "give `%s` the product's valid shape before it is filled", name);
    else if (wrote_declared_rows(write))
        tl_phrase_add(&fix, "declare `%s` with compact=0, or narrow the left factor to its rows",
                      name);
    else
        tl_phrase_add(&fix, "give `%s` the product's %u valid rows", name, write->valid[0]);
    return fix;
}

static bool is_due_to_default(const tl_call *call, const tl_tile_use *write,
                              const tl_tile_use *read)
{
    if (is_product(read))
        return tl_misfills_by_default(call->core, write, read);
    const tl_tile *tile = call->tile[read->operand];
    return (is_in_vec(read) ? wrote_declared_pitch(write) : wrote_declared_rows(write)) &&
           tl_misreads_by_default(call->core, call->instr, tile);
}

static void report(const tl_call *call, const tl_tile_use *write, const tl_tile_use *read)
{
    tl_origin origin = tl_origin_on(call->core, call->instr);
    if (tl_count_again(call->report, origin, TL_PITCH_MISMATCH))
        return;
    const tl_memory *memory = call->arg[read->operand].memory;
    const char *name = tl_name_of(call->instr, read->operand);
    tl_phrase note = note_on(read, "reads"), other_note = note_on(write, "writes");
    origin.evidence = &(tl_evidence){
        .other = tl_origin_on(call->core, write->instr),
        .note = note.text,
        .other_note = other_note.text,
        .why = is_in_vec(read) ? "a load or store takes the declared pitch, a move from ND packs "
                                 "the valid rows, and an insert follows `compact`"
                               : "a product takes its pitches from the valid shapes of its factors",
        .memory = memory->name,
        .first_byte = read->start + read->pitch - memory->base,
        .end_byte = read->end - memory->base};
    tl_note_finding(call->report, origin, TL_PITCH_MISMATCH,
                    "`%s` is read at a pitch of %d bytes, but pl.%s wrote it at a pitch of %d, so "
                    "only its first strip is right" TL_HINT "%s%s",
                    name, read->pitch, write->instr->name, write->pitch,
                    fix_for(call, write, read, name).text,
                    is_due_to_default(call, write, read) ? TL_DEFAULT_COMPACT_HINT : "");
}

static void remember(tl_pitches *pitches, const tl_tile_use *write)
{
    int kept = 0;
    for (int i = pitches->count == TL_REMEMBERED_WRITES; i < pitches->count; i++)
        if (pitches->written[i].end <= write->start || write->end <= pitches->written[i].start)
            pitches->written[kept++] = pitches->written[i];
    pitches->written[kept] = *write;
    pitches->count = kept + 1;
}

/* A view of one strip has lost its pitch, so the tile's own view is moved to where it starts. */
static tl_view source_of(const tl_call *call)
{
    int operand = __builtin_ctz(call->instr->touches & ~call->instr->writes);
    tl_view view = tl_logical_view(call->tile[operand]);
    view.data = call->arg[operand].data;
    return view;
}

void tl_check_pitch(const tl_call *call, int operand, bool writes)
{
    const tl_view *view = &call->arg[operand];
    const tl_tile *tile = call->tile[operand];
    tl_pitches *pitches = &tl_unwritten_of(call->core)->pitches;
    tl_tile_use use = {.instr = call->instr,
                       .operand = operand,
                       .type = tile->type,
                       .start = tile->view.data,
                       .end = view->data + tl_view_span(view),
                       .pitch = tl_strip_pitch(view),
                       .valid = {view->rows, view->cols}};
    if (tl_dtype_in(tile->type->dtype, TL_NIBBLES))
        use.valid[tile->type->layout != TL_ZN] *= 2;
    if (is_in_vec(&use) && call->instr->op->family->flow != TL_FLOW_COPY &&
        call->instr->pipe != TL_PIPE_FIX)
        use.pitch = 0; /* A fill means the same at any pitch. */
    if (writes) {
        if (call->instr->pipe == TL_PIPE_MTE1 && call->instr->op->family->flow != TL_FLOW_GATHER &&
            tile->type->has_default_compact)
            use.source = source_of(call);
        remember(pitches, &use);
        return;
    }
    pitches->last_read[view->memory->space] = use;
    for (const tl_tile_use *write = pitches->written; write < pitches->written + pitches->count;
         write++)
        if (disagree(write, &use) && are_alike(write->type, use.type))
            report(call, write, &use);
}
