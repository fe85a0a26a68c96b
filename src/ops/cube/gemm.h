/* gemm and gemm_mx never run. The verifier checks their rules, and a pass then replaces each one
 * by the moves and products that it stands for. */
#ifndef TL_OPS_CUBE_GEMM_H
#define TL_OPS_CUBE_GEMM_H

#include "ir/program.h"

/* The tiles of a call, in the order of the instruction. Only gemm_mx has the last four. */
typedef enum tl_gemm_tile {
    TL_GEMM_ACC,
    TL_GEMM_L1A,
    TL_GEMM_L1B,
    TL_GEMM_L0A,
    TL_GEMM_L0B,
    TL_GEMM_L1A_SCALE,
    TL_GEMM_L1B_SCALE,
    TL_GEMM_SCALE_A,
    TL_GEMM_SCALE_B,
    TL_GEMM_TILES
} tl_gemm_tile;

enum { TL_GEMM_K_PER_SCALE = 32 };

typedef struct tl_gemm_extent {
    int64_t constant; /* 0 if it is known only at run time. */
    tl_register *reg; /* Holds it at run time; NULL if it is the constant. */
} tl_gemm_extent;

/* A call that has passed its rules. */
typedef struct tl_gemm {
    bool is_mx;
    bool init;
    bool trans_a;
    bool trans_b;
    tl_register *tile[TL_GEMM_TILES];
    tl_register *bias; /* Or NULL. */
    tl_gemm_extent m, n, k;
    int64_t splitn; /* 0: N is not split. */
    int64_t splitk;
} tl_gemm;

/* The extent of the step that begins at `start`. Without a split there is only one. */
static inline tl_gemm_extent tl_gemm_step(tl_gemm_extent whole, int64_t split, int64_t start)
{
    int64_t rest = whole.constant - start;
    return split == 0 ? whole : (tl_gemm_extent){rest < split ? rest : split};
}

/* NULL for a verified instruction of any other op. */
const tl_gemm *tl_gemm_of(const tl_instr *instr);

/* Expands the calls in a verified program, and verifies it again if there were any. */
bool tl_expand_gemms(tl_program *program, tl_report *report);

#endif
