/* Order between the pipes of one core. Instructions run in program order, which is one of the
 * orders that these allow. */
#include <inttypes.h>

#include "exec/locks.h"
#include "machine/window.h"
#include "ops/sync/sync.h"

const tl_enum tl_pipe_enum = {"PipeType", tl_pipe_names, "A queue of a core's work."};

#define ON(core) TL_BIT(TL_##core##_CORE)

unsigned tl_cores_with_pipe(int64_t pipe)
{
    if (pipe == TL_PIPE_V)
        return ON(VECTOR);
    bool cube_only = pipe == TL_PIPE_M || pipe == TL_PIPE_MTE1 || pipe == TL_PIPE_FIX;
    return cube_only ? ON(CUBE) : ON(CUBE) | ON(VECTOR);
}

bool tl_require_one_pipe(const tl_verifier *v, int operand)
{
    return v->instr->arg[operand].constant != TL_PIPE_ALL ||
           tl_refuse_by(v, "sync-one-pipe", "`%s` must be one pipe, not ALL",
                        tl_operand_of(v->instr, operand)->name);
}

bool tl_read_id(tl_core *core, const tl_step *step, int operand, uint32_t count, uint32_t *id)
{
    tl_number given = tl_number_at(core, step, operand);
    *id = (uint32_t)given.u;
    if (given.u >= count)
        tl_fault(core, step->instr, TL_OUT_OF_RANGE, "%s is %" PRId64 ", but must be in 0..%u",
                 tl_operand_of(step->instr, operand)->name, given.i, count - 1);
    return given.u < count;
}

enum { SET_PIPE, WAIT_PIPE, EVENT_ID };
enum { SET, WAIT };

static bool verify_flag(tl_verifier *v)
{
    tl_instr *instr = v->instr;
    int64_t from = instr->arg[SET_PIPE].constant, to = instr->arg[WAIT_PIPE].constant;
    if (!tl_require_one_pipe(v, SET_PIPE) || !tl_require_one_pipe(v, WAIT_PIPE))
        return false;
    instr->cores = tl_cores_with_pipe(from) & tl_cores_with_pipe(to);
    if (from == to || instr->cores == 0)
        return tl_refuse_by(v, "flag-two-pipes",
                            "a flag joins two different pipes of one core, not %s and %s",
                            tl_pipe_names[from], tl_pipe_names[to]);
    v->program->synchronises = true;
    instr->pipe = (tl_pipe)(instr->op->kernel == SET ? from : to);
    return tl_require_range_by(v, "flag-id", "event_id", &instr->arg[EVENT_ID], 0, TL_FLAG_IDS - 1);
}

static tl_status exec_flag(tl_core *core, const tl_step *step)
{
    const tl_instr *instr = step->instr;
    uint32_t id = 0;
    if (!tl_read_id(core, step, EVENT_ID, TL_FLAG_IDS, &id))
        return TL_FAILED;
    int64_t pair = (instr->arg[SET_PIPE].constant * TL_PIPE_ALL) + instr->arg[WAIT_PIPE].constant;
    int channel = TL_FLAG_CHANNELS + (int)((pair * TL_FLAG_IDS) + id);
    return tl_signal(core, instr, instr->pipe, instr->op->kernel == WAIT, channel);
}

static bool verify_barrier(tl_verifier *v)
{
    v->instr->pipe = (tl_pipe)v->instr->op->kernel;
    return true;
}

static tl_status exec_barrier(tl_core *core, const tl_step *step)
{
    tl_pipe pipe = step->instr->pipe;
    return tl_issue_edge(core,
                         &(tl_edge){TL_EDGE_BARRIER, step->instr,
                                    pipe == TL_PIPE_ALL ? TL_PIPE_S : pipe, true, .earlier = pipe});
}

enum { PIPE, MUTEX_ID };
enum { LOCK, UNLOCK };

static bool verify_mutex(tl_verifier *v)
{
    v->instr->pipe = (tl_pipe)v->instr->arg[PIPE].constant;
    v->program->synchronises = true;
    v->program->mixes_locks = v->program->auto_mutex;
    v->body->named_mutex_ids |=
        v->instr->arg[MUTEX_ID].reg->constant ? tl_ids_of(v->instr, MUTEX_ID) : 0;
    return tl_require_one_pipe(v, PIPE) &&
           tl_require_range_by(v, "lock-id", "mutex_id", &v->instr->arg[MUTEX_ID], 0,
                               TL_MUTEX_IDS - 1);
}

