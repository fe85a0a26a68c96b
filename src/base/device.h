/* The Ascend 950 as both the verifier and the machine know it. */
#ifndef TL_BASE_DEVICE_H
#define TL_BASE_DEVICE_H

#include "tilelab.h"

typedef enum tl_core_kind { TL_VECTOR_CORE, TL_CUBE_CORE, TL_CORE_KINDS } tl_core_kind;

typedef enum tl_pipe {
    TL_PIPE_S,
    TL_PIPE_V,
    TL_PIPE_M,
    TL_PIPE_MTE1,
    TL_PIPE_MTE2,
    TL_PIPE_MTE3,
    TL_PIPE_FIX,
    TL_PIPE_ALL /* Also the number of real pipes. */
} tl_pipe;

typedef enum tl_space {
    TL_VEC,
    TL_MAT,
    TL_LEFT,
    TL_RIGHT,
    TL_ACC,
    TL_BIAS,
    TL_SCALING,
    TL_SCALE_LEFT,
    TL_SCALE_RIGHT,
    TL_DDR,   /* Also the number of spaces that hold tiles. */
    TL_SSBUF, /* The scalar buffer of a block, which is no MemorySpace of the language. */
    TL_SPACES
} tl_space;

typedef enum tl_layout {
    TL_ND,
    TL_DN,
    TL_NZ,
    TL_ZN,
    TL_ZZ,
    TL_NN,
    TL_NC1HWC0, /* Of convolution tiles, */
    TL_NDC1HWC0,
    TL_FRACTAL_Z,
    TL_FRACTAL_Z_3D,
    TL_NCHW, /* and of the tensors that go with them. */
    TL_NCDHW,
    TL_LAYOUTS
} tl_layout;

typedef enum tl_pad { TL_PAD_NULL, TL_PAD_ZERO, TL_PAD_MAX, TL_PAD_MIN } tl_pad;

/* A member of a set of spaces, layouts or core kinds. */
#define TL_BIT(member) (1U << (member))
#define TL_ANY_SPACE (TL_BIT(TL_DDR) - 1)
#define TL_ANY_LAYOUT (TL_BIT(TL_NC1HWC0) - 1) /* Of a tile with two axes. */
#define TL_CONV_LAYOUTS (TL_BIT(TL_NCHW) - TL_BIT(TL_NC1HWC0))
#define TL_CHANNELS_FIRST (TL_BIT(TL_NCHW) | TL_BIT(TL_NCDHW))
#define TL_STRIDED (TL_BIT(TL_ND) | TL_BIT(TL_DN))

enum { TL_BLOCK_BYTES = 32, TL_MUTEX_IDS = 32, TL_FLAG_IDS = 8, TL_EVENT_IDS = 16 };
enum { TL_SSBUF_BYTES = 3072 };
enum { TL_DEVICES = TL_DEVICE_950DT_9582 + 1, TL_MOST_VECTOR_CORES = 64 /* Of any chip. */ };

/* Each ends with NULL. */
extern const char *const tl_core_kind_names[];
extern const char *const tl_pipe_names[];
extern const char *const tl_space_names[];
extern const char *const tl_layout_names[];

typedef struct tl_buffer_info {
    uint32_t capacity;
    uint32_t alignment;
    tl_layout layout; /* The default. */
    unsigned layouts; /* All that it allows. */
} tl_buffer_info;

extern const tl_buffer_info tl_buffers[TL_DDR];

enum { TL_MAX_TILE_RANK = 6 };

typedef struct tl_tile_type {
    tl_dtype dtype;
    tl_space space;
    tl_layout layout;
    uint32_t rows;
    uint32_t cols;
    uint32_t valid_rows; /* Until set_validshape. */
    uint32_t valid_cols;
    uint32_t pitch; /* Bytes between rows; under TL_DN, between columns. */
    uint32_t bytes;
    uint32_t fractal;
    uint32_t compact;
    bool pads_last_fractal;   /* In L1, fillpad stops at the end of the last valid fractal. */
    bool has_default_compact; /* The kernel left `compact` to the release. */
    bool has_default_layout;
    bool has_fixed_valid_shape; /* The kernel declared an extent of it. */
    tl_pad pad;

    /* Of a convolution tile, whose rows are its 32-byte lines. */
    uint16_t rank;
    uint16_t axes[TL_MAX_TILE_RANK];
    uint16_t valid_axes[TL_MAX_TILE_RANK];
} tl_tile_type;

#endif
