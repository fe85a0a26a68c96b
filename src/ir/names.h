/* A map from names to pointers, living in an arena. */
#ifndef TL_IR_NAMES_H
#define TL_IR_NAMES_H

#include "base/arena.h"

typedef struct tl_names {
    struct tl_name_entry *entries;
    size_t count;
    size_t capacity;
} tl_names;

/* The pointer kept under `name`, NULL at first. It moves at the next call; `name` must not. */
void **tl_names_at(tl_names *names, tl_arena *arena, const char *name);

#endif
