/* Flags, locks, events between cores, and the scalar cache. */
#include "machine/flag_pairs.h"
#include "rules/checks.h"

static int64_t choice_of(const tl_judge *judge, const char *name)
{
    return judge->instr->arg[tl_operand_named(judge, name)].constant;
}

static void check_flag_pair(const tl_judge *judge)
{
    tl_pipe from = (tl_pipe)choice_of(judge, "set_pipe"),
            to = (tl_pipe)choice_of(judge, "wait_pipe");
    if (!tl_flag_can_join(judge->core_kind, from, to))
        tl_breach(judge, "on a %s core, a flag from %s can go to %s, but not to %s",
                  tl_core_kind_names[judge->core_kind], tl_pipe_names[from],
                  tl_set_phrase(tl_flag_wait_pipes(judge->core_kind, from), tl_pipe_names).text,
                  tl_pipe_names[to]);
}

static void check_id_is_no_bool(const tl_judge *judge)
{
    const char *name = tl_operand_named(judge, "event_id") >= 0 ? "event_id" : "mutex_id";
    if (tl_type_named(judge, name)->dtype == TL_BOOL)
        tl_breach(judge, "`%s` is a bool", name);
}

static void check_dcci_offset(const tl_judge *judge)
{
    const tl_value *offset = &judge->instr->arg[tl_operand_named(judge, "offset")];
    const tl_type *target = tl_type_named(judge, "target");
    const char *name = tl_name_of(judge->instr, tl_operand_named(judge, "target"));
    if (offset->form != TL_ITEMS)
        return;
    if (target->kind == TL_TILE)
        tl_breach(judge, "`%s` is a tile, so `offset` cannot be a list", name);
    else if ((int)offset->count != target->rank)
        tl_breach(judge, "`%s` has rank %d, but `offset` has length %u", name, target->rank,
                  offset->count);
}

static void check_workspaces(const tl_judge *judge)
{
    enum { TENSOR, VEC_TILE, MAT_TILE, CORE_COUNT, OTHER_TILE, KINDS };
    enum { AIV_ONLY, AIC_ONLY };
    enum { HARD };
    const tl_value *list = &judge->instr->arg[tl_operand_named(judge, "workspaces")];
    if (choice_of(judge, "mode") == HARD) {
        if (list->count > 0)
            tl_breach(judge, "mode HARD takes no workspaces");
        return;
    }
    int given[KINDS] = {0};
    for (uint32_t i = 0; i < list->count; i++) {
        const tl_type *type = &list->items[i].reg->type;
        if (type->kind != TL_TILE)
            given[type->kind == TL_SCALAR ? CORE_COUNT : TENSOR]++;
        else if (type->tile->space == TL_VEC || type->tile->space == TL_MAT)
            given[type->tile->space == TL_VEC ? VEC_TILE : MAT_TILE]++;
        else
            given[OTHER_TILE]++;
    }
    bool has_vector = choice_of(judge, "core_type") != AIC_ONLY;
    bool has_cube = choice_of(judge, "core_type") != AIV_ONLY;
    if (given[TENSOR] != 1 || given[VEC_TILE] != has_vector || given[MAT_TILE] != has_cube ||
        given[CORE_COUNT] > 1 || given[OTHER_TILE] > 0)
        tl_breach(judge, "`workspaces` must be one tensor, %s%sand at most one count of cores",
                  has_vector ? "one Vec tile, " : "", has_cube ? "one Mat tile, " : "");
}

#define FLAGS "system.sync_src system.sync_dst"
#define LOCKS "system.mutex_lock system.mutex_unlock"
#define EVENTS "system.set_cross_core system.wait_cross_core"