/* Each pipe locks and unlocks an id in turn. Different pipes may wait for each other. */
static tl_status exec_mutex(tl_core *core, const tl_step *step)
{
    const tl_instr *instr = step->instr;
    uint32_t id = 0;
    if (!tl_read_id(core, step, MUTEX_ID, TL_MUTEX_IDS, &id))
        return TL_FAILED;
    const tl_instr **holder = &core->sync.holders[instr->pipe][id];
    uint32_t *held = &core->sync.held[instr->pipe];
    bool locks = instr->op->kernel == LOCK;
    if (locks == ((*held & TL_BIT(id)) != 0)) {
        tl_report_unpaired_lock(core, instr, id, locks ? *holder : NULL);
        return TL_GO_ON;
    }
    if (locks)
        tl_find_lock_of_other_pipe(core, instr, TL_BIT(id));
    tl_status status = tl_signal(core, instr, instr->pipe, locks, TL_MUTEX_CHANNELS + (int)id);
    if (status != TL_BLOCKED) {
        *held ^= TL_BIT(id);
        *holder = instr;
    }
    return status;
}

static bool verify_nop(tl_verifier *v)
{
    return tl_require_range_by(v, "nop-cycles", "n", &v->instr->arg[0], 0, INT32_MAX);
}

enum { MOST_PRELOADED_ON_CUBE = 15, MOST_PRELOADED_ON_VECTOR = 7 };

static bool verify_preload(tl_verifier *v)
{
    bool on_cube = v->body == &v->program->body[TL_CUBE_CORE];
    return tl_require_range_by(v, "icache-preload-length", "prefetch_len", &v->instr->arg[0], 0,
                               on_cube ? MOST_PRELOADED_ON_CUBE : MOST_PRELOADED_ON_VECTOR);
}

