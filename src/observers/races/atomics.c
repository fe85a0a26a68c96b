#include "observers/races/atomics.h"

enum { FIRST_SLOTS = 64 };

void tl_relay_free(tl_relay *relay)
{
    free(relay->links.items);
    free(relay->latest);
}

uint32_t tl_relay_add(tl_relay *relay, const tl_link_record *link)
{
    tl_link_record *added =
        relay->links.count < UINT32_MAX ? tl_list_append(&relay->links, sizeof *added) : NULL;
    if (added == NULL)
        return 0;
    *added = *link;
    return (uint32_t)relay->links.count;
}

static struct tl_latest_write *slot_of(struct tl_latest_write *table, size_t slots,
                                       const void *element)
{
    size_t at = (size_t)(((uintptr_t)element * UINT64_C(0x9E3779B97F4A7C15)) >> 32);
    while (table[at % slots].element != NULL && table[at % slots].element != element)
        at++;
    return &table[at % slots];
}

static bool grow(tl_relay *relay)
{
    size_t slots = relay->slots > 0 ? 2 * relay->slots : FIRST_SLOTS;
    struct tl_latest_write *table = calloc(slots, sizeof *table);
    if (table == NULL)
        return false;
    for (size_t i = 0; i < relay->slots; i++)
        if (relay->latest[i].element != NULL)
            *slot_of(table, slots, relay->latest[i].element) = relay->latest[i];
    free(relay->latest);
    relay->latest = table;
    relay->slots = slots;
    return true;
}

uint32_t *tl_relay_latest(tl_relay *relay, const void *element)
{
    if (2 * relay->elements >= relay->slots && !grow(relay))
        return NULL;
    struct tl_latest_write *slot = slot_of(relay->latest, relay->slots, element);
    relay->elements += slot->element == NULL;
    slot->element = element;
    return &slot->link;
}

/* A link that was made before the access cannot tell of its end, nor can any behind it. */
static void plan_visit(const tl_relay *relay, uint32_t *to_visit, uint32_t number,
                       const tl_access *earlier)
{
    if (number <= earlier->links || tl_link_at(relay, number)->search == relay->searches)
        return;
    tl_link_at(relay, number)->search = relay->searches;
    tl_link_at(relay, number)->next = *to_visit;
    *to_visit = number;
}

bool tl_relay_reaches(tl_relay *relay, const tl_clock *clock, const tl_access *earlier)
{
    uint32_t to_visit = 0;
    relay->searches++;
    for (;;) {
        for (int i = 0; i < TL_CORES_PER_BLOCK; i++)
            plan_visit(relay, &to_visit, clock->heard[i], earlier);
        if (to_visit == 0)
            return false;
        const tl_link_record *link = tl_link_at(relay, to_visit);
        clock = &link->clock;
        if (link->block == earlier->block && clock->of[earlier->agent] >= earlier->epoch)
            return true;
        to_visit = link->next;
        plan_visit(relay, &to_visit, link->previous, earlier);
    }
}
