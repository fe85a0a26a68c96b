/* The sums of FP16 rows, whose rounding is an assumption. */
#ifndef TL_OPS_TILE_ROW_SUM_H
#define TL_OPS_TILE_ROW_SUM_H

#include "exec/call.h"

void tl_sum_half_rows(const tl_call *call, const tl_view *out, const tl_view *src);

#endif
