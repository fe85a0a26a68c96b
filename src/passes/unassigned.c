#include "passes/passes.h"

#include <string.h>

/* Beyond these, the analysis would be slow, and all is taken to be unassigned at every label. That
 * only costs guards. */
enum { MOST_WORDS_OF_SETS = 1 << 22, MOST_SWEEPS = 32 };

/* Each set holds the registers that may be unassigned at one point. */
typedef struct analysis {
    tl_arena *arena;
    const tl_body *body;
    uint32_t *bit_of; /* In a set, by register. */
    size_t words;
    uint64_t **at_label; /* By position; NULL until a jump there is seen. */
    uint64_t *current;
    uint64_t *at_start; /* All that the code assigns. */
    bool assumes_all;
    bool grew; /* A jump backwards added to a label's set. */
    bool collecting;
    tl_unassigned_use *uses;
    size_t use_count;
} analysis;

static bool is_followed(const tl_register *reg)
{
    return (reg->type.kind & TL_HANDLES) || reg->is_variable;
}

static bool may_be_unassigned(const analysis *a, const tl_register *reg)
{
    return (a->current[a->bit_of[reg->index] / 64] >> (a->bit_of[reg->index] % 64)) & 1U;
}

static void set_unassigned(const analysis *a, const tl_register *reg, bool unassigned)
{
    uint64_t *word = &a->current[a->bit_of[reg->index] / 64];
    uint64_t bit = (uint64_t)1 << (a->bit_of[reg->index] % 64);
    *word = unassigned ? *word | bit : *word & ~bit;
}

static bool add_set(const analysis *a, uint64_t *to, const uint64_t *from)
{
    uint64_t added = 0;
    for (size_t i = 0; i < a->words; i++) {
        added |= from[i] & ~to[i];
        to[i] |= from[i];
    }
    return added != 0;
}

static void use(analysis *a, const tl_value *value, uint32_t position)
{
    for (uint32_t i = 0; value->form == TL_ITEMS && i < value->count; i++)
        use(a, &value->items[i], position);
    if (value->form != TL_REGISTER || !is_followed(value->reg) || !may_be_unassigned(a, value->reg))
        return;
    set_unassigned(a, value->reg, false);
    if (a->collecting) {
        a->uses = tl_arena_extend(a->arena, a->uses, a->use_count, sizeof *a->uses);
        a->uses[a->use_count++] = (tl_unassigned_use){position, value->reg};
    }
}

static void jump(analysis *a, uint32_t from, uint32_t to)
{
    if (a->assumes_all)
        return;
    if (a->at_label[to] == NULL)
        a->at_label[to] = tl_arena_alloc(a->arena, a->words * sizeof(uint64_t));
    a->grew |= add_set(a, a->at_label[to], a->current) && to <= from;
}

/* Every instruction is taken to fall through, which costs a few needless guards at most. */
static void step(analysis *a, uint32_t position)
{
    const tl_instr *instr = &a->body->code[position];
    bool follows_region = position > 0 && tl_is_function(instr[-1].op->family->closes);
    if (a->assumes_all && (instr->is_target || follows_region))
        memcpy(a->current, a->at_start, a->words * sizeof(uint64_t));
    else if (a->at_label[position] != NULL)
        add_set(a, a->current, a->at_label[position]);
    if (!tl_runs(instr))
        return;
    /* An unassigned value may be passed on; only using it is a fault. */
    bool passes_it_on = instr->op->family->reassigns && instr->op->family->flow == TL_FLOW_COPY &&
                        is_followed(instr->arg[0].reg) && may_be_unassigned(a, instr->arg[0].reg);
    for (int i = 0; !passes_it_on && tl_operand_of(instr, i)->name != NULL; i++) {
        use(a, &instr->arg[i], position);
        if (instr->arg[i].form == TL_TARGET)
            jump(a, position, (uint32_t)instr->arg[i].constant);
    }
    /* Threads, and a function that is queued, leave the core's own registers as they were. */
    if (instr->opened != NULL)
        jump(a, position, instr->opened->last + 1);
    for (uint32_t i = 0; i < instr->result_count; i++)
        if (is_followed(instr->result[i]))
            set_unassigned(a, instr->result[i], passes_it_on);
}

static void find_assigned(analysis *a)
{
    for (uint32_t i = 0; i < a->body->length; i++) {
        const tl_instr *instr = &a->body->code[i];
        for (uint32_t k = 0; k < instr->result_count; k++)
            if (is_followed(instr->result[k]))
                set_unassigned(a, instr->result[k], true);
    }
    memcpy(a->at_start, a->current, a->words * sizeof(uint64_t));
}

static void sweep(analysis *a)
{
    a->grew = false;
    memcpy(a->current, a->at_start, a->words * sizeof(uint64_t));
    for (uint32_t i = 0; i < a->body->length; i++)
        step(a, i);
}

size_t tl_find_unassigned_uses(tl_arena *arena, const tl_body *body, tl_unassigned_use **uses)
{
    uint32_t followed = 0, *bit_of = tl_arena_alloc(arena, body->register_count * sizeof *bit_of);
    for (uint32_t i = 0; i < body->register_count; i++)
        if (is_followed(body->registers[i]))
            bit_of[i] = followed++;

    analysis a = {.arena = arena, .body = body, .bit_of = bit_of, .words = (followed / 64) + 1};
    a.at_label = tl_arena_alloc(arena, (body->length + 1) * sizeof *a.at_label);
    a.current = tl_arena_alloc(arena, a.words * sizeof(uint64_t));
    a.at_start = tl_arena_alloc(arena, a.words * sizeof(uint64_t));
    find_assigned(&a);
    size_t labels = 0;
    for (uint32_t i = 0; i < body->length; i++)
        labels += body->code[i].is_target + (body->code[i].opened != NULL);
    a.grew = true;
    for (int n = 0; a.grew && n < MOST_SWEEPS && labels * a.words <= MOST_WORDS_OF_SETS; n++)
        sweep(&a);
    a.assumes_all = a.grew;
    a.collecting = true;
    sweep(&a);
    *uses = a.uses;
    return a.use_count;
}
