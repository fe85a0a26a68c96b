#include "base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/red_zones.h"

enum { CHUNK_BYTES = 16 << 10, FIRST_CAPACITY = 4 };

struct tl_chunk {
    struct tl_chunk *previous;
    size_t used;
    size_t size;
    alignas(max_align_t) unsigned char bytes[];
};

static void *fail(const tl_arena *arena)
{
    if (arena->on_failure != NULL)
        longjmp(*arena->on_failure, 1);
    return NULL;
}

void *tl_arena_alloc(tl_arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        return fail(arena);
    size_t wanted = size;
    size = (size + TL_RED_ZONE_BYTES + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    struct tl_chunk *chunk = arena->chunk;
    if (chunk == NULL || chunk->size - chunk->used < size) {
        size_t room = size > CHUNK_BYTES ? size : CHUNK_BYTES;
        chunk = calloc(1, sizeof *chunk + room);
        if (chunk == NULL)
            return fail(arena);
        chunk->previous = arena->chunk;
        chunk->size = room;
        arena->chunk = chunk;
        tl_forbid_bytes(chunk->bytes, room);
    }
    tl_allow_bytes(chunk->bytes + chunk->used, wanted);
    chunk->used += size;
    return chunk->bytes + chunk->used - size;
}

char *tl_arena_text(tl_arena *arena, const char *text, size_t size)
{
    char *copy = tl_arena_alloc(arena, size + 1);
    if (copy != NULL)
        memcpy(copy, text, size);
    return copy;
}

void *tl_arena_extend(tl_arena *arena, void *items, size_t count, size_t item_size)
{
    if (count == 0)
        return tl_arena_alloc(arena, FIRST_CAPACITY * item_size);
    if (count < FIRST_CAPACITY || (count & (count - 1)) != 0)
        return items;
    void *larger = tl_arena_alloc(arena, 2 * count * item_size);
    if (larger != NULL)
        memcpy(larger, items, count * item_size);
    return larger;
}

void tl_arena_free(tl_arena *arena)
{
    while (arena->chunk != NULL) {
        struct tl_chunk *previous = arena->chunk->previous;
        free(arena->chunk);
        arena->chunk = previous;
    }
}
