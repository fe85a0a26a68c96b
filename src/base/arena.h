/* Memory that is freed all at once. */
#ifndef TL_BASE_ARENA_H
#define TL_BASE_ARENA_H

#include <setjmp.h>
#include <stddef.h>

typedef struct tl_arena {
    struct tl_chunk *chunk;
    /* While set, a failed allocation jumps here and never returns NULL. That spares the parser
     * and every op's verifier a check; they own nothing outside the arena. */
    jmp_buf *on_failure;
} tl_arena;

/* Zeroed, and aligned for any type. */
void *tl_arena_alloc(tl_arena *arena, size_t size);
/* A terminated copy of text[0..size). */
char *tl_arena_text(tl_arena *arena, const char *text, size_t size);
/* Makes room for one more item in an array of `count` that only this function has sized. */
void *tl_arena_extend(tl_arena *arena, void *items, size_t count, size_t item_size);
void tl_arena_free(tl_arena *arena);

#endif
