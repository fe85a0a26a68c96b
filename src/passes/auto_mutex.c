/* Chooses the ids of mutex_ids="auto", and makes ops lock their tiles. Tiles that lie inside each
 * other form trees. Each leaf gets one id, and every other tile holds those of the tiles in it. */
#include <stdlib.h>

#include "ir/group_plan.h"
#include "passes/passes.h"

typedef struct node {
    tl_space space;
    uint32_t first_byte, end_byte;
    uint32_t position; /* Among the body's slots. */
    bool automatic;
    uint32_t *ids;

    struct node *parent; /* The smallest tile around it. */
    uint32_t allowed;    /* A tile with ids of the kernel's choice lends only those. */
    bool has_children;
    bool is_twin; /* It has its parent's bytes, and takes its ids. */
} node;

/* A core locks only its own buffers. With `nodes` NULL, this only counts. */
static size_t list_slots(const tl_body *body, tl_core_kind kind, node *nodes)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < body->length; i++) {
        tl_group_plan *plan = tl_group_plan_of(&body->code[i]);
        if (plan == NULL || (plan->type->space == TL_VEC) != (kind == TL_VECTOR_CORE) ||
            (!plan->has_automatic_ids && plan->slots[0].mutex_ids == 0))
            continue;
        for (tl_group_slot *slot = plan->slots; slot < plan->slots + plan->depth; slot++, count++)
            if (nodes != NULL)
                nodes[count] = (node){.space = plan->type->space,
                                      .first_byte = slot->address,
                                      .end_byte = slot->address + plan->type->bytes,
                                      .position = count,
                                      .automatic = plan->has_automatic_ids,
                                      .ids = &slot->mutex_ids};
    }
    return count;
}

static int outer_first(const void *left, const void *right)
{
    const node *a = left, *b = right;
    if (a->space != b->space)
        return a->space < b->space ? -1 : 1;
    if (a->first_byte != b->first_byte)
        return a->first_byte < b->first_byte ? -1 : 1;
    if (a->end_byte != b->end_byte)
        return a->end_byte > b->end_byte ? -1 : 1;
    if (a->automatic != b->automatic)
        return a->automatic ? 1 : -1;
    return a->position < b->position ? -1 : a->position > b->position;
}

static void find_parents(node *nodes, size_t count, uint32_t free_ids)
{
    node *around = NULL;
    for (node *n = nodes; n < nodes + count; n++) {
        while (around != NULL && (around->space != n->space || around->end_byte < n->end_byte))
            around = around->parent;
        n->parent = around;
        n->allowed = free_ids;
        if (around != NULL) {
            n->allowed = around->automatic ? around->allowed : *around->ids;
            n->is_twin = n->automatic && around->first_byte == n->first_byte &&
                         around->end_byte == n->end_byte;
            around->has_children |= !n->is_twin;
        }
        if (!n->is_twin)
            around = n;
    }
}

/* Once the ids run out they are shared, which only adds order. */
static uint32_t take_least_used(uint32_t *uses, uint32_t allowed)
{
    int best = __builtin_ctz(allowed);
    for (int id = best + 1; id < TL_MUTEX_IDS; id++)
        if ((allowed & TL_BIT(id)) && uses[id] < uses[best])
            best = id;
    uses[best]++;
    return TL_BIT(best);
}

static void choose_ids(tl_program *program, tl_core_kind kind)
{
    const tl_body *body = &program->body[kind];
    size_t count = list_slots(body, kind, NULL);
    if (count == 0)
        return;
    node *nodes = tl_arena_alloc(&program->arena, count * sizeof *nodes);
    list_slots(body, kind, nodes);
    qsort(nodes, count, sizeof *nodes, outer_first);
    uint32_t free_ids = ~body->named_mutex_ids;
    find_parents(nodes, count, free_ids != 0 ? free_ids : UINT32_MAX);

    uint32_t uses[TL_MUTEX_IDS] = {0};
    for (int alone = 0; alone < 2; alone++)
        for (node *n = nodes; n < nodes + count; n++)
            if (n->automatic && !n->has_children && !n->is_twin && (n->parent == NULL) == alone)
                *n->ids = take_least_used(uses, n->allowed);
    for (size_t i = count; i-- > 0;)
        if (nodes[i].parent != NULL && nodes[i].parent->automatic)
            *nodes[i].parent->ids |= *nodes[i].ids;
    for (node *n = nodes; n < nodes + count; n++)
        if (n->is_twin)
            *n->ids = *n->parent->ids;
}

static void lock_tiles(tl_instr *instr)
{
    if (tl_is_function(instr->op->family->opens))
        instr->locks = TL_BIT(0);
    for (int i = 0; instr->op->family->run != NULL && tl_operand_of(instr, i)->name != NULL; i++)
        if (tl_kind_of(&instr->arg[i]) == TL_TILE && instr->arg[i].keyword == NULL &&
            !(instr->never_locks & TL_BIT(i)))
            instr->locks |= TL_BIT(i);
}

void tl_add_mutexes(tl_program *program)
{
    for (int kind = 0; program->auto_mutex && kind < TL_CORE_KINDS; kind++) {
        choose_ids(program, (tl_core_kind)kind);
        for (uint32_t i = 0; i < program->body[kind].length; i++)
            lock_tiles(&program->body[kind].code[i]);
    }
}
