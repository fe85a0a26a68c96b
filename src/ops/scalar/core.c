/* Which core this is. */
#include "exec/exec.h"

enum { BLOCK_IDX, BLOCK_NUM, SUBBLOCK_IDX, SUBBLOCK_NUM };

static bool verify_query(tl_verifier *v)
{
    v->program->asks_for_block |= v->instr->op->kernel <= BLOCK_NUM;
    return tl_yield_scalar(v, TL_INT64);
}

static tl_status exec_query(tl_core *core, const tl_step *step)
{
    int64_t answers[] = {[BLOCK_IDX] = tl_core_index(core),
                         [BLOCK_NUM] = core->block_count,
                         [SUBBLOCK_IDX] = core->subblock,
                         [SUBBLOCK_NUM] = core->subblock_count};
    return tl_give_int(core, step, answers[step->instr->op->kernel]);
}

static const tl_family query = {
    .result = TL_SCALAR, .verify = verify_query, .exec = exec_query, .also_runs = TL_IN_THREADS};

const tl_op tl_core_ops[] = {
    {"get_block_idx", &query, BLOCK_IDX,
     .doc = "Return this core's number; on a mixed kernel's vector cores, 2 * block + subblock."},
    {"get_block_num", &query, BLOCK_NUM, .doc = "Return the launch's block_dim."},
    {"get_subblock_idx", &query, SUBBLOCK_IDX,
     .doc = "Return which of its block's vector cores this is: 0 or 1."},
    {"get_subblock_num", &query, SUBBLOCK_NUM,
     .doc = "Return 2 on a mixed kernel's vector cores, and 1 elsewhere."},
    {0},
};
