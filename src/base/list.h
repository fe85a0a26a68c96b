/* An array that grows. */
#ifndef TL_BASE_LIST_H
#define TL_BASE_LIST_H

#include <stdlib.h>

/* Starts as {0}. `items` is the owner's to free(). */
typedef struct tl_list {
    void *items;
    size_t count;
    size_t capacity;
} tl_list;

/* Room for one more item, or NULL without memory. Earlier items may move. */
static inline void *tl_list_append(tl_list *list, size_t item_size)
{
    if (list->count == list->capacity) {
        size_t capacity = list->capacity > 0 ? 2 * list->capacity : 16;
        void *larger = realloc(list->items, capacity * item_size);
        if (larger == NULL)
            return NULL;
        list->items = larger;
        list->capacity = capacity;
    }
    return (char *)list->items + (item_size * list->count++);
}

#endif
