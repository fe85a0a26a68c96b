/* Making masks. */
#include "ops/vf/vf.h"

enum { ALL, ALLF, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q };

static const tl_enum pattern_enum = {"MaskPattern",
                                     (const char *const[]){"ALL", "ALLF", "VL1", "VL2", "VL3",
                                                           "VL4", "VL8", "VL16", "VL32", "VL64",
                                                           "VL128", "M3", "M4", "H", "Q", NULL},
                                     "The active lanes of a new mask."};

enum { PATTERN, DTYPE };

static bool verify_create(tl_verifier *v)
{
    tl_dtype dtype = (tl_dtype)v->instr->arg[DTYPE].constant;
    size_t size = tl_dtype_size(dtype), lanes = TL_VREG_BYTES / size;
    int64_t pattern = v->instr->arg[PATTERN].constant;
    const size_t counts[] = {lanes, 0,  1,   2,     3,     4,         8,        16,
                             32,    64, 128, lanes, lanes, lanes / 2, lanes / 4};
    size_t step = pattern == M3 || pattern == M4 ? (size_t)(3 + pattern - M3) : 1;
    tl_vmask *mask = tl_plan(v, sizeof *mask);
    for (size_t lane = 0; lane < counts[pattern] && lane < lanes; lane += step)
        tl_activate_lane(mask, lane, size);
    return tl_yield_vmask(v, dtype);
}

static const tl_instr *exec_create(tl_core *core, const tl_instr *instr)
{
    *(tl_vmask *)tl_vf_result(core, instr, 0) = *(const tl_vmask *)instr->plan;
    return instr + 1;
}

static const tl_family create = {
    .pipe = TL_PIPE_V,
    .operands = {{"pattern", TL_CHOICE, "MaskPattern.ALL", &pattern_enum},
                 {"dtype", TL_DTYPE, "DT_FP32"}},
    .result = TL_VMASK,
    .verify = verify_create,
    .exec = exec_create,
};

const tl_op tl_vf_mask_ops[] = {
    {"vf.create_mask", &create,
     .doc = "Return a mask with that pattern of the dtype's lanes active."},
    {0},
};
