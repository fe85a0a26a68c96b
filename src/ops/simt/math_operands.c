#include "ops/simt/math_operands.h"

#include <math.h>

#include "numeric/convert.h"
#include "numeric/half.h"
#include "ops/simt/simt.h"

#define CAST_HINT TL_HINT "convert it with pl.simt.cast"

static bool is_literal(const tl_register *reg) { return reg->constant && reg->assignments == 0; }

static bool is_float(tl_dtype dtype) { return tl_dtype_in(dtype, TL_FLOATS); }

/* Its own dtype if that is allowed; otherwise the first that suits it, or else the widest. */
static tl_dtype dtype_for_literal(const tl_register *literal, tl_dtype_set allowed)
{
    static const tl_dtype candidates[] = {TL_INT32, TL_UINT32, TL_INT64, TL_UINT64,
                                          TL_FP32,  TL_FP16,   TL_BF16};
    tl_dtype chosen = literal->type.dtype;
    if (tl_dtype_in(chosen, allowed))
        return chosen;
    for (size_t i = 0; i < sizeof candidates / sizeof *candidates; i++) {
        if (!tl_dtype_in(candidates[i], allowed))
            continue;
        chosen = candidates[i];
        if (is_float(chosen) >= is_float(literal->type.dtype) &&
            tl_number_fits(literal->exact, literal->exact_dtype, chosen))
            break;
    }
    return chosen;
}

static bool check_literal(const tl_verifier *v, int operand, tl_dtype dtype)
{
    const tl_register *literal = v->instr->arg[operand].reg;
    if (is_float(literal->type.dtype) && !is_float(dtype))
        return tl_refuse_by(v, "simt-math-dtype", "`%s` must be an integer here, not %s",
                            tl_operand_of(v->instr, operand)->name, literal->name);
    return tl_require_fit(v, literal, dtype);
}

/* Returns the operand's dtype through `dtype`. */
static bool check_allowed(const tl_verifier *v, int operand, tl_dtype_set allowed, tl_dtype *dtype)
{
    const tl_register *reg = v->instr->arg[operand].reg;
    *dtype = is_literal(reg) ? dtype_for_literal(reg, allowed) : reg->type.dtype;
    if (is_literal(reg))
        return check_literal(v, operand, *dtype);
    return tl_dtype_in(*dtype, allowed) ||
           tl_refuse_by(v, "simt-math-dtype", "`%s` must be %s, not %s" CAST_HINT,
                        tl_operand_of(v->instr, operand)->name, tl_dtypes_phrase(allowed).text,
                        tl_dtype_name(*dtype));
}

/* The TL_TYPED operand that sets the dtype: one that is no literal, or else a float literal. */
static int leading_operand(const tl_instr *instr)
{
    int leader = 0, best = 0;
    for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++) {
        if (!(tl_operand_of(instr, i)->is & TL_TYPED))
            continue;
        const tl_register *reg = instr->arg[i].reg;
        int claim = is_literal(reg) ? 1 + is_float(reg->type.dtype) : 3;
        if (claim > best) {
            best = claim;
            leader = i;
        }
    }
    return leader;
}

static bool check_follower(const tl_verifier *v, int operand, int leader)
{
    const tl_instr *instr = v->instr;
    const tl_register *reg = instr->arg[operand].reg;
    if (is_literal(reg))
        return check_literal(v, operand, instr->dtype);
    return reg->type.dtype == instr->dtype ||
           tl_refuse_by(v, "simt-math-same-dtype",
                        "`%s` is %s and `%s` is %s, but they must have one dtype" TL_HINT
                        "convert one with pl.simt.cast",
                        tl_operand_of(instr, leader)->name, tl_dtype_name(instr->dtype),
                        tl_operand_of(instr, operand)->name, tl_dtype_name(reg->type.dtype));
}

bool tl_simt_check_scalars(tl_verifier *v)
{
    tl_instr *instr = v->instr;
    int leader = leading_operand(instr);
    if (!tl_require_simt(v) || !check_allowed(v, leader, instr->op->dtypes, &instr->dtype))
        return false;
    for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++) {
        const tl_operand *operand = tl_operand_of(instr, i);
        tl_dtype own = TL_BOOL;
        if ((operand->is & TL_SCALAR) &&
            !(operand->is & TL_TYPED ? check_follower(v, i, leader)
                                     : check_allowed(v, i, operand->dtypes, &own)))
            return false;
    }
    return true;
}

bool tl_simt_verify_same(tl_verifier *v)
{
    return tl_simt_check_scalars(v) && tl_yield_scalar(v, v->instr->dtype);
}

bool tl_simt_verify_bool(tl_verifier *v)
{
    return tl_simt_check_scalars(v) && tl_yield_scalar(v, TL_BOOL);
}

bool tl_simt_verify_int32(tl_verifier *v)
{
    return tl_simt_check_scalars(v) && tl_yield_scalar(v, TL_INT32);
}

tl_number tl_simt_computed_nan(tl_dtype dtype)
{
    uint32_t bits = TL_FP32_DEVICE_NAN >> (dtype == TL_FP32 ? 0 : 16);
    return tl_number_load(&bits, dtype);
}

tl_status tl_simt_give_rounded(tl_core *core, const tl_step *step, double value)
{
    if (isnan(value))
        return tl_give_number(core, step, tl_simt_computed_nan(step->dtype));
    tl_number result = {.f = value};
    if (step->dtype == TL_FP32)
        return tl_give_number(core, step, (tl_number){.f = (float)result.f});
    /* tl_number_convert would round twice, by way of fp32. */
    uint64_t bits = tl_convert(&(tl_conversion){.from = TL_FP64, .to = step->dtype}, result.u);
    return tl_give_number(core, step, tl_number_load(&bits, step->dtype));
}
