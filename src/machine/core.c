#include "machine/core.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE_BYTES = 4096 };

uint8_t *tl_scratch_grow(tl_scratch *scratch, size_t size)
{
    free(scratch->data);
    size = ((size / PAGE_BYTES) + 1) * PAGE_BYTES;
    scratch->data = aligned_alloc(PAGE_BYTES, size);
    scratch->size = scratch->data != NULL ? size : 0;
    return scratch->data;
}

bool tl_core_init(tl_core *core, tl_core_kind kind)
{
    int first = kind == TL_VECTOR_CORE ? TL_VEC : TL_MAT;
    int end = kind == TL_VECTOR_CORE ? TL_MAT : TL_DDR;
    size_t total = 0;
    for (int space = first; space < end; space++)
        total += tl_buffers[space].capacity;
    uint8_t *bytes = tl_scratch_reserve(&core->chip, total);
    if (bytes == NULL)
        return false;
    memset(bytes, TL_POISON, total); /* The host's freed memory must not show through. */
    core->kind = kind;
    for (int space = first; space < end; space++) {
        size_t size = tl_buffers[space].capacity;
        core->buffer[space] = (tl_memory){bytes, size, (tl_space)space, tl_space_names[space]};
        bytes += size;
    }
    return true;
}

void tl_core_release(tl_core *core)
{
    free(core->frame.data);
    free(core->chip.data);
    free(core->signal_queue.data);
    for (int i = 0; i < TL_SCRATCH_SLOTS; i++)
        free(core->scratch[i].data);
}
