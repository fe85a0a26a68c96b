/* Order through atomics. A launch may have any number of blocks, so no clock can list them all.
 * Instead each atomic write, and each read of one, adds a link to a graph that leads back to all
 * the work that came before it. */
#ifndef TL_OBSERVERS_RACES_ATOMICS_H
#define TL_OBSERVERS_RACES_ATOMICS_H

#include "observers/races/clocks.h"

enum { TL_NO_BLOCK = -1 };

/* Links are numbered from 1, as they are made. */
typedef struct tl_link_record {
    tl_clock clock;    /* Its `heard` are earlier links. */
    uint32_t previous; /* One more: the write that this one updated or read. */
    int32_t block;     /* Whose agents the clock counts; TL_NO_BLOCK for a read. */
    int64_t reader;    /* The last core to have read it. */
    uint64_t search;   /* The last search to have come by, */
    uint32_t next;     /* and what that had yet to visit. */
} tl_link_record;

/* Starts as {0}. */
typedef struct tl_relay {
    tl_list links;
    struct tl_latest_write {
        const void *element;
        uint32_t link;
    } *latest; /* A hash table. */
    size_t slots;
    size_t elements;
    uint64_t searches;
} tl_relay;

void tl_relay_free(tl_relay *relay);

static inline tl_link_record *tl_link_at(const tl_relay *relay, uint32_t number)
{
    return (tl_link_record *)relay->links.items + number - 1;
}

/* Returns its number, or 0 without memory. */
uint32_t tl_relay_add(tl_relay *relay, const tl_link_record *link);
/* Where the link of the element's latest write is kept; it starts as 0. NULL without memory. */
uint32_t *tl_relay_latest(tl_relay *relay, const void *element);
/* Whether the links that the clock has heard of lead to word that the access has ended. */
bool tl_relay_reaches(tl_relay *relay, const tl_clock *clock, const tl_access *earlier);

#endif
