/* The defaults that changed between releases of the kernel language. TILELAB_API picks a row. */
#ifndef TL_IR_RELEASES_H
#define TL_IR_RELEASES_H

#include "tilelab.h"

typedef struct tl_defaults {
    uint32_t compact;    /* Of a TileType. */
    bool fp8_ties_even;  /* A cast to E4M3 or E5M2 has CAST_RINT as its default and only mode. */
    bool counts_nibbles; /* A 4-bit parameter's last axis counts elements, not bytes. */
    bool names_bias;     /* A product takes `bias_tile=` as a keyword. */
    bool limits_scales;  /* A scale gives no UINT8 or BF16; a store's tile excludes ReLU, phase. */
    bool truncates_to_even;  /* vf.truncate takes ties to even, and does not round toward zero. */
    bool chains_casts;       /* vf.astype takes several steps between integers that have no cast. */
    bool honours_precision;  /* precision=True keeps subnormals, and not in vf.sqrt alone. */
    bool store_advances;     /* vf.store moves its address without post_update=True. */
    bool copies_addresses;   /* A nested vector function does not move its caller's addresses. */
    bool saturate_overrides; /* vf.astype's `saturate` wins over the control register. */
    bool fuses_mul_add;      /* A tile's multiply-add rounds once, and leaves its inputs alone. */
    bool compares_at_mode_0; /* cmp_mode=0 asks gather to compare, and is not just its default. */
    bool orders_merge_lists; /* mrgsort2 takes its arguments in the documented order. */
    bool takes_empty_shapes; /* set_validshape takes the constant 0. */
    bool floors_division;    /* Run-time integer // and % follow Python, not C. */
    bool packs_4_bit_slots;  /* A group's 4-bit tiles take half a byte per element, not one. */
} tl_defaults;

static inline tl_defaults tl_release_defaults(tl_api api)
{
    static const tl_defaults releases[] = {
        [TL_API_2026_08] = {.compact = 0, .limits_scales = true},
        [TL_API_2026_12] = {.compact = 1,
                            .fp8_ties_even = true,
                            .counts_nibbles = true,
                            .truncates_to_even = true,
                            .chains_casts = true,
                            .honours_precision = true,
                            .store_advances = true,
                            .copies_addresses = true,
                            .saturate_overrides = true,
                            .names_bias = true,
                            .fuses_mul_add = true,
                            .compares_at_mode_0 = true,
                            .orders_merge_lists = true,
                            .takes_empty_shapes = true,
                            .floors_division = true,
                            .packs_4_bit_slots = true},
    };
    return releases[api];
}

#endif
