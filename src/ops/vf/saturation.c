#include "ops/vf/saturation.h"

#include <string.h>

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00 };

static void clamp_halves(tl_vreg *lanes)
{
    uint16_t bits[TL_VREG_BYTES / 2];
    memcpy(bits, lanes, sizeof bits);
    for (size_t lane = 0; lane < TL_VREG_BYTES / 2; lane++) {
        int magnitude = bits[lane] & ~HALF_SIGN;
        if (magnitude >= HALF_INFINITY)
            bits[lane] = magnitude == HALF_INFINITY ? (uint16_t)(bits[lane] - 1) : 0;
    }
    memcpy(lanes, bits, sizeof bits);
}

static bool has_non_finite(const tl_core *core, const tl_vreg *lanes)
{
    return tl_has_non_finite(core->options->isa, TL_FP16, (tl_plane){(uint8_t *)lanes->bytes, 0},
                             (tl_extent){1, TL_VREG_BYTES / 2});
}

void tl_vf_saturate_halves(tl_core *core, const tl_step *step, tl_vreg *lanes, const tl_vmask *mask)
{
    if (!tl_ctrl_bit(core, TL_CTRL_FLAGS_APPLY))
        return;
    if (tl_ctrl_entry_is_unnoted(core) && has_non_finite(core, lanes)) {
        tl_vreg active = *lanes;
        if (mask != NULL)
            tl_vf_kernels(core)->select(&active, lanes, &(tl_vreg){0}, mask, 2);
        if (has_non_finite(core, &active))
            tl_rely_on(core, step->instr, TL_ASSUME_CTRL_ENTRY);
    }
    if (!tl_ctrl_bit(core, TL_CTRL_FLOATS_OVERFLOW))
        clamp_halves(lanes);
}

static __int128 exact_result(tl_binary op, __int128 a, __int128 b)
{
    if (op == TL_BINARY_MUL)
        return a * b;
    return op == TL_BINARY_ADD ? a + b : a - b;
}

void tl_vf_saturating_binary(tl_binary op, tl_dtype dtype, tl_vreg *out, const tl_vreg *lhs,
                             const tl_vreg *rhs)
{
    bool is_signed = tl_dtype_in(dtype, TL_SIGNED_INTS);
    int64_t most = (INT64_C(1) << (tl_dtypes[dtype].bits - is_signed)) - 1;
    int64_t least = is_signed ? -most - 1 : 0;
    for (size_t at = 0; at < TL_VREG_BYTES; at += tl_dtype_size(dtype)) {
        __int128 exact = exact_result(op, tl_number_load(lhs->bytes + at, dtype).i,
                                      tl_number_load(rhs->bytes + at, dtype).i);
        int64_t capped = exact > most ? most : (int64_t)exact;
        tl_number_store(out->bytes + at, dtype, (tl_number){.i = capped < least ? least : capped});
    }
}