enum { TARGET, OFFSET, CACHE_LINE, DESTINATION };
enum { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum { AUTO, CACHELINE_OUT, CACHELINE_UB };

/* Where the element that a dcci names lies in its argument. Nothing is read, so it may lie outside.
 */
static tl_window named_element(const tl_core *core, const tl_step *step, const tl_tensor *tensor)
{
    const tl_value *offset = &step->instr->arg[OFFSET];
    int64_t size = (int64_t)tl_dtype_size(tensor->dtype);
    tl_window window = {.offset = tensor->offset, .lost = tensor->lost};
    if (offset->form == TL_REGISTER)
        tl_window_advance(&window, tl_number_at(core, step, OFFSET).i, size);
    for (int axis = 0; axis < (int)offset->count && axis < tensor->rank; axis++) {
        int64_t stride = 0;
        window.lost |= offset->items[axis].form != TL_REGISTER ||
                       __builtin_mul_overflow(tensor->stride[axis], size, &stride);
        if (!window.lost)
            tl_window_advance(&window, tl_item_at(core, step, OFFSET, axis), stride);
    }
    return window;
}

/* Memory is coherent here, so only observers care. */
static tl_status exec_dcci(tl_core *core, const tl_step *step)
{
    const tl_instr *instr = step->instr;
    bool of_tile = tl_kind_of(&instr->arg[TARGET]) == TL_TILE;
    int64_t destination = instr->arg[DESTINATION].constant;
    if (!tl_is_observed(core) || destination == CACHELINE_UB || (of_tile && destination == AUTO))
        return TL_GO_ON;
    tl_edge edge = {TL_EDGE_WRITE_BACK, instr, TL_PIPE_S, .memory = NULL};
    if (instr->arg[CACHE_LINE].constant == SINGLE_CACHE_LINE) {
        if (of_tile)
            return TL_GO_ON;
        const tl_tensor *tensor = tl_handle_at(core, step, TARGET);
        tl_window element = named_element(core, step, tensor);
        if (element.lost || tensor->memory == NULL ||
            (uint64_t)element.offset >= tensor->memory->size)
            return TL_GO_ON;
        edge.memory = tensor->memory;
        edge.offset = element.offset;
    }
    return tl_emit_edge(core, &edge) ? TL_GO_ON : TL_FAILED;
}

static tl_status exec_dsb(tl_core *core, const tl_step *step)
{
    return tl_emit_pipe_edge(core, step->instr, TL_PIPE_S, TL_PIPE_S) ? TL_GO_ON : TL_FAILED;
}

static const tl_enum cache_line_enum = {
    "CacheLine", (const char *const[]){"SINGLE_CACHE_LINE", "ENTIRE_DATA_CACHE", NULL},
    "How much of the scalar cache dcci writes back."};
static const tl_enum dcci_dst_enum = {"DcciDst",
                                      (const char *const[]){"AUTO", "CACHELINE_OUT", "CACHELINE_UB",
                                                            "CACHELINE_ALL", "CACHELINE_ATOMIC",
                                                            NULL},
                                      "Which cache dcci acts on."};
static const tl_enum dsb_enum = {"MemDsb", (const char *const[]){"ALL", "DDR", "UB", NULL},
                                 "The memory whose scalar accesses dsb orders."};

static const tl_family flag = {
    .operands = {TL_PIPE_OPERAND("set_pipe"),
                 TL_PIPE_OPERAND("wait_pipe"),
                 {"event_id", TL_INDEX | TL_KEYWORD}},
    .verify = verify_flag,
    .exec = exec_flag,
    .changes_state = true,
};

static const tl_family barrier = {
    .verify = verify_barrier, .exec = exec_barrier, .changes_state = true};

/* The last three operands only guide the device's code generator. */
static const tl_family mutex = {
    .operands = {TL_PIPE_OPERAND("pipe"),
                 {"mutex_id", TL_INDEX | TL_KEYWORD},
                 {"mode", TL_FIXED | TL_KEYWORD, "0"},
                 {"max_mutex_id", TL_FIXED | TL_KEYWORD, "2"},
                 {"mutex_ids", TL_FIXED | TL_LIST | TL_KEYWORD, "None"}},
    .verify = verify_mutex,
    .exec = exec_mutex,
    .changes_state = true,
};

static const tl_family dcci = {
    .operands = {{"target", TL_TENSOR | TL_TILE, .spaces = TL_BIT(TL_VEC),
                  .layouts = TL_ANY_LAYOUT},
                 {"offset", TL_INDEX | TL_OR_LIST, "None"},
                 {"cache_line", TL_CHOICE | TL_KEYWORD, "CacheLine.ENTIRE_DATA_CACHE",
                  &cache_line_enum},
                 {"dst", TL_CHOICE | TL_KEYWORD, "DcciDst.AUTO", &dcci_dst_enum}},
    .exec = exec_dcci,
};

static const tl_family dsb = {
    .operands = {{"scope", TL_CHOICE | TL_KEYWORD, "MemDsb.ALL", &dsb_enum}}, .exec = exec_dsb};
static const tl_family nop = {.operands = {{"n", TL_FIXED}}, .verify = verify_nop};
static const tl_family preload = {.operands = {{"prefetch_len", TL_INDEX}},
                                  .verify = verify_preload};

const tl_op tl_sync_ops[] = {
    {"system.sync_src", &flag, SET,
     .doc = "Set a flag once set_pipe has finished its earlier work."},
    {"system.sync_dst", &flag, WAIT, .doc = "Hold wait_pipe until the flag is set, and clear it."},
    {"system.bar_all", &barrier, TL_PIPE_ALL,
     .doc = "Wait for the earlier work of all of this core's pipes."},
    {"system.bar_m", &barrier, TL_PIPE_M, .doc = "Order M's later work after its earlier work."},
    {"system.bar_mte1", &barrier, TL_PIPE_MTE1,
     .doc = "Order MTE1's later work after its earlier work."},
    {"system.bar_mte2", &barrier, TL_PIPE_MTE2, .doc = "Order later loads after earlier loads."},
    {"system.bar_mte3", &barrier, TL_PIPE_MTE3, .doc = "Order later stores after earlier stores."},
    {"system.bar_fix", &barrier, TL_PIPE_FIX,
     .doc = "Order FIX's later work after its earlier work."},
    {"system.mutex_lock", &mutex, LOCK,
     .doc = "Hold the pipe until the id's earlier holders have unlocked it."},
    {"system.mutex_unlock", &mutex, UNLOCK,
     .doc = "Release the id once the pipe has finished its earlier work."},
    {"system.dcci", &dcci,
     .doc = "Write back and drop the 64-byte line of an element, or the whole scalar cache."},
    {"system.dsb", &dsb, .doc = "Finish this core's scalar accesses before its later work."},
    {"system.nop", &nop, .doc = "Idle for n cycles. Here it takes no time."},
    {"system.icache_preload", &preload,
     .doc = "Fetch the instructions that follow into the cache: up to 7 units on a vector core, "
            "and 15 on the cube. Here it has no effect."},
    {0},
};
