/* What the registers of tiles, groups, tensors and arrays point at. */
#ifndef TL_MACHINE_HANDLES_H
#define TL_MACHINE_HANDLES_H

#include <string.h>

#include "machine/view.h"
#include "numeric/number.h"

typedef struct tl_tile {
    tl_view view; /* Its valid region. */
    const tl_tile_type *type;
    /* The most that can be valid: the declared shape, less the start of a slice. */
    uint32_t room_rows;
    uint32_t room_cols;
    uint32_t strip_lines; /* Of a slice of a fractal tile: its parent's. Otherwise 0. */
    uint32_t mutex_ids;   /* One bit each. */
    bool derived;         /* Made from another tile. Assigning it copies; otherwise it aliases. */
    uint16_t valid_axes[TL_MAX_TILE_RANK]; /* Of a convolution tile; 0: as its type says. */
    uint16_t clipped_rows, clipped_cols;   /* What set_validshape asked for beyond the room. */
} tl_tile;

typedef struct tl_group {
    uint32_t depth;
    uint32_t own_cursor;
    uint32_t *cursor; /* Its own, or that of the group that it reinterprets. */
    tl_tile tiles[];
} tl_group;

/* A tensor in global memory; with rank 0, a pointer. */
typedef struct tl_tensor {
    const tl_memory *memory;
    int64_t offset; /* In bytes. */
    bool lost;      /* Its address overflowed, so it lies outside all memory. */
    bool derived;   /* As for a tile. */
    bool in_bytes;  /* Of 4-bit elements, but the last axis's extent and offsets count bytes. */
    tl_dtype dtype;
    int rank;
    int64_t shape[TL_MAX_RANK];
    int64_t stride[TL_MAX_RANK]; /* In elements. */
    /* set_stride changes how a transfer walks, but not where its offsets make it start. Two
     * strides are those of the tile's rows and columns; any other number, of the tensor's axes. */
    uint8_t walk_count;
    int64_t walk[TL_MAX_RANK];
} tl_tensor;

/* An argument as the cores see it. */
typedef struct tl_binding {
    tl_number number;
    tl_memory memory;
    tl_tensor tensor;
} tl_binding;

typedef struct tl_scalars {
    uint32_t shape[2];
    tl_number items[];
} tl_scalars;

typedef union tl_slot {
    tl_number number;
    void *handle;
} tl_slot;

/* A new tile whose first byte is at `data`. */
static inline void tl_tile_init(tl_tile *tile, const tl_tile_type *type, const tl_memory *memory,
                                uint8_t *data)
{
    uint32_t size = (uint32_t)tl_dtype_size(type->dtype);
    bool by_columns = type->layout == TL_DN;
    /* In parts: GCC clears a struct this large by `rep stos`, which is slow to start. */
    tile->view = (tl_view){.data = data,
                           .pitch = by_columns ? size : type->pitch,
                           .step = by_columns ? type->pitch : size,
                           .rows = type->valid_rows,
                           .cols = type->valid_cols,
                           .dtype = type->dtype,
                           .size = size,
                           .memory = memory};
    memset((uint8_t *)tile + sizeof tile->view, 0, sizeof *tile - sizeof tile->view);
    tile->type = type;
    tile->room_rows = type->rows;
    tile->room_cols = type->cols;
}

#endif
