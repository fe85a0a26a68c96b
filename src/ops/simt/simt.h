/* SIMT code is scalar IR between `simt.launch` and `simt.end`, which the core runs once for each
 * thread. */
#ifndef TL_OPS_SIMT_H
#define TL_OPS_SIMT_H

#include "exec/threads.h"
#include "numeric/atomic.h"

#define TL_SIMT_INTS (TL_BIT(TL_INT32) | TL_BIT(TL_UINT32) | TL_BIT(TL_INT64) | TL_BIT(TL_UINT64))

/* Refuses an op that stands outside SIMT code. */
bool tl_require_simt(const tl_verifier *v);

/* What a read out of bounds gives. */
tl_number tl_simt_poison(tl_dtype dtype);

/* What getval and setval become in SIMT code. */
extern const tl_op tl_simt_load_op, tl_simt_store_op;

#endif
