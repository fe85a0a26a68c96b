/* The SIMD layer's conversions, for the instruction set that this file is built for. That is the
 * baseline unless flags say otherwise: the one that needs software for fp16. */
#include "helpers/check.h"
#include "kernels/simd/simd.h"

static void check_widening(tl_dtype dtype, float (*widen)(uint16_t))
{
    for (uint32_t first = 0; first <= UINT16_MAX; first++) {
        uint16_t halves[LANES];
        size_t count = 1 + (first % LANES);

        for (size_t i = 0; i < LANES; i++)
            halves[i] = (uint16_t)(first + i);
        vu32 wide = (vu32)load_floats(halves, count, dtype);
        for (size_t i = 0; i < LANES; i++)
            CHECK_MSG(wide[i] == (i < count ? tl_fp32_bits(widen(halves[i])) : 0), "%x", halves[i]);
    }
}

/* Covers every tie of either format and the values next to it. */
static void check_narrowing(tl_dtype dtype, uint16_t (*narrow)(float))
{
    for (uint32_t top = 0; top < 1U << 20; top++) {
        uint16_t halves[LANES] = {0};
        size_t count = 3 + (top % (LANES - 2));
        vu32 bits = {0};

        for (uint32_t i = 0; i < LANES; i++)
            bits[i] = (top << 12) + i - 1;
        store_floats(halves, (vf32)bits, count, dtype);
        for (size_t i = 0; i < LANES; i++)
            CHECK_MSG(halves[i] == (i < count ? narrow(tl_fp32_from_bits(bits[i])) : 0), "%x",
                      bits[i]);
    }
}

int main(void)
{
    check_widening(TL_FP16, tl_fp16_widen);
    check_widening(TL_BF16, tl_bf16_widen);
    check_narrowing(TL_FP16, tl_fp16_narrow);
    check_narrowing(TL_BF16, tl_bf16_narrow);
    return check_status();
}
