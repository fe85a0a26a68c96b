/* Results must not depend on the caller's rounding, flush-to-zero or traps, and the caller gets
 * these and its sticky flags back as they were. fegetenv and fesetenv would cost a sixth of a small
 * launch, so the registers are read here, and written only if they differ. */
#ifndef TL_BASE_FLOAT_MODE_H
#define TL_BASE_FLOAT_MODE_H

#include <stdint.h>

#ifdef __x86_64__

/* The engine computes with SSE, but libc rounds text and raises some flags by the x87's state. */
typedef struct tl_float_mode {
    uint32_t sse;
    uint16_t x87_control, x87_flags;
} tl_float_mode;

enum { TL_IEEE_SSE = 0x1F80, TL_SSE_FLAGS = 0x3F, TL_IEEE_X87 = 0x37F, TL_X87_FLAGS = 0xFF };

static inline tl_float_mode tl_float_mode_get(void)
{
    uint32_t sse = 0;
    uint16_t control = 0, status = 0;
    __asm__ volatile("stmxcsr %0\n\tfnstcw %1\n\tfnstsw %2"
                     : "=m"(sse), "=m"(control), "=a"(status)
                     :
                     : "memory");
    return (tl_float_mode){sse, control, (uint16_t)(status & TL_X87_FLAGS)};
}

static inline void tl_float_mode_change(tl_float_mode from, tl_float_mode to)
{
    if (from.sse != to.sse)
        __asm__ volatile("ldmxcsr %0" : : "m"(to.sse) : "memory");
    if (from.x87_control != to.x87_control || from.x87_flags != to.x87_flags) {
        struct {
            uint32_t control, status, rest[5];
        } x87 = {0};
        __asm__ volatile("fnstenv %0" : "=m"(x87));
        x87.control = to.x87_control;
        x87.status = (x87.status & ~(uint32_t)TL_X87_FLAGS) | to.x87_flags;
        __asm__ volatile("fldenv %0" : : "m"(x87) : "memory");
    }
}

static inline tl_float_mode tl_with_ieee_controls(tl_float_mode mode)
{
    return (tl_float_mode){TL_IEEE_SSE | (mode.sse & TL_SSE_FLAGS), TL_IEEE_X87, mode.x87_flags};
}

#else

typedef struct tl_float_mode {
    uint64_t control, flags;
} tl_float_mode;

static inline tl_float_mode tl_float_mode_get(void)
{
    tl_float_mode mode = {0};
    __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr"
                     : "=r"(mode.control), "=r"(mode.flags)
                     :
                     : "memory");
    return mode;
}

static inline void tl_float_mode_change(tl_float_mode from, tl_float_mode to)
{
    if (from.control != to.control)
        __asm__ volatile("msr fpcr, %0" : : "r"(to.control) : "memory");
    if (from.flags != to.flags)
        __asm__ volatile("msr fpsr, %0" : : "r"(to.flags) : "memory");
}

static inline tl_float_mode tl_with_ieee_controls(tl_float_mode mode)
{
    return (tl_float_mode){0, mode.flags};
}

#endif

/* Returns the caller's mode. */
static inline tl_float_mode tl_float_mode_enter(void)
{
    tl_float_mode callers = tl_float_mode_get();
    tl_float_mode_change(callers, tl_with_ieee_controls(callers));
    return callers;
}

static inline void tl_float_mode_leave(tl_float_mode callers)
{
    tl_float_mode_change(tl_float_mode_get(), callers);
}

#endif