const tl_rule tl_sync_rules[] = {
    {"sync-one-pipe", FLAGS " " LOCKS " " EVENTS,
     "A flag, a lock or an event names single pipes, not ALL.", TL_INVALID_ARGUMENT, TL_ALWAYS,
     TL_FROM_UNIT_TEST, "test_system_ops.py", .is_fatal = true},
    {"sync-id-type", FLAGS " " LOCKS, "The id of a flag or a lock is an integer, not a bool.",
     TL_INVALID_TYPE, TL_SINCE_2026_12, TL_FROM_UNIT_TEST, "test_system_ops.py",
     check_id_is_no_bool},
    {"flag-two-pipes", FLAGS, "A flag joins two different pipes that one kind of core has.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_UNIT_TEST, "test_system_ops.py", .is_fatal = true},
    {"flag-pair", FLAGS,
     "On the cube core, no flag goes from S to M, MTE1 or FIX, from MTE1 to S, from M to MTE3, or "
     "from MTE3 to M or FIX.",
     TL_NOT_SUPPORTED, TL_SINCE_2026_12, TL_FROM_UNIT_TEST, "test_system_ops.py", check_flag_pair,
     .hint = "use a mutex id or pl.system.bar_all(), or two flags by way of MTE2"},
    {"flag-id", FLAGS, "A flag's id is in 0..7.", TL_OUT_OF_RANGE, TL_ALWAYS, TL_FROM_UNIT_TEST,
     "test_system_ops.py", .is_fatal = true},
    {"lock-id", LOCKS, "A lock's id is in 0..31.", TL_OUT_OF_RANGE, TL_ALWAYS, TL_FROM_UNIT_TEST,
     "test_system_ops.py", .is_fatal = true},
    {"lock-options", LOCKS, "A lock takes only its pipe and its id.", TL_INVALID_ARGUMENT,
     TL_SINCE_2026_12, TL_FROM_UNIT_TEST, "test_system_ops.py", tl_check_left_out,
     "mode max_mutex_id mutex_ids", .hint = "leave it out"},
    {"event-id", EVENTS, "A constant id of an event is in 0..15.", TL_OUT_OF_RANGE, TL_ALWAYS,
     TL_FROM_FRONT_END, "system_ops.py", .is_fatal = true},
    {"event-scalar-pipe", "system.set_cross_core",
     "Pipe S sets only INTRA_BLOCK and UNICAST_BLOCK events.", TL_INVALID_ARGUMENT, TL_ALWAYS,
     TL_FROM_FRONT_END, "system_ops.py", .is_fatal = true},
    {"event-subblock-pipe", EVENTS, "An INTER_SUBBLOCK event is on a pipe of a vector core.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_MANUAL, "set_cross_core.md", .is_fatal = true},
    {"sync-all-options", "system.sync_all", "`sync_all` takes only `core_type`.",
     TL_INVALID_ARGUMENT, TL_SINCE_2026_12, TL_FROM_UNIT_TEST, "test_system_ops.py",
     tl_check_left_out, "workspaces mode", .hint = "leave it out"},
    {"sync-all-workspaces", "system.sync_all",
     "Mode HARD has no workspaces. Mode SOFT has a tensor, and a tile for each kind of core that "
     "it gathers.",
     TL_INVALID_ARGUMENT, TL_UNTIL_2026_08, TL_FROM_FRONT_END, "sync.cpp", check_workspaces},
    {"dcci-offset", "system.dcci", "The offset is one number or, in a tensor, one for each axis.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_MANUAL, "dcci.md", check_dcci_offset},
    {"nop-cycles", "system.nop simt.nop", "A delay is from 0 to 2147483647 cycles.",
     TL_OUT_OF_RANGE, TL_ALWAYS, TL_FROM_MANUAL, "nop.md", .is_fatal = true},
    {"icache-preload-length", "system.icache_preload",
     "A constant length is at most 7 on a vector core, and 15 on the cube.", TL_OUT_OF_RANGE,
     TL_ALWAYS, TL_FROM_MANUAL, "icache_preload.md", .is_fatal = true},
    {0},
};
