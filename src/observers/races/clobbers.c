/* Tiles may share bytes on purpose, so only two cases count. Tiles that cross are no views of each
 * other. Tiles on the very same bytes may be, unless one's data is replaced before anything has
 * read it, and both tiles are then read. A tile inside another is always taken as a view. */
#include "observers/races/clobbers.h"

#include <inttypes.h>

#include "ir/variables.h"
#include "observers/races/races.h"

typedef struct touch {
    const tl_instr *instr; /* NULL if there is none. */
    const tl_core *core;
    int operand;
    tl_footprint bytes;
} touch;

typedef struct contents {
    touch written;     /* The latest write through this tile. */
    bool is_used;      /* That has been read, through any tile, */
    bool is_used_here; /* and through this one. */
    touch clobbered;   /* A write over it since, */
    uint32_t culprit;  /* through this tile. */
    touch suspect;     /* A read since, which is a fault once the culprit is read too. */
} contents;

bool tl_clobbers_start(tl_clobbers *clobbers, const tl_program *program)
{
    clobbers->overlaps = program->overlaps;
    if (clobbers->overlaps == NULL)
        return true;
    size_t size = 2 * (size_t)clobbers->overlaps->count * sizeof(contents);
    if (tl_scratch_reserve(&clobbers->tiles, size) == NULL)
        return false;
    memset(clobbers->tiles.data, 0, size);
    return true;
}

static tl_footprint bytes_of(const tl_use *use)
{
    if (!tl_view_is_boxed(use->view)) {
        tl_footprints all = tl_footprints_of(use->view, use->offset);
        if (all.count == 1)
            return all.first;
    }
    return (tl_footprint){use->offset, (int64_t)tl_view_span(use->view), 0, 1};
}

static bool meet(const tl_footprint *a, const tl_footprint *b)
{
    tl_range shared;
    return tl_footprints_meet(a, b, &shared);
}

/* The one of the declaration's tiles that the bytes belong to, or -1. Its tiles may overlap too. */
static int64_t tile_with(const tl_overlaps *overlaps, const tl_declaration *declaration,
                         const tl_footprint *bytes)
{
    for (uint32_t i = declaration->count; i-- > 0;) {
        const tl_declared_tile *tile = &overlaps->tiles[declaration->tiles[i]];
        if (tile->first_byte <= bytes->start && tl_footprint_end(bytes) <= tile->end_byte)
            return declaration->tiles[i];
    }
    return -1;
}

static void report(const tl_overlaps *overlaps, const contents *all, uint32_t victim,
                   const touch *read)
{
    const touch *write = &all[victim].clobbered;
    const tl_declared_tile *ours = &overlaps->tiles[victim];
    const tl_declared_tile *theirs = &overlaps->tiles[all[victim].culprit];
    tl_origin origin = tl_origin_on(read->core, read->instr);
    tl_evidence evidence = {.other = tl_origin_on(write->core, write->instr),
                            .memory = read->core->buffer[ours->space].name};
    origin.evidence = &evidence;
    if (tl_count_again(read->core->report, origin, TL_CLOBBERED_TILE))
        return;
    tl_range shared = {0};
    tl_footprints_meet(&read->bytes, &write->bytes, &shared);
    tl_phrase note = {""}, other_note = {""};
    tl_phrase name = tl_operand_phrase(read->instr, read->operand);
    tl_phrase other = tl_operand_phrase(write->instr, write->operand);
    tl_phrase_add(&note, "reads a tile at %s[0x%x, 0x%x)", evidence.memory, ours->first_byte,
                  ours->end_byte);
    tl_phrase_add(&other_note, "writes a tile at %s[0x%x, 0x%x)", evidence.memory,
                  theirs->first_byte, theirs->end_byte);
    evidence.note = note.text;
    evidence.other_note = other_note.text;
    evidence.first_byte = shared.first;
    evidence.end_byte = shared.end;
    bool is_lower = ours->first_byte <= theirs->first_byte;
    tl_note_finding(read->core->report, origin, TL_CLOBBERED_TILE,
                    "%s no longer holds what line %d wrote to it: %s shares its bytes, and has "
                    "been written since" TL_HINT
                    "move %s to free bytes, at 0x%x or later; for two views of the same data, use "
                    "a slice or pl.reinterpret",
                    name.text, all[victim].written.instr->place->line, other.text,
                    is_lower ? other.text : name.text, (is_lower ? ours : theirs)->end_byte);
}

