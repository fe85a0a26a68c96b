/* Picks the route of a conversion: a SIMD loop, a table of all 256 bytes, or the scalar one. */
#include "kernels/convert.h"

#include <pthread.h>
#include <string.h>

/* These are exact, so rounding does not matter. Each byte of the source gives 4 bytes. */
static const tl_conversion widenings[] = {
    {.from = TL_FP8E4M3FN, .to = TL_FP32}, {.from = TL_FP8E5M2, .to = TL_FP32},
    {.from = TL_FP8E8M0, .to = TL_FP32},   {.from = TL_HF8, .to = TL_FP32},
    {.from = TL_FP4E2M1, .to = TL_BF16},   {.from = TL_FP4E1M2, .to = TL_BF16},
    {.from = TL_INT4, .to = TL_INT16},     {.from = TL_INT4, .to = TL_FP16},
    {.from = TL_INT4, .to = TL_BF16},
};

enum { WIDENINGS = sizeof widenings / sizeof *widenings, BYTE_VALUES = 256 };

static uint32_t widened[WIDENINGS][BYTE_VALUES];

static void fill_tables(void)
{
    for (size_t i = 0; i < WIDENINGS; i++) {
        for (size_t value = 0; value < BYTE_VALUES; value++) {
            uint8_t byte = (uint8_t)value;
            for (size_t at = 0; at < 8 / tl_dtypes[widenings[i].from].bits; at++)
                tl_convert_element(&widenings[i], &widened[i][value], &byte, at);
        }
    }
}

static void look_up_row(const uint32_t *table, uint8_t *to, const uint8_t *from, size_t bytes)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < bytes; i++)
        memcpy(to + (4 * i), &table[from[i]], 4);
}

static bool look_up(const tl_conversion *how, tl_plane to, tl_plane from, tl_extent extent)
{
    static pthread_once_t filled = PTHREAD_ONCE_INIT;
    if (how->to_whole || how->saturation != TL_UNSATURATED)
        return false;
    for (size_t i = 0; i < WIDENINGS; i++) {
        if (widenings[i].from != how->from || widenings[i].to != how->to)
            continue;
        pthread_once(&filled, fill_tables);
        for (size_t row = 0; row < extent.rows; row++)
            look_up_row(widened[i], tl_plane_row(to, row), tl_plane_row(from, row),
                        tl_dtype_bytes(how->from, extent.cols));
        return true;
    }
    return false;
}

void tl_convert_plane(tl_isa isa, const tl_conversion *how, tl_plane to, tl_plane from,
                      tl_extent extent)
{
    tl_extent fast = extent;
    if (tl_dtype_in(how->from, TL_NIBBLES) || tl_dtype_in(how->to, TL_NIBBLES))
        fast.cols -= fast.cols % 2;
    if (!tl_convert_kernels(isa)->convert(how, to, from, fast) && !look_up(how, to, from, fast))
        fast.cols = 0;
    if (fast.cols == extent.cols)
        return;
    for (size_t row = 0; row < extent.rows; row++)
        for (size_t col = fast.cols; col < extent.cols; col++)
            tl_convert_element(how, tl_plane_row(to, row), tl_plane_row(from, row), col);
}
