#include "ir/regions.h"

static const char *const function_names[] = {[TL_VECTOR_FUNCTION] = "a vector function",
                                             [TL_SIMT_FUNCTION] = "SIMT code"};

/* The regions that start at one position, longest first, are linked by `parent` until they nest. */
typedef struct finder {
    tl_arena *arena;
    const tl_body *body;
    tl_report *report;
    tl_region **starting_at;
} finder;

static tl_region *new_region(const finder *f, tl_region_kind kind, uint32_t first, uint32_t last)
{
    tl_region *region = tl_arena_alloc(f->arena, sizeof *region);
    *region = (tl_region){kind, first, last};
    return region;
}

static void list_region(const finder *f, tl_region *region)
{
    tl_region **place = &f->starting_at[region->first];
    while (*place != NULL && (*place)->last > region->last)
        place = &(*place)->parent;
    region->parent = *place;
    *place = region;
}

static bool open_region(const finder *f, uint32_t at, tl_region **open, const tl_region *function)
{
    tl_instr *instr = &f->body->code[at];
    tl_region_kind kind = instr->op->family->opens;
    if (tl_is_function(kind) && function != NULL)
        return tl_fail(f->report, tl_origin_of(instr), TL_INVALID_FORMAT, "`%s` cannot stand in %s",
                       instr->name, function_names[function->kind]);
    if (kind == TL_STAGE && open[kind] != NULL)
        return tl_fail(f->report, tl_origin_of(instr), TL_INVALID_OPERATION,
                       "a stage cannot call a stage" TL_HINT
                       "take @pl.pipeline.stage off the inner function");
    tl_region *region = new_region(f, kind, at + 1, f->body->length - 1);
    region->parent = open[kind];
    instr->opened = open[kind] = region;
    return true;
}

/* Each kind is matched by itself. A section may stay open, and a surplus end of a section or stage
 * means nothing. */
static bool match_brackets(const finder *f)
{
    tl_region *open[TL_LOOP] = {0};
    for (uint32_t at = 0; at < f->body->length; at++) {
        tl_instr *instr = &f->body->code[at];
        tl_region_kind closed = instr->op->family->closes;
        tl_region *function =
            open[TL_VECTOR_FUNCTION] != NULL ? open[TL_VECTOR_FUNCTION] : open[TL_SIMT_FUNCTION];
        instr->function = function;
        if (function != NULL)
            function->changes_state |= instr->op->family->changes_state;
        if (instr->op->family->opens != TL_NO_REGION && !open_region(f, at, open, instr->function))
            return false;
        tl_region *region = open[closed];
        if (region == NULL && tl_is_function(closed))
            return tl_fail(f->report, tl_origin_of(instr), TL_INVALID_FORMAT,
                           "`%s` stands outside %s", instr->name, function_names[closed]);
        if (region != NULL) {
            region->last = at;
            open[closed] = region->parent;
            list_region(f, region);
        }
    }
    for (int kind = TL_VECTOR_FUNCTION; kind < TL_LOOP; kind++)
        if (open[kind] != NULL && kind != TL_SECTION)
            return tl_fail(f->report, tl_origin_of(&f->body->code[open[kind]->first - 1]),
                           TL_INVALID_FORMAT, "%s starts here, but has no end",
                           kind == TL_STAGE ? "a stage" : function_names[kind]);
    return true;
}

static bool check_jump(const finder *f, const tl_instr *instr, int64_t target)
{
    const tl_region *there =
        target >= 0 && target < f->body->length ? f->body->code[target].function : NULL;
    return (target < 0 && !instr->op->family->returns) || there == instr->function ||
           tl_fail(f->report, tl_origin_of(instr), TL_INVALID_FORMAT,
                   "a jump crosses the bounds of %s",
                   function_names[(there != NULL ? there : instr->function)->kind]);
}

static bool is_unconditional(const tl_instr *jump) { return jump->arg[0].form == TL_TARGET; }

/* A loop reaches from a label to the last jump back to it. A condition's branch is what its jump
 * skips, and if that ends by jumping further on, what this jump skips is the other branch. */
static bool follow_jumps(const finder *f)
{
    const tl_body *body = f->body;
    bool *starts_loop = tl_arena_alloc(f->arena, body->length + 1);
    for (uint32_t at = body->length; at-- > 0;) {
        const tl_instr *instr = &body->code[at];
        int64_t target = instr->is_dropped ? -1 : tl_target_of(instr);
        if (!instr->is_dropped && !check_jump(f, instr, target))
            return false;
        if (target >= 0 && target <= at && !starts_loop[target]) {
            starts_loop[target] = true;
            list_region(f, new_region(f, TL_LOOP, (uint32_t)target, at));
        } else if (target > at + 1 && !is_unconditional(instr) && instr->result_count == 0) {
            const tl_instr *last = &body->code[target - 1];
            list_region(f, new_region(f, TL_BRANCH, at + 1, (uint32_t)target - 1));
            if (tl_target_of(last) > target && is_unconditional(last) &&
                (f->starting_at[target] == NULL || f->starting_at[target]->kind != TL_BRANCH))
                list_region(f, new_region(f, TL_BRANCH, (uint32_t)target,
                                          (uint32_t)tl_target_of(last) - 1));
        }
    }
    return true;
}

static const tl_register *counter_of(const tl_body *body, const tl_region *region)
{
    const tl_instr *last = &body->code[region->last];
    if (region->kind == TL_LOOP && last->result_count > 0 && last->function == NULL)
        return last->result[0];
    return region->parent != NULL ? region->parent->counter : NULL;
}

/* A jump out of a loop looks like a branch that reaches past the loop's end. So a region that does
 * not lie within the one around its start is left out of the tree. */
static void nest(const finder *f)
{
    tl_region *around = NULL;
    for (uint32_t at = 0; at < f->body->length; at++) {
        while (around != NULL && around->last < at)
            around = around->parent;
        for (tl_region *region = f->starting_at[at], *next = NULL; region != NULL; region = next) {
            next = region->parent;
            region->parent = around;
            region->counter = counter_of(f->body, region);
            if (around == NULL || region->last <= around->last)
                around = region;
        }
        f->body->code[at].region = around;
    }
}

bool tl_find_regions(tl_arena *arena, const tl_body *body, tl_report *report)
{
    finder f = {arena, body, report,
                tl_arena_alloc(arena, (body->length + 1) * sizeof(tl_region *))};
    if (!match_brackets(&f) || !follow_jumps(&f))
        return false;
    nest(&f);
    return true;
}
