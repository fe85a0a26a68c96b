/* Rules of PyPTO's launcher. api/launch_rules.c applies them. */
#include "rules/checks.h"

const tl_rule tl_launch_rules[] = {
    {"block-dim-fits", "", "A launch has no more blocks than its stream has cores for.",
     TL_RUNTIME_FAILURE, TL_SINCE_2026_12, TL_FROM_UNIT_TEST, "pypto_launch.h, and its tests",
     .hint = "take the count from torch.npu.get_stream_limit or get_platform_info, and have each "
             "block loop over its share of the work"},
    {"block-dim-int", "", "The block count is a Python int.", TL_INVALID_TYPE, TL_ALWAYS,
     TL_FROM_FRONT_END, "jit.py", .hint = "convert it with int()"},
    {"launch-stream", "", "Brackets that hold a tiling key or datatypes start with a stream.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_FRONT_END, "jit.py",
     .hint = "put None first, as in kernel[None, block_dim, key]"},
    {"stream-type", "", "A stream is a torch.npu.Stream or None.", TL_INVALID_TYPE,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "jit.py",
     .hint = "write kernel[block_dim] or kernel[stream, block_dim]"},
    {"argument-extent", "", "No axis of a tensor argument is empty.", TL_INVALID_SHAPE, TL_ALWAYS,
     TL_FROM_FRONT_END, "shape_policy.py", .hint = "skip the launch, or pass None for the tensor"},
    {"argument-scalar", "",
     "A scalar argument is a Python float for a float parameter, a bool for DT_BOOL, and an int or "
     "a bool for an integer.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_FRONT_END, "jit.py"},
    {"parameter-half", "", "No scalar parameter is DT_FP16 or DT_BF16.", TL_INVALID_TYPE, TL_ALWAYS,
     TL_FROM_FRONT_END, "jit.py", .hint = "declare it as DT_FP32"},
    {0},
};
