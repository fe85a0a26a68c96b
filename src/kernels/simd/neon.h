/* simd.h for AArch64 NEON. */
#ifndef TL_KERNELS_SIMD_NEON_H
#define TL_KERNELS_SIMD_NEON_H

#include <arm_neon.h>

#include "kernels/simd/lanes.h"

TL_INLINE vu8 load_partial(const void *from, size_t bytes) { return (vu8)load_words(from, bytes); }

TL_INLINE void store_partial(void *to, vu8 value, size_t bytes)
{
    store_words(to, (word_pair)value, bytes);
}

/* These cores notice a stream of whole lines by themselves. */
TL_INLINE void store_streaming(void *to, vu8 value) { vst1q_u8(to, (uint8x16_t)value); }

TL_INLINE void stream_16_bytes(void *to, const void *from) { memcpy(to, from, 16); }

TL_INLINE void finish_streaming(void) {}

TL_INLINE vmask mask_greater_64(vu64 a, vu64 b, bool is_signed)
{
    return is_signed ? (vmask)((vi64)a > (vi64)b) : (vmask)(a > b);
}

TL_INLINE vmask mask_join(vmask low, vmask high, size_t size)
{
    (void)size;
    return (vmask)vuzp1q_u8((uint8x16_t)low, (uint8x16_t)high);
}

TL_INLINE uint64_t mask_to_bits(vmask mask, size_t size)
{
    uint8x16_t own_bits = (uint8x16_t)(mask & splat(UINT64_C(0x8040201008040201), 8));

    switch (size) {
    case 1:
        return vaddvq_u16((uint16x8_t)vzip1q_u8(own_bits, vextq_u8(own_bits, own_bits, 8)));
    case 2:
        return vaddvq_u16((uint16x8_t)((vu16)mask & (vu16){1, 2, 4, 8, 16, 32, 64, 128}));
    case 4:
        return vaddvq_u32((uint32x4_t)((vu32)mask & (vu32){1, 2, 4, 8}));
    default:
        return vaddvq_u64((uint64x2_t)((vu64)mask & (vu64){1, 2}));
    }
}

TL_INLINE vu8 spread_bytes(uint64_t bits)
{
    return (vu8)vcombine_u8(vdup_n_u8((uint8_t)bits), vdup_n_u8((uint8_t)(bits >> 8)));
}

TL_INLINE vu8 blend(vmask mask, vu8 if_set, vu8 if_clear, size_t size)
{
    (void)size;
    return (vu8)vbslq_u8((uint8x16_t)mask, (uint8x16_t)if_set, (uint8x16_t)if_clear);
}

TL_INLINE vi16 max_i16(vi16 a, vi16 b) { return (vi16)vmaxq_s16((int16x8_t)a, (int16x8_t)b); }

TL_INLINE vi32 max_i32(vi32 a, vi32 b) { return (vi32)vmaxq_s32((int32x4_t)a, (int32x4_t)b); }

TL_INLINE vi16 with_sign_i16(vi16 magnitude, vi16 sign)
{
    return (vi16)blend((vmask)(sign < 0), (vu8)-magnitude, (vu8)magnitude, 2);
}

TL_INLINE vu32 widen_u16(vhalf half) { return (vu32)vmovl_u16((uint16x4_t)half); }

TL_INLINE vhalf narrow_u32(vu32 value) { return (vhalf)vmovn_u32((uint32x4_t)value); }

TL_INLINE vf32 widen_fp16(vhalf half) { return (vf32)vcvt_f32_f16((float16x4_t)half); }

TL_INLINE vhalf narrow_fp16(vf32 value) { return (vhalf)vcvt_f16_f32((float32x4_t)value); }

#endif
