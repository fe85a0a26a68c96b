/* SIMT functions of integers and their bits. */
#include "ops/simt/math_operands.h"

enum { LHS, RHS, THIRD };

typedef enum operation {
    POPCOUNT,
    CLZ,
    FFS,
    BREV,
    MUL_HI,
    HADD,
    RHADD,
    MUL24,
    WIDE_MUL,
    SAD,
    BYTE_PERM,
} operation;

static uint64_t reversed(uint64_t bits, unsigned width)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < width; i++)
        result = (result << 1) | ((bits >> i) & 1U);
    return result;
}

static uint64_t high_product(tl_number a, tl_number b, tl_dtype dtype)
{
    if (dtype == TL_UINT64)
        return (uint64_t)(((unsigned __int128)a.u * b.u) >> 64);
    return (uint64_t)(((__int128)a.i * b.i) >> tl_dtypes[dtype].bits);
}

static uint64_t low_24_bits(tl_number x, tl_dtype dtype)
{
    uint64_t sign = dtype == TL_INT32 ? 0x800000 : 0;
    return ((x.u & 0xffffffU) ^ sign) - sign;
}

static uint64_t picked_bytes(uint64_t bytes, uint64_t selector)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < 4; i++)
        result |= ((bytes >> (8 * ((selector >> (4 * i)) & 7U))) & 0xffU) << (8 * i);
    return result;
}

static tl_status give_wrapped(tl_core *core, const tl_step *step, uint64_t bits)
{
    return tl_give_number(
        core, step,
        tl_number_convert((tl_number){.u = bits}, TL_UINT64, step->instr->result[0]->type.dtype));
}

static tl_status exec_bits(tl_core *core, const tl_step *step)
{
    unsigned width = tl_dtypes[step->dtype].bits;
    uint64_t bits = tl_simt_operand(core, step, 0).u & (UINT64_MAX >> (64 - width));
    switch (step->instr->op->kernel) {
    case POPCOUNT:
        return tl_give_int(core, step, __builtin_popcountll(bits));
    case CLZ:
        return tl_give_int(core, step, bits == 0 ? width : __builtin_clzll(bits << (64 - width)));
    case FFS:
        return tl_give_int(core, step, bits == 0 ? 0 : __builtin_ctzll(bits) + 1);
    default:
        return give_wrapped(core, step, reversed(bits, width));
    }
}

/* Except in mul_hi, the operands have 32 bits, so that 64 hold any result. */
static uint64_t result_of(const tl_core *core, const tl_step *step)
{
    tl_number a = tl_simt_operand(core, step, LHS), b = tl_simt_operand(core, step, RHS);
    switch (step->instr->op->kernel) {
    case MUL_HI:
        return high_product(a, b, step->dtype);
    case HADD:
        return (a.u + b.u) >> 1;
    case RHADD:
        return (a.u + b.u + 1) >> 1;
    case MUL24:
        return low_24_bits(a, step->dtype) * low_24_bits(b, step->dtype);
    case WIDE_MUL:
        return a.u * b.u;
    case SAD:
        return (a.i < b.i ? b.u - a.u : a.u - b.u) + tl_number_at(core, step, THIRD).u;
    default:
        return picked_bytes(a.u | (b.u << 32), tl_number_at(core, step, THIRD).u);
    }
}

static tl_status exec_arithmetic(tl_core *core, const tl_step *step)
{
    return give_wrapped(core, step, result_of(core, step));
}

static bool verify_widening(tl_verifier *v)
{
    return tl_simt_check_scalars(v) &&
           tl_yield_scalar(v, v->instr->dtype == TL_INT32 ? TL_INT64 : TL_UINT64);
}

static bool verify_uint32(tl_verifier *v)
{
    return tl_simt_check_scalars(v) && tl_yield_scalar(v, TL_UINT32);
}

#define INTEGER(name) {name, TL_INDEX | TL_TYPED}
#define UNSIGNED_WORDS (TL_DT(UINT32) | TL_DT(UINT64))

static const tl_family count = TL_SIMT_FUNCTION(tl_simt_verify_int32, exec_bits, INTEGER("value"));
static const tl_family reverse = TL_SIMT_FUNCTION(tl_simt_verify_same, exec_bits, INTEGER("value"));
static const tl_family binary =
    TL_SIMT_FUNCTION(tl_simt_verify_same, exec_arithmetic, INTEGER("lhs"), INTEGER("rhs"));
static const tl_family widening =
    TL_SIMT_FUNCTION(verify_widening, exec_arithmetic, INTEGER("lhs"), INTEGER("rhs"));
static const tl_family distance =
    TL_SIMT_FUNCTION(verify_uint32, exec_arithmetic, INTEGER("lhs"), INTEGER("rhs"),
                     {"addend", TL_INDEX, .dtypes = TL_DT(UINT32)});
static const tl_family permute = TL_SIMT_FUNCTION(verify_uint32, exec_arithmetic, INTEGER("lhs"),
                                                  INTEGER("rhs"), INTEGER("selector"));

const tl_op tl_simt_integer_ops[] = {
    {"simt.popcount", &count, POPCOUNT, UNSIGNED_WORDS, "Count the set bits, as an INT32."},
    {"simt.clz", &count, CLZ, TL_SIGNED_WORDS, "Count the leading zero bits, as an INT32."},
    {"simt.ffs", &count, FFS, TL_SIGNED_WORDS,
     "Return the position of the lowest set bit, from 1, as an INT32; 0 if there is none."},
    {"simt.brev", &reverse, BREV, UNSIGNED_WORDS, "Reverse the order of the bits."},
    {"simt.mul_hi", &binary, MUL_HI, TL_INTS_32 | TL_INTS_64,
     "Return the upper half of the full product."},
    {"simt.mul24", &binary, MUL24, TL_INTS_32,
     "Multiply the low 24 bits, with their sign for INT32, and keep 32 bits of the product."},
    {"simt.mul_i32_to_i64", &widening, WIDE_MUL, TL_INTS_32,
     "Return the full product, as an INT64 or a UINT64."},
    {"simt.hadd", &binary, HADD, TL_INTS_32, "Return the exact mean, rounded down."},
    {"simt.rhadd", &binary, RHADD, TL_INTS_32, "Return the exact mean, rounded up."},
    {"simt.sad", &distance, SAD, TL_INTS_32, "Return abs(lhs - rhs) + addend, as a UINT32."},
    {"simt.byte_perm", &permute, BYTE_PERM, TL_DT(UINT32),
     "Make byte i of the result byte (selector >> 4 * i) & 7 of the eight in lhs and then rhs."},
    {0},
};
