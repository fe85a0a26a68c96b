/* Rules for groups of tiles and their mutex ids. */
#include <stdlib.h>

#include "ir/group_plan.h"
#include "rules/checks.h"

static void check_auto_mutex(const tl_judge *judge)
{
    if (!judge->program->auto_mutex && tl_group_plan_of(judge->instr)->slots[0].mutex_ids != 0)
        tl_breach(judge, "this group has mutex_ids, but the kernel has auto_mutex=False");
}

static void check_empty_lists(const tl_judge *judge)
{
    const tl_instr *instr = judge->instr;
    for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++) {
        const char *name = tl_operand_of(instr, i)->name;
        if (tl_lists_name(judge->rule->operands, name) && instr->arg[i].form == TL_ITEMS &&
            instr->arg[i].count == 0)
            tl_breach(judge, "`%s` is an empty list", name);
    }
}

static void check_empty_slots(const tl_judge *judge)
{
    if (judge->instr->arg[tl_operand_named(judge, "mutex_ids")].count > 0 &&
        tl_group_plan_of(judge->instr)->slots[0].mutex_ids == 0)
        tl_breach(judge, "`mutex_ids` lists no id for a tile");
}

/* The numbers of ids that the tile which a `mov` or `pick` gives may have, as a set. It is empty if
 * nothing reads the tile, and at all but the first place that assigns it. */
static uint64_t merged_counts(const tl_judge *judge)
{
    const tl_register *tile = judge->instr->result_count > 0 ? judge->instr->result[0] : NULL;
    if (tile == NULL || tile->uses == NULL || !judge->program->auto_mutex ||
        __builtin_popcountll(tile->type.mutex_id_counts) < 2)
        return 0;
    /* A copy of a tile that is mixed already adds nothing. */
    const tl_value *source = &judge->instr->arg[0];
    bool is_copy = source->form == TL_REGISTER &&
                   source->reg->type.mutex_id_counts == tile->type.mutex_id_counts;
    return is_copy || tile->definitions->instr != judge->instr ? 0 : tile->type.mutex_id_counts;
}

static const char *merged_name(const tl_judge *judge)
{
    const char *name = judge->instr->result[0]->name;
    return name[0] != 0 ? name : "the tile";
}

static void check_merged_with_bare(const tl_judge *judge)
{
    if (merged_counts(judge) & 1U)
        tl_breach(judge, "`%s` has mutex ids on one path and none on another", merged_name(judge));
}

static void check_reinterpreted_slot(const tl_judge *judge)
{
    const tl_register *tile = judge->instr->arg[0].reg;
    if (tile->type.kind != TL_TILE || tile->assignments != 1 || tile->definitions == NULL)
        return;
    const tl_instr *maker = tile->definitions->instr;
    bool is_member = tl_kind_of(&maker->arg[0]) == TL_GROUP && tl_type_of(maker, 0)->length > 1;
    bool is_fixed = tl_operand_of(maker, 1)->name != NULL && maker->arg[1].form == TL_REGISTER &&
                    maker->arg[1].reg->constant;
    if (is_member && !is_fixed)
        tl_breach(judge, "which tile of `%s` it is given depends on the run", tl_name_of(maker, 0));
}

/* A tile with mutex ids. Its bounds count across all buffers. */
typedef struct extent {
    uint64_t first;
    uint64_t end;
    const tl_instr *instr;
    bool is_automatic;
} extent;

/* An outer tile comes before those inside it. */
static int compare_extents(const void *left, const void *right)
{
    const extent *a = left, *b = right;
    if (a->first != b->first)
        return a->first < b->first ? -1 : 1;
    if (a->end != b->end)
        return a->end > b->end ? -1 : 1;
    return (a->instr > b->instr) - (a->instr < b->instr);
}

static const tl_group_plan *plan_with_ids(const tl_instr *instr)
{
    const tl_group_plan *plan = instr->is_dropped ? NULL : tl_group_plan_of(instr);
    return plan != NULL && (plan->has_automatic_ids || plan->slots[0].mutex_ids != 0) ? plan : NULL;
}

/* Counts the body's tiles that have ids, and lists them unless `extents` is NULL. */
static size_t list_extents(const tl_body *body, extent *extents)
{
    size_t count = 0;
    for (uint32_t i = 0; i < body->length; i++) {
        const tl_group_plan *plan = plan_with_ids(&body->code[i]);
        for (uint32_t slot = 0; plan != NULL && slot < plan->depth; slot++, count++) {
            uint64_t first = ((uint64_t)plan->type->space << 32) + plan->slots[slot].address;
            if (extents != NULL)
                extents[count] = (extent){first, first + plan->type->bytes, &body->code[i],
                                          plan->has_automatic_ids};
        }
    }
    return count;
}

