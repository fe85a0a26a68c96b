/* Tensors as descriptions of global memory. Nothing here touches it. */
#include "ops/exec.h"

enum { TENSOR, AXIS };

static bool verify_extent(tl_verifier *v)
{
    int rank = tl_type_of(v->instr, TENSOR)->rank;
    return tl_require_range(v, "the axis", &v->instr->arg[AXIS], 0, rank - 1) &&
           tl_yield_scalar(v, TL_INT64);
}

static const tl_instr *exec_extent(tl_core *core, const tl_instr *instr)
{
    const tl_tensor *tensor = tl_handle_at(core, instr, TENSOR);
    return tl_give_int(core, instr, tensor->shape[instr->arg[AXIS].constant]);
}

static const tl_family extent = {
    .operands = {{"tensor", TL_TENSOR}, {"axis", TL_FIXED}},
    .result = TL_SCALAR,
    .verify = verify_extent,
    .exec = exec_extent,
};

const tl_op tl_tensor_ops[] = {
    {"tensor.extent", &extent},
    {0},
};
