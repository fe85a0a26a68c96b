#include "ir/overlaps.h"

#include <stdlib.h>
#include <string.h>

#include "ir/group_plan.h"
#include "ir/variables.h"
#include "passes/passes.h"

/* Each access looks at all the tiles of its cluster, so a larger one is not followed. */
enum { LARGEST_CLUSTER = 64, MOST_TILES = 1 << 14 };

typedef struct listed {
    tl_declared_tile tile;
    tl_declaration *declaration;
} listed;

typedef struct finder {
    tl_arena *arena;
    listed *list;
    uint32_t count;
} finder;

static tl_declaration *list_tiles(finder *f, const tl_instr *maker)
{
    const tl_group_plan *plan = tl_group_plan_of(maker);
    const tl_type *type = &maker->result[0]->type;
    tl_declaration *declaration = tl_arena_alloc(f->arena, sizeof *declaration);
    uint32_t depth = plan != NULL ? plan->depth : 1;
    if (f->count + depth > MOST_TILES)
        return NULL;
    declaration->tiles = tl_arena_alloc(f->arena, depth * sizeof *declaration->tiles);
    for (uint32_t i = 0; i < depth; i++) {
        uint32_t first = plan != NULL ? plan->slots[i].address : type->first_byte;
        f->list = tl_arena_extend(f->arena, f->list, f->count, sizeof *f->list);
        f->list[f->count++] =
            (listed){{maker, type->tile->space, first, first + type->tile->bytes}, declaration};
    }
    return declaration;
}

static const tl_declaration **list_declarations(finder *f, const tl_body *body)
{
    const tl_declaration **of =
        (const tl_declaration **)tl_arena_alloc(f->arena, (body->register_count + 1) * sizeof *of);
    for (const tl_instr *at = body->code; at < body->code + body->length; at++)
        if (tl_runs(at) && at->result_count > 0 && at->result[0]->type.maker == at->result[0] &&
            at->result[0]->assignments == 1 && tl_parent_handle(at) == NULL)
            of[at->result[0]->index] = list_tiles(f, at);
    return of;
}

/* Whether `declaration` is that of all that is assigned to the variable. */
static bool is_only_source(const tl_register *reg, const tl_declaration *declaration,
                           const tl_declaration **of)
{
    for (const tl_site *site = reg->definitions; site != NULL; site = site->next) {
        const tl_register *parent = tl_parent_handle(site->instr);
        if (parent == NULL || of[parent->index] != declaration)
            return false;
    }
    return true;
}

static void follow_handles(const tl_body *body, const tl_declaration **of)
{
    for (const tl_instr *at = body->code; at < body->code + body->length; at++) {
        const tl_register *parent = at->is_dropped ? NULL : tl_parent_handle(at);
        if (parent != NULL && at->result[0]->definitions->instr == at &&
            is_only_source(at->result[0], of[parent->index], of))
            of[at->result[0]->index] = of[parent->index];
    }
}

static int by_address(const void *left, const void *right)
{
    const tl_declared_tile *a = &((const listed *)left)->tile, *b = &((const listed *)right)->tile;
    int64_t differences[] = {(int64_t)a->space - b->space, (int64_t)a->first_byte - b->first_byte,
                             (int64_t)a->end_byte - b->end_byte,
                             (int64_t)a->maker->order - b->maker->order};
    for (size_t i = 0; i < sizeof differences / sizeof *differences; i++)
        if (differences[i] != 0)
            return differences[i] < 0 ? -1 : 1;
    return 0;
}

/* A declaration outside the sections is compiled for both kinds of core. */
static bool is_same_tile(const tl_declared_tile *a, const tl_declared_tile *b)
{
    return tl_tiles_coincide(a, b) && a->maker->place == b->maker->place &&
           strcmp(a->maker->result[0]->name, b->maker->result[0]->name) == 0;
}

static bool has_suspects(const listed *cluster, uint32_t count)
{
    for (const listed *a = cluster; count <= LARGEST_CLUSTER && a < cluster + count; a++)
        for (const listed *b = cluster; b < a; b++)
            if (tl_tiles_cross(&a->tile, &b->tile) ||
                (tl_tiles_coincide(&a->tile, &b->tile) && !is_same_tile(&a->tile, &b->tile)))
                return true;
    return false;
}

static void keep_cluster(tl_arena *arena, tl_overlaps *overlaps, const listed *cluster,
                         uint32_t count)
{
    uint32_t first = overlaps->count;
    for (const listed *each = cluster; each < cluster + count; each++) {
        uint32_t at = first;
        while (at < overlaps->count && !is_same_tile(&overlaps->tiles[at], &each->tile))
            at++;
        if (at == overlaps->count) {
            overlaps->tiles = tl_arena_extend(arena, overlaps->tiles, at, sizeof *overlaps->tiles);
            overlaps->tiles[overlaps->count++] = each->tile;
        }
        each->declaration->tiles[each->declaration->count++] = at;
    }
    for (uint32_t at = first; at < overlaps->count; at++) {
        overlaps->tiles[at].first_neighbour = first;
        overlaps->tiles[at].end_neighbour = overlaps->count;
    }
}

void tl_find_tile_overlaps(tl_program *program)
{
    finder f = {&program->arena};
    tl_overlaps *overlaps = tl_arena_alloc(f.arena, sizeof *overlaps);
    for (int kind = 0; kind < TL_CORE_KINDS; kind++)
        overlaps->declaration_of[kind] = list_declarations(&f, &program->body[kind]);
    if (f.count > 0)
        qsort(f.list, f.count, sizeof *f.list, by_address);
    for (uint32_t first = 0, end = 0; first < f.count; first = end) {
        uint32_t reach = f.list[first].tile.end_byte;
        for (end = first + 1; end < f.count && f.list[end].tile.space == f.list[first].tile.space &&
                              f.list[end].tile.first_byte < reach;
             end++)
            reach = f.list[end].tile.end_byte > reach ? f.list[end].tile.end_byte : reach;
        if (has_suspects(&f.list[first], end - first))
            keep_cluster(f.arena, overlaps, &f.list[first], end - first);
    }
    if (overlaps->count == 0)
        return;
    for (int kind = 0; kind < TL_CORE_KINDS; kind++)
        follow_handles(&program->body[kind], overlaps->declaration_of[kind]);
    program->overlaps = overlaps;
}
