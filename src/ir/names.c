#include "ir/names.h"

#include <stdint.h>
#include <string.h>

struct tl_name_entry {
    const char *name;
    void *value;
};

static struct tl_name_entry *probe(const tl_names *names, const char *name)
{
    uint64_t hash = 0xcbf29ce484222325U; /* FNV-1a */
    for (const char *at = name; *at != 0; at++)
        hash = (hash ^ (unsigned char)*at) * 0x100000001b3U;
    for (hash ^= hash >> 32;; hash++) {
        struct tl_name_entry *entry = &names->entries[hash & (names->capacity - 1)];
        if (entry->name == NULL || strcmp(entry->name, name) == 0)
            return entry;
    }
}

static void grow(tl_names *names, tl_arena *arena)
{
    tl_names old = *names;
    names->capacity = old.capacity > 0 ? 4 * old.capacity : 64;
    names->entries = tl_arena_alloc(arena, names->capacity * sizeof *names->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].name != NULL)
            *probe(names, old.entries[i].name) = old.entries[i];
}

void **tl_names_at(tl_names *names, tl_arena *arena, const char *name)
{
    if (2 * names->count >= names->capacity)
        grow(names, arena);
    struct tl_name_entry *entry = probe(names, name);
    if (entry->name == NULL) {
        entry->name = name;
        names->count++;
    }
    return &entry->value;
}