static void follow_read(const tl_overlaps *overlaps, contents *all, uint32_t at, const touch *read)
{
    const tl_declared_tile *tile = &overlaps->tiles[at];
    contents *own = &all[at];
    own->is_used_here = true;
    for (uint32_t i = tile->first_neighbour; i < tile->end_neighbour; i++) {
        contents *other = &all[i];
        if (other->written.instr != NULL && !other->is_used)
            other->is_used = meet(&other->written.bytes, &read->bytes);
        if (other->suspect.instr != NULL && other->culprit == at) {
            report(overlaps, all, i, &other->suspect);
            other->clobbered.instr = other->suspect.instr = NULL;
        }
    }
    if (own->clobbered.instr == NULL || !meet(&own->clobbered.bytes, &read->bytes) ||
        !meet(&own->written.bytes, &read->bytes))
        return;
    if (tl_tiles_cross(tile, &overlaps->tiles[own->culprit]) || all[own->culprit].is_used_here) {
        report(overlaps, all, at, read);
        own->clobbered.instr = NULL; /* Its later reads have the same cause. */
    } else if (own->suspect.instr == NULL) {
        own->suspect = *read;
    }
}

/* Whether a write through `tile` is one through a view of the clobbered tile, which fills it anew.
 */
static bool refills(const tl_overlaps *overlaps, const contents *all, uint32_t victim,
                    const tl_declared_tile *tile, const touch *write)
{
    const tl_declared_tile *ours = &overlaps->tiles[victim];
    return all[victim].clobbered.instr != NULL &&
           tl_tiles_cross(ours, &overlaps->tiles[all[victim].culprit]) &&
           !tl_tiles_cross(ours, tile) && meet(&all[victim].clobbered.bytes, &write->bytes) &&
           meet(&all[victim].written.bytes, &write->bytes);
}

static void follow_write(const tl_overlaps *overlaps, contents *all, uint32_t at,
                         const touch *write)
{
    const tl_declared_tile *tile = &overlaps->tiles[at];
    for (uint32_t i = tile->first_neighbour; i < tile->end_neighbour; i++) {
        contents *other = &all[i];
        const tl_declared_tile *neighbour = &overlaps->tiles[i];
        if (i != at && refills(overlaps, all, i, tile, write))
            other->written.instr = other->clobbered.instr = NULL;
        if (i == at || other->written.instr == NULL || other->clobbered.instr != NULL ||
            !meet(&other->written.bytes, &write->bytes))
            continue;
        if (tl_tiles_cross(tile, neighbour) ||
            (tl_tiles_coincide(tile, neighbour) && !other->is_used &&
             tl_footprint_covers(&write->bytes, &other->written.bytes))) {
            other->clobbered = *write;
            other->culprit = at;
        }
    }
    contents *own = &all[at];
    tl_footprint before = own->written.bytes;
    bool goes_on = own->written.instr == write->instr && own->clobbered.instr == NULL &&
                   before.rows + write->bytes.rows == 2 &&
                   tl_footprint_end(&before) == write->bytes.start;
    own->written = *write;
    if (goes_on) /* Threads and scalar loops fill a tile element by element. */
        own->written.bytes = (tl_footprint){before.start, before.bytes + write->bytes.bytes, 0, 1};
    own->is_used = own->is_used_here = false;
    own->clobbered.instr = own->suspect.instr = NULL;
}

/* An access that cannot be traced to one declaration may be any tile's own. */
static void forget(const tl_overlaps *overlaps, contents *all, const tl_use *use)
{
    int64_t end = use->offset + (int64_t)tl_view_span(use->view);
    for (uint32_t i = 0; i < overlaps->count; i++) {
        const tl_declared_tile *tile = &overlaps->tiles[i];
        if (tile->space != use->view->memory->space || tile->end_byte <= use->offset ||
            tile->first_byte >= end)
            continue;
        all[i].is_used = true;
        if (use->writes)
            all[i].written.instr = all[i].clobbered.instr = all[i].suspect.instr = NULL;
    }
}

void tl_check_clobbers(tl_clobbers *clobbers, const tl_core *core, const tl_use *use)
{
    const tl_overlaps *overlaps = clobbers->overlaps;
    const tl_value *handle = &use->instr->arg[use->operand];
    const tl_declaration *declaration =
        handle->form == TL_REGISTER ? overlaps->declaration_of[core->kind][handle->reg->index]
                                    : NULL;
    if (declaration != NULL && declaration->count == 0)
        return;
    bool is_second = tl_owner_of(core, use->view->memory) == TL_CORES_PER_BLOCK - 1;
    contents *all = (contents *)clobbers->tiles.data + (is_second ? overlaps->count : 0);
    touch now = {use->instr, core, use->operand, bytes_of(use)};
    int64_t at = declaration != NULL ? tile_with(overlaps, declaration, &now.bytes) : -1;
    if (at < 0)
        forget(overlaps, all, use);
    else if (use->writes)
        follow_write(overlaps, all, (uint32_t)at, &now);
    else
        follow_read(overlaps, all, (uint32_t)at, &now);
}
