/* Vector functions: their bounds, their addresses and their way to memory. */
#include <inttypes.h>

#include "ops/vf/vf.h"

static bool yield_register(tl_verifier *v, tl_kind kind, tl_dtype dtype)
{
    v->instr->storage_size = (v->yielded + 1) * TL_VREG_BYTES;
    return tl_yield(v, (tl_type){.kind = kind, .dtype = dtype});
}

bool tl_yield_vreg(tl_verifier *v, tl_dtype dtype) { return yield_register(v, TL_VREG, dtype); }
bool tl_yield_vmask(tl_verifier *v, tl_dtype dtype) { return yield_register(v, TL_VMASK, dtype); }

uint8_t *tl_vf_memory_checked(tl_core *core, const tl_instr *instr, const tl_vf_access *access)
{
    const tl_memory *buffer = &core->buffer[TL_VEC];
    const char *name = tl_name_of(instr, access->operand);
    if ((uint64_t)access->address > buffer->size - access->bytes) {
        tl_fault(core, instr, TL_OUT_OF_RANGE,
                 "the %u bytes at address %" PRId64
                 " (from `%s`) are outside the Vec buffer, which holds %zu",
                 access->bytes, access->address, name, buffer->size);
        return NULL;
    }
    if (access->address % access->alignment != 0) {
        tl_fault(core, instr, TL_INVALID_ARGUMENT,
                 "address 0x%" PRIx64 " (from `%s`) is not a multiple of %u bytes", access->address,
                 name, access->alignment);
        return NULL;
    }
    return buffer->base + access->address;
}

static bool verify_enter(tl_verifier *v)
{
    if (v->in_vector_function)
        return tl_refuse(v, TL_INVALID_FORMAT, "vector functions do not nest in the IR");
    v->in_vector_function = true;
    return true;
}

static bool verify_leave(tl_verifier *v)
{
    v->in_vector_function = false;
    return true;
}

static const tl_instr *exec_bound(tl_core *core, const tl_instr *instr)
{
    (void)core;
    return instr + 1;
}

enum { BASE, OFFSET };

static bool verify_address(tl_verifier *v)
{
    const tl_type *base = tl_type_of(v->instr, BASE);
    v->instr->dtype = base->dtype;
    return tl_yield(v, (tl_type){.kind = TL_ADDRESS, .dtype = base->dtype});
}

static const tl_instr *exec_address(tl_core *core, const tl_instr *instr)
{
    const tl_tile *tile = tl_handle_at(core, instr, BASE);
    return tl_give_int(core, instr, tile->view.data - tile->view.memory->base);
}

static const tl_instr *exec_offset(tl_core *core, const tl_instr *instr)
{
    return tl_give_int(core, instr,
                       tl_vf_moved(tl_number_at(core, instr, BASE).i,
                                   tl_number_at(core, instr, OFFSET).i,
                                   (int64_t)tl_dtype_size(instr->dtype)));
}

static const tl_family enter = {
    .pipe = TL_PIPE_V,
    .operands = {{"tiles", TL_TILE | TL_LIST}},
    .verify = verify_enter,
    .exec = exec_bound,
};

static const tl_family leave = {
    .pipe = TL_PIPE_V,
    .operands = {{"tiles", TL_TILE | TL_LIST}},
    .verify = verify_leave,
    .exec = exec_bound,
};

static const tl_family address = {
    .pipe = TL_PIPE_V,
    .operands = {{"tile", TL_TILE, .spaces = TL_BIT(TL_VEC), .layouts = TL_ANY_LAYOUT}},
    .result = TL_ADDRESS,
    .verify = verify_address,
    .exec = exec_address,
};

static const tl_family offset = {
    .pipe = TL_PIPE_V,
    .operands = {{"address", TL_ADDRESS}, {"offset", TL_INDEX}},
    .result = TL_ADDRESS,
    .verify = verify_address,
    .exec = exec_offset,
};

const tl_op tl_vf_function_ops[] = {
    {"vf.enter", &enter},
    {"vf.leave", &leave},
    {"vf.address", &address},
    {"vf.offset", &offset},
    {0},
};
