/* Aligned loads and stores of registers. */
#include <string.h>

#include "ops/vf/vf.h"

enum { TILE, OFFSET };
enum { SOURCE = 1, MASK };

static bool verify_load(tl_verifier *v)
{
    v->instr->dtype = tl_type_of(v->instr, TILE)->dtype;
    return tl_yield_vreg(v, v->instr->dtype);
}

static const tl_instr *exec_load(tl_core *core, const tl_instr *instr)
{
    int64_t address =
        tl_vf_moved(tl_number_at(core, instr, TILE).i, tl_number_at(core, instr, OFFSET).i,
                    (int64_t)tl_dtype_size(instr->dtype));
    const uint8_t *from =
        tl_vf_memory(core, instr, (tl_vf_access){address, TL_VREG_BYTES, TL_BLOCK_BYTES});
    if (from == NULL)
        return NULL;
    memcpy(tl_vf_result(core, instr, 0), from, TL_VREG_BYTES);
    return instr + 1;
}

static const tl_instr *exec_store(tl_core *core, const tl_instr *instr)
{
    size_t size = tl_dtype_size(tl_type_of(instr, SOURCE)->dtype);
    uint8_t *to = tl_vf_memory(
        core, instr,
        (tl_vf_access){tl_number_at(core, instr, TILE).i, TL_VREG_BYTES, TL_BLOCK_BYTES, true});
    if (to == NULL)
        return NULL;
    for (size_t lane = 0; lane < TL_VREG_BYTES / size; lane++)
        if (tl_lane_is_active(tl_vmask_at(core, instr, MASK), lane, size))
            memcpy(to + (lane * size), tl_vreg_at(core, instr, SOURCE)->bytes + (lane * size),
                   size);
    return instr + 1;
}

static const tl_family load = {
    .pipe = TL_PIPE_V,
    .operands = {{"tile", TL_ADDRESS | TL_READ}, {"offset", TL_INDEX, "0"}},
    .result = TL_VREG,
    .verify = verify_load,
    .exec = exec_load,
};

static const tl_family store = {
    .pipe = TL_PIPE_V,
    .operands = {{"tile", TL_ADDRESS | TL_WRITE}, {"src", TL_VREG}, TL_MASK_OPERAND},
    .exec = exec_store,
};

const tl_op tl_vf_aligned_ops[] = {
    {"vf.load_align", &load, .doc = "Return the 256 bytes at `offset` elements into the tile."},
    {"vf.store_align", &store, .doc = "Store the register's active lanes."},
    {0},
};
