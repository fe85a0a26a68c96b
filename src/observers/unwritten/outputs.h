/* Which bytes of the arguments marked pl.Output have been written. Only those that the kernel also
 * reads are followed. */
#ifndef TL_OBSERVERS_UNWRITTEN_OUTPUTS_H
#define TL_OBSERVERS_UNWRITTEN_OUTPUTS_H

#include "events/observer.h"

/* A bit for each byte, in a hash table of pages by host address, which aliases then share. */
typedef struct tl_written_bytes {
    struct tl_page **pages;
    size_t capacity;
    size_t count;
} tl_written_bytes;

/* A launch's. */
typedef struct tl_outputs {
    /* Co-scheduled blocks see each other's writes. Others cannot rely on them, and keep their own.
     */
    bool is_shared;
    tl_written_bytes shared;
    bool is_followed[]; /* By alias class. */
} tl_outputs;

/* Gives NULL if the launch has nothing to follow. False without memory. */
bool tl_find_outputs(const tl_run *run, tl_outputs **outputs);
void tl_written_bytes_clear(tl_written_bytes *written);

static inline bool tl_is_followed(const tl_outputs *outputs, const tl_memory *memory)
{
    return memory != NULL && memory->space == TL_DDR && outputs->is_followed[memory->alias_class];
}

/* The view's first element is `offset` bytes into its memory. What lies outside counts as written.
 */

/* False without memory. */
bool tl_mark_written(tl_written_bytes *written, const tl_view *view, int64_t offset);
/* Returns whether any byte is unwritten. `cells` may be NULL, or has a clean one for each byte. */
bool tl_find_unwritten(const tl_written_bytes *written, const tl_view *view, int64_t offset,
                       tl_cell *cells);

#endif
