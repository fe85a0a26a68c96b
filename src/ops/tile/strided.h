/* What the ops that only place bits share. */
#ifndef TL_OPS_TILE_STRIDED_H
#define TL_OPS_TILE_STRIDED_H

#include "exec/call.h"

/* The dtypes of 8, 16 and 32 bits that compute. */
#define TL_SHORT_NUMBERS (TL_NUMBERS & ~(TL_DT(INT64) | TL_DT(UINT64)))

#define TL_POISON_BITS (TL_POISON * UINT64_C(0x0101010101010101))

bool tl_require_same_width(const tl_verifier *v, int a, int b);

/* Restates a view of 4-bit elements in bytes, a half-used one included. Others stay as they are. */
void tl_pack_nibbles(tl_view *view, tl_layout layout);

/* The element that the type's `pad` stands for; zero if it has none. */
uint64_t tl_pad_bits(const tl_tile_type *tile);

/* Every element gets the low bytes of `bits`. In each piece, rows or columns are contiguous. The
 * view may be empty. */
void tl_fill_view(tl_isa isa, const tl_view *view, uint64_t bits);

/* Fills all but the first `rows` by `cols`. */
void tl_pad_view(tl_isa isa, const tl_view *view, uint32_t rows, uint32_t cols, uint64_t bits);

/* Copies `from` to the top left of `to`, and fills the rest. Either may be empty. */
void tl_copy_and_pad(tl_isa isa, const tl_view *to, const tl_view *from, uint64_t bits);

/* The fractal tile as a call sees it that ignores `compact`. A slice keeps its parent's pitch. */
tl_tile tl_with_declared_pitch(const tl_tile *tile);
tl_tile tl_with_packed_pitch(const tl_tile *tile);

#endif
