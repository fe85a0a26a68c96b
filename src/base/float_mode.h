/* Results must not depend on the caller's rounding mode or flush-to-zero, nor change them. */
#ifndef TL_BASE_FLOAT_MODE_H
#define TL_BASE_FLOAT_MODE_H

#include <stdint.h>

#ifdef __x86_64__

typedef uint32_t tl_float_mode;
#define TL_IEEE_FLOAT_MODE 0x1F80U
#define TL_FLOAT_STATUS_BITS 0x3FU

static inline tl_float_mode tl_float_mode_get(void) { return __builtin_ia32_stmxcsr(); }
static inline void tl_float_mode_set(tl_float_mode mode) { __builtin_ia32_ldmxcsr(mode); }

#else

typedef uint64_t tl_float_mode;
#define TL_IEEE_FLOAT_MODE 0U
#define TL_FLOAT_STATUS_BITS 0U

static inline tl_float_mode tl_float_mode_get(void)
{
    tl_float_mode mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static inline void tl_float_mode_set(tl_float_mode mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

#endif

/* Writing the register is slow, and seldom needed. */
static inline tl_float_mode tl_float_mode_enter(void)
{
    tl_float_mode callers = tl_float_mode_get();
    if ((callers & ~TL_FLOAT_STATUS_BITS) != TL_IEEE_FLOAT_MODE)
        tl_float_mode_set(TL_IEEE_FLOAT_MODE);
    return callers;
}

static inline void tl_float_mode_leave(tl_float_mode callers)
{
    if ((callers & ~TL_FLOAT_STATUS_BITS) != TL_IEEE_FLOAT_MODE)
        tl_float_mode_set(callers);
}

#endif
