/* The pairs of pipes that a flag can join. */
#ifndef TL_MACHINE_FLAG_PAIRS_H
#define TL_MACHINE_FLAG_PAIRS_H

#include "base/device.h"

/* The set of the pipes that can wait for a flag that `set_pipe` sets on that kind of core. */
static inline unsigned tl_flag_wait_pipes(tl_core_kind kind, tl_pipe set_pipe)
{
    enum {
        S = TL_BIT(TL_PIPE_S),
        V = TL_BIT(TL_PIPE_V),
        M = TL_BIT(TL_PIPE_M),
        MTE1 = TL_BIT(TL_PIPE_MTE1),
        MTE2 = TL_BIT(TL_PIPE_MTE2),
        MTE3 = TL_BIT(TL_PIPE_MTE3),
        FIX = TL_BIT(TL_PIPE_FIX),
    };
    static const uint8_t wait_pipes[TL_CORE_KINDS][TL_PIPE_ALL + 1] = {
        [TL_VECTOR_CORE] = {[TL_PIPE_S] = V | MTE2 | MTE3,
                            [TL_PIPE_V] = S | MTE2 | MTE3,
                            [TL_PIPE_MTE2] = S | V | MTE3,
                            [TL_PIPE_MTE3] = S | V | MTE2},
        [TL_CUBE_CORE] = {[TL_PIPE_S] = MTE2 | MTE3,
                          [TL_PIPE_M] = S | MTE1 | MTE2 | FIX,
                          [TL_PIPE_MTE1] = M | MTE2 | MTE3 | FIX,
                          [TL_PIPE_MTE2] = S | M | MTE1 | MTE3 | FIX,
                          [TL_PIPE_MTE3] = S | MTE1 | MTE2,
                          [TL_PIPE_FIX] = S | M | MTE1 | MTE2 | MTE3},
    };
    return wait_pipes[kind][set_pipe];
}

static inline bool tl_flag_can_join(tl_core_kind kind, tl_pipe set_pipe, tl_pipe wait_pipe)
{
    return (tl_flag_wait_pipes(kind, set_pipe) & TL_BIT(wait_pipe)) != 0;
}

#endif