static bool is_first_automatic_group(const tl_judge *judge)
{
    if (!tl_group_plan_of(judge->instr)->has_automatic_ids)
        return false;
    for (const tl_instr *earlier = judge->instr; earlier != judge->body->code;) {
        const tl_group_plan *plan = plan_with_ids(--earlier);
        if (plan != NULL && plan->has_automatic_ids)
            return false;
    }
    return true;
}

/* One sweep judges all of a body's groups. The front of the list holds the tiles that are open. */
static void check_nesting(const tl_judge *judge)
{
    size_t count = is_first_automatic_group(judge) ? list_extents(judge->body, NULL) : 0, open = 0;
    if (count < 2)
        return;
    extent *extents = calloc(count, sizeof *extents);
    if (extents == NULL) {
        tl_fail_out_of_memory(judge->report);
        return;
    }
    list_extents(judge->body, extents);
    qsort(extents, count, sizeof *extents, compare_extents);
    for (size_t i = 0; i < count; i++) {
        extent tile = extents[i];
        for (; open > 0 && extents[open - 1].end < tile.end; open--) {
            const extent *other = &extents[open - 1];
            tl_judge at = *judge;
            at.instr = tile.is_automatic ? tile.instr : other->instr;
            if (other->end > tile.first && (tile.is_automatic || other->is_automatic))
                tl_breach(&at, "the tiles at [0x%x, 0x%x) and [0x%x, 0x%x) overlap in part",
                          (uint32_t)other->first, (uint32_t)other->end, (uint32_t)tile.first,
                          (uint32_t)tile.end);
        }
        extents[open++] = tile;
    }
    free(extents);
}

const tl_rule tl_group_rules[] = {
    {"group-depth", "make_tile_group",
     "A group has a `depth` or a list of `mutex_ids`, and if it has both they agree.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_UNIT_TEST, "test_buffer_manager.py", .is_fatal = true},
    {"group-ids-kind", "make_tile_group",
     "`mutex_ids` is \"auto\", None, or a list with an integer or a list of them for each tile.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_FRONT_END, "_buffer_parser.py", .is_fatal = true},
    {"group-slot-ids", "make_tile_group",
     "Each tile of a group has as many mutex ids as the others, and none twice.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_UNIT_TEST, "test_buffer_manager.py", .is_fatal = true},
    {"group-empty-slot", "make_tile_group", "A tile's list of mutex ids is not empty.",
     TL_INVALID_VAL, TL_ALWAYS, TL_FROM_FRONT_END, "_buffer_parser.py", check_empty_slots,
     .hint = "leave `mutex_ids` out, and pass `depth`"},
    {"group-auto-ids", "make_tile_group", "`mutex_ids=\"auto\"` needs `auto_mutex=True`.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_UNIT_TEST, "test_buffer_manager.py", .is_fatal = true},
    {"group-named-ids", "make_tile_group", "A list of `mutex_ids` needs `auto_mutex=True`.",
     TL_INVALID_OPERATION, TL_SINCE_2026_12, TL_FROM_UNIT_TEST, "_buffer_parser.py and its tests",
     check_auto_mutex, .hint = "pass `depth` in place of `mutex_ids`"},
    {"group-auto-overlap", "make_tile_group",
     "Where a tile with automatic mutex ids overlaps a tile of any group with ids, one lies wholly "
     "within the other.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_MANUAL, "make_tile_group.md", check_nesting,
     .hint = "move one of them, or name the mutex ids of both"},
    {"empty-event-ids", "make_tile_group make_tensor",
     "`fwd_ids` and `bwd_ids` are not empty lists.", TL_INVALID_ARGUMENT, TL_SINCE_2026_12,
     TL_FROM_FRONT_END, "_buffer_parser.py", check_empty_lists, "fwd_ids bwd_ids",
     .hint = "leave it out"},
    {"chosen-mutex-counts", "", "Tiles that are chosen at run time have equally many mutex ids.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_UNIT_TEST, "test_buffer_manager.py"},
    {"merged-bare-tile", "mov pick",
     "Tiles between which a kernel chooses at run time all have mutex ids, or none has.",
     TL_NAME_NOT_FOUND, TL_SINCE_2026_12, TL_FROM_UNIT_TEST,
     "test_parser_rejects_bound_unbound_merge", check_merged_with_bare,
     .hint = "take each of them from a group with `mutex_ids`"},
    {"reinterpret-slot", "reinterpret", "A tile that is reinterpreted has a constant address.",
     TL_INVALID_ARGUMENT, TL_SINCE_2026_12, TL_FROM_REPORT, "pypto-gym's notes, and block_ops.py",
     check_reinterpreted_slot, .hint = "reinterpret the whole group, whose view follows its turns"},
    {0},
};
