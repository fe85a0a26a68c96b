/* Order between cores. */
#include "ops/sync/sync.h"

enum { INTER_BLOCK, INTER_SUBBLOCK, INTRA_BLOCK, UNICAST_BLOCK };
enum { AIV_ONLY, AIC_ONLY, MIX };

static const tl_enum mode_enum = {
    "CrossCoreSyncMode",
    (const char *const[]){"INTER_BLOCK", "INTER_SUBBLOCK", "INTRA_BLOCK", "UNICAST_BLOCK", NULL},
    "Which cores an event joins."};
static const tl_enum core_type_enum = {"SyncCoreType",
                                       (const char *const[]){"AIV_ONLY", "AIC_ONLY", "MIX", NULL},
                                       "Which cores sync_all gathers."};
static const tl_enum all_mode_enum = {"SyncAllMode", (const char *const[]){"HARD", "SOFT", NULL},
                                      "How the device carries out sync_all."};

enum { PIPE, EVENT_ID, MODE };
enum { SET, WAIT };

static bool verify_event(tl_verifier *v)
{
    tl_instr *instr = v->instr;
    int64_t mode = instr->arg[MODE].constant;
    instr->pipe = (tl_pipe)instr->arg[PIPE].constant;
    instr->cores = tl_cores_with_pipe(instr->pipe);
    if (mode == INTER_SUBBLOCK)
        instr->cores &= TL_BIT(TL_VECTOR_CORE);
    if (instr->cores == 0)
        return tl_refuse_by(v, "event-subblock-pipe",
                            "INTER_SUBBLOCK joins vector cores, which have no pipe %s",
                            tl_pipe_names[instr->pipe]);
    if (instr->op->kernel == SET && instr->pipe == TL_PIPE_S && mode < INTRA_BLOCK)
        return tl_refuse_by(v, "event-scalar-pipe",
                            "pipe S can set only INTRA_BLOCK and UNICAST_BLOCK events");
    v->program->synchronises = true;
    v->program->events_used |= tl_ids_of(instr, EVENT_ID);
    v->program->gathers_blocks |= mode == INTER_BLOCK;
    return tl_require_one_pipe(v, PIPE) &&
           tl_require_range_by(v, "event-id", "event_id", &instr->arg[EVENT_ID], 0,
                               TL_EVENT_IDS - 1);
}

tl_status tl_signal_in_block(tl_core *core, const tl_instr *instr, bool takes, uint32_t id,
                             bool picks_core)
{
    bool on_cube = core->kind == TL_CUBE_CORE;
    tl_edge signal = {
        TL_EDGE_SIGNAL,  instr, instr->pipe, takes, .channel = (int)(id % TL_EVENT_IDS),
        .owners = {core}};
    signal.channel += on_cube == takes ? TL_TO_CUBE_CHANNELS : TL_FROM_CUBE_CHANNELS;
    if (on_cube) {
        tl_core *vectors = &core->siblings[TL_CUBE_SIBLING + 1];
        signal.owners[0] = &vectors[id / TL_EVENT_IDS];
        signal.owners[1] = picks_core ? NULL : &vectors[1];
    }
    return tl_issue_edge(core, &signal);
}

static tl_status exec_event(tl_core *core, const tl_step *step)
{
    const tl_instr *instr = step->instr;
    int64_t mode = instr->arg[MODE].constant;
    bool takes = instr->op->kernel == WAIT;
    bool picks_core = core->kind == TL_CUBE_CORE && mode == UNICAST_BLOCK;
    uint32_t id = 0;
    if (!tl_read_id(core, step, EVENT_ID, picks_core ? 2 * TL_EVENT_IDS : TL_EVENT_IDS, &id))
        return TL_FAILED;
    if (mode != INTER_BLOCK && mode != INTER_SUBBLOCK)
        return tl_signal_in_block(core, instr, takes, id, picks_core);
    int first = mode == INTER_BLOCK ? TL_SAME_KIND_CHANNELS : TL_SUBBLOCK_CHANNELS;
    return tl_signal(core, instr, instr->pipe, takes, first + (int)id);
}

enum { WORKSPACES, CORE_TYPE, ALL_MODE };
enum { HARD, SOFT };

static bool verify_sync_all(tl_verifier *v)
{
    int64_t type = v->instr->arg[CORE_TYPE].constant;
    if (type != MIX)
        v->instr->cores = TL_BIT(type == AIV_ONLY ? TL_VECTOR_CORE : TL_CUBE_CORE);
    v->program->synchronises = v->program->gathers_blocks = true;
    return true;
}

/* The set of the event ids with which the device carries it out. */
static uint16_t reserved_ids(const tl_instr *instr)
{
    static const uint16_t ids[] = {[AIV_ONLY] = TL_BIT(14),
                                   [AIC_ONLY] = TL_BIT(11),
                                   [MIX] = TL_BIT(11) | TL_BIT(12) | TL_BIT(13)};
    return instr->arg[ALL_MODE].constant == HARD ? ids[instr->arg[CORE_TYPE].constant] : 0;
}

tl_status tl_sync_all(tl_core *core, const tl_instr *instr)
{
    int channel = instr->arg[CORE_TYPE].constant == MIX ? TL_MIXED_SYNC_ALL : TL_SAME_KIND_SYNC_ALL;
    const tl_channel *counts = &core->sync.channels[channel];
    tl_status status = TL_GO_ON;
    if (counts->posts == counts->takes) { /* Otherwise it has arrived, and was blocked. */
        status = tl_issue_edge(
            core, &(tl_edge){TL_EDGE_PIPES, instr, TL_PIPE_S, true, .earlier = TL_PIPE_ALL});
        tl_edge arrival = {TL_EDGE_SIGNAL,
                           instr,
                           TL_PIPE_S,
                           .channel = channel,
                           .reserved_ids = reserved_ids(instr),
                           .owners = {core}};
        status = status == TL_GO_ON ? tl_issue_edge(core, &arrival) : status;
    }
    return status == TL_GO_ON ? tl_signal(core, instr, TL_PIPE_S, true, channel) : status;
}

static tl_status exec_sync_all(tl_core *core, const tl_step *step)
{
    return tl_sync_all(core, step->instr);
}

static const tl_family event = {
    .operands = {TL_PIPE_OPERAND("pipe"),
                 {"event_id", TL_INDEX | TL_KEYWORD},
                 {"sync_mode", TL_CHOICE | TL_KEYWORD, "CrossCoreSyncMode.INTRA_BLOCK",
                  &mode_enum}},
    .verify = verify_event,
    .exec = exec_event,
    .changes_state = true,
};

static const tl_family sync_all = {
    .operands = {{"workspaces", TL_TENSOR | TL_TILE | TL_INDEX | TL_LIST, "None"},
                 {"core_type", TL_CHOICE | TL_KEYWORD, "SyncCoreType.MIX", &core_type_enum},
                 {"mode", TL_CHOICE | TL_KEYWORD, "SyncAllMode.HARD", &all_mode_enum}},
    .verify = verify_sync_all,
    .exec = exec_sync_all,
    .changes_state = true,
};

const tl_op tl_cross_core_ops[] = {
    {"system.set_cross_core", &event, SET,
     .doc = "Signal an event once the pipe has finished its earlier work. By default the cube "
            "signals both vector cores, and each of them the cube."},
    {"system.wait_cross_core", &event, WAIT,
     .doc = "Hold the pipe until the event is signalled. By default the cube needs both vector "
            "cores."},
    {"system.sync_all", &sync_all,
     .doc = "Wait for this core's pipes, and then until every core of that type has come here. "
            "workspaces and mode have no effect."},
    {0},
};
