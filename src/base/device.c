#include "base/device.h"

const char *const tl_core_kind_names[] = {
    [TL_VECTOR_CORE] = "vector", [TL_CUBE_CORE] = "cube", NULL};

const char *const tl_pipe_names[] = {
    [TL_PIPE_S] = "S",       [TL_PIPE_V] = "V",       [TL_PIPE_M] = "M",
    [TL_PIPE_MTE1] = "MTE1", [TL_PIPE_MTE2] = "MTE2", [TL_PIPE_MTE3] = "MTE3",
    [TL_PIPE_FIX] = "FIX",   [TL_PIPE_ALL] = "ALL",   NULL,
};

const char *const tl_space_names[] = {
    [TL_VEC] = "Vec",
    [TL_MAT] = "Mat",
    [TL_LEFT] = "Left",
    [TL_RIGHT] = "Right",
    [TL_ACC] = "Acc",
    [TL_BIAS] = "Bias",
    [TL_SCALING] = "Scaling",
    [TL_SCALE_LEFT] = "ScaleLeft",
    [TL_SCALE_RIGHT] = "ScaleRight",
    [TL_DDR] = "DDR",
    NULL,
};

const char *const tl_layout_names[] = {
    [TL_ND] = "ND",
    [TL_DN] = "DN",
    [TL_NZ] = "NZ",
    [TL_ZN] = "ZN",
    [TL_ZZ] = "ZZ",
    [TL_NN] = "NN",
    [TL_NC1HWC0] = "NC1HWC0",
    [TL_NDC1HWC0] = "NDC1HWC0",
    [TL_FRACTAL_Z] = "FRACTAL_Z",
    [TL_FRACTAL_Z_3D] = "FRACTAL_Z_3D",
    [TL_NCHW] = "NCHW",
    [TL_NCDHW] = "NCDHW",
    NULL,
};

#define KIB 1024U
#define MIB (INT64_C(1) << 20)

const tl_chip *tl_device_chip(tl_device device)
{
    static const tl_chip chips[TL_DEVICES] = {
        [TL_DEVICE_950PR_9589] = {"950PR_9589", 32, 64, 128 * MIB},
        [TL_DEVICE_950PR_9579] = {"950PR_9579", 28, 56, 128 * MIB},
        [TL_DEVICE_950DT_9572] = {"950DT_9572", 28, 56, 128 * MIB},
        [TL_DEVICE_950DT_9581] = {"950DT_9581", 32, 64, 128 * MIB},
        [TL_DEVICE_950DT_9582] = {"950DT_9582", 32, 64, 128 * MIB},
    };
    if ((unsigned)device >= TL_DEVICES)
        return NULL;
    return &chips[device == TL_DEVICE_DEFAULT ? TL_DEVICE_950PR_9589 : device];
}

const tl_buffer_info tl_buffers[TL_DDR] = {
    [TL_VEC] = {248 * KIB, 32, TL_ND, TL_ANY_LAYOUT},
    [TL_MAT] = {512 * KIB, 32, TL_NZ, TL_ANY_LAYOUT},
    [TL_LEFT] = {64 * KIB, 512, TL_NZ, TL_BIT(TL_NZ) | TL_BIT(TL_ZZ)},
    [TL_RIGHT] = {64 * KIB, 512, TL_ZN, TL_BIT(TL_ZN)},
    [TL_ACC] = {256 * KIB, 64, TL_NZ, TL_BIT(TL_NZ)},
    [TL_BIAS] = {4 * KIB, 64, TL_ND, TL_BIT(TL_ND)},
    [TL_SCALING] = {4 * KIB, 128, TL_ND, TL_BIT(TL_ND)},
    [TL_SCALE_LEFT] = {4 * KIB, 32, TL_ZZ, TL_BIT(TL_ZZ)},
    [TL_SCALE_RIGHT] = {4 * KIB, 32, TL_NN, TL_BIT(TL_NN)},
};
