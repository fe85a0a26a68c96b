/* What SIMT conversion and math share: each is a pure function of scalars. */
#ifndef TL_OPS_SIMT_MATH_OPERANDS_H
#define TL_OPS_SIMT_MATH_OPERANDS_H

#include "exec/exec.h"

#define TL_SIMT_NUMBER (TL_SCALAR | TL_TYPED)
#define TL_HALVES (TL_DT(FP16) | TL_DT(BF16))
#define TL_INTS_32 (TL_DT(INT32) | TL_DT(UINT32))
#define TL_INTS_64 (TL_DT(INT64) | TL_DT(UINT64))
#define TL_SIGNED_WORDS (TL_DT(INT32) | TL_DT(INT64))

/* A family, from its `verify`, its `exec` and its operands. */
#define TL_SIMT_FUNCTION(verifier, executor, ...)                                                  \
    {.flow = TL_FLOW_LANEWISE,                                                                     \
     .operands = {__VA_ARGS__},                                                                    \
     .result = TL_SCALAR,                                                                          \
     .verify = (verifier),                                                                         \
     .exec = (executor)}

/* Checks the scalars' dtypes, and makes that of the TL_TYPED ones the instruction's. A literal
 * takes the dtype that its place calls for, if that can hold it. */
bool tl_simt_check_scalars(tl_verifier *v);

/* `verify` hooks that do so, and yield the operands' dtype, a bool or an INT32. */
bool tl_simt_verify_same(tl_verifier *v);
bool tl_simt_verify_bool(tl_verifier *v);
bool tl_simt_verify_int32(tl_verifier *v);

/* A TL_TYPED operand in the instruction's dtype. Only a literal has another. */
static inline tl_number tl_simt_operand(const tl_core *core, const tl_step *step, int operand)
{
    tl_number value = tl_number_at(core, step, operand);
    tl_dtype from = tl_type_of(step->instr, operand)->dtype;
    return from == step->dtype ? value : tl_number_convert(value, from, step->dtype);
}

/* The NaN that the device's arithmetic gives: every bit is set but the sign. */
tl_number tl_simt_computed_nan(tl_dtype dtype);

/* Ends an instruction with `value`, rounded once to its dtype. A NaN becomes the device's. */
tl_status tl_simt_give_rounded(tl_core *core, const tl_step *step, double value);

#endif
