#include "observers/unwritten/default_compact.h"

#include "machine/fractal.h"
#include "observers/unwritten/state.h"

static bool is_compact_by_default(const tl_tile_type *type)
{
    return type->has_default_compact && type->compact == 1 && tl_is_fractal(type->layout);
}

static bool is_written(const tl_core *core, const tl_view *view)
{
    const tl_memory *memory = view->memory;
    tl_shadow *shadow =
        &tl_unwritten_of(core)->flows.shadow[tl_owner_of(core, memory)][memory->space];
    if (shadow->state == NULL || tl_view_is_empty(view) ||
        (size_t)(view->data - memory->base) + tl_view_span(view) > memory->size)
        return false;
    for (tl_piece piece = {0}; tl_next_piece(view, &piece);)
        if (tl_shadow_scan(shadow, &piece.view) & TL_HAS_UNWRITTEN)
            return false;
    return true;
}

/* The tile's valid region as it lies under compact=0. */
static tl_view loose_view(tl_tile tile)
{
    tl_tile_type type = *tile.type;
    type.compact = 0;
    tile.type = &type;
    return tl_logical_view(&tile);
}

bool tl_read_follows_compact(const tl_instr *instr, const tl_tile_type *type)
{
    if (type->space == TL_ACC && instr->pipe == TL_PIPE_FIX)
        return !instr->ignores_compact;
    return tl_kind_of(&instr->arg[0]) != TL_TENSOR;
}

bool tl_misreads_by_default(const tl_core *core, const tl_instr *instr, const tl_tile *tile)
{
    if (!is_compact_by_default(tile->type) || !tl_read_follows_compact(instr, tile->type))
        return false;
    tl_view used = tl_logical_view(tile), loose = loose_view(*tile);
    return tl_strip_pitch(&loose) != tl_strip_pitch(&used) && is_written(core, &loose);
}

/* Under compact=0 a move takes its destination's declared shape, at the declared pitch. */
bool tl_misfills_by_default(const tl_core *core, const tl_tile_use *fill, const tl_tile_use *read)
{
    const tl_tile_type *type = fill->type;
    tl_view source = fill->source;
    if (!is_compact_by_default(type) || source.memory == NULL || read->valid[0] > type->rows ||
        read->valid[1] > type->cols)
        return false;
    tl_tile whole;
    tl_tile_init(&whole, type, NULL, NULL);
    tl_view loose = loose_view(whole);
    if (tl_strip_pitch(&loose) != read->pitch && read->end - read->start > read->pitch)
        return false;
    source.rows = read->valid[0];
    source.cols = read->valid[1];
    if (tl_dtype_in(type->dtype, TL_NIBBLES))
        *(tl_rows_are_contiguous(&source) ? &source.cols : &source.rows) /= 2;
    return is_written(core, &source);
}

bool tl_is_unwritten_by_default(const tl_source *source)
{
    const tl_instr *instr = source->instr;
    const tl_core *core = source->core;
    if (instr->op->family->run == NULL || tl_kind_of(&instr->arg[source->operand]) != TL_TILE)
        return false;
    if (instr->pipe != TL_PIPE_M)
        return tl_misreads_by_default(core, instr,
                                      core->slot[instr->arg[source->operand].reg->index].handle);
    const tl_pitches *pitches = &tl_unwritten_of(core)->pitches;
    const tl_tile_use *read = &pitches->last_read[source->memory->space];
    if (read->instr != instr || read->operand != source->operand)
        return false;
    for (int i = 0; i < pitches->count; i++)
        if (pitches->written[i].start == read->start)
            return tl_misfills_by_default(core, &pitches->written[i], read);
    return false;
}
