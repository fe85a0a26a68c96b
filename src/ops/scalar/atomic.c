/* Atomic operations on one element of global memory. A launch that has them runs on one thread,
 * which makes them indivisible and fixes their order. */
#include "numeric/atomic.h"

#include "ops/scalar/element.h"

enum { TENSOR, OFFSET, FIRST_VALUE };

static bool verify_atomic(tl_verifier *v)
{
    tl_instr *instr = v->instr;
    instr->is_atomic = v->program->serial = true;
    return instr->op->family->result == TL_NO_KIND || tl_yield_scalar(v, instr->dtype);
}

static tl_number number_in(const tl_view *view) { return tl_number_load(view->data, view->dtype); }

static void run_atomic(tl_call *call)
{
    const tl_instr *instr = call->instr;
    const tl_view *element = &call->arg[TENSOR];
    tl_atomic kind = (tl_atomic)instr->op->kernel;
    tl_number old = number_in(element), left = old;
    if (kind != TL_ATOMIC_LOAD)
        left = tl_atomic_update(kind, element->dtype, old,
                                number_in(&call->arg[FIRST_VALUE + (kind == TL_ATOMIC_CAS)]),
                                number_in(&call->arg[FIRST_VALUE]));
    if (instr->result_count > 0)
        tl_give_number(call->core, call->step, old);
    if (call->out_of_bounds != 0)
        return;
    bool changes = left.u != old.u;
    if (changes)
        tl_number_store(element->data, element->dtype, left);
    call->core->team->writes += changes;
    tl_emit_edge(call->core, &(tl_edge){TL_EDGE_ATOMIC, instr, TL_PIPE_S, instr->polls,
                                        .element = element->data, .changed = changes});
}

#define TARGET(role)                                                                               \
    {"tensor", TL_TENSOR | TL_POINTER | TL_TYPED | (role)}, { "offset", TL_INDEX }
#define HOOKS .verify = verify_atomic, .locate = tl_locate_element, .run = run_atomic
#define VALUE (TL_SCALAR | TL_TYPED)

static const tl_family load = {.operands = {TARGET(TL_READ)}, .result = TL_SCALAR, HOOKS};
static const tl_family store = {.operands = {TARGET(TL_WRITE), {"value", VALUE}}, HOOKS};
static const tl_family update = {
    .operands = {TARGET(TL_READ | TL_WRITE), {"value", VALUE}}, .result = TL_SCALAR, HOOKS};
static const tl_family count = {
    .operands = {TARGET(TL_READ | TL_WRITE), {"limit", VALUE}}, .result = TL_SCALAR, HOOKS};
static const tl_family swap = {
    .operands = {TARGET(TL_READ | TL_WRITE), {"compare", VALUE}, {"value", VALUE}},
    .result = TL_SCALAR,
    HOOKS};

#define COUNTERS (TL_DT(UINT32) | TL_DT(UINT64))
#define WORDS (COUNTERS | TL_DT(INT32) | TL_DT(INT64))
#define NUMBERS (WORDS | TL_DT(FP32))

const tl_op tl_atomic_ops[] = {
    {"atomic_load", &load, TL_ATOMIC_LOAD, NUMBERS,
     "Return the element at a linear offset. A core that polls with it lets the others run."},
    {"atomic_store", &store, TL_ATOMIC_EXCH, NUMBERS, "Write the element at a linear offset."},
    {"atomic_exch", &update, TL_ATOMIC_EXCH, NUMBERS,
     "Write value to the element, and return the old one."},
    {"atomic_cas", &swap, TL_ATOMIC_CAS, NUMBERS,
     "Write value if the element has the bits of compare, and return the old one."},
    {"atomic_add", &update, TL_ATOMIC_ADD, NUMBERS,
     "Add value to the element, and return the old one."},
    {"atomic_sub", &update, TL_ATOMIC_SUB, NUMBERS,
     "Subtract value from the element, and return the old one."},
    {"atomic_max", &update, TL_ATOMIC_MAX, NUMBERS,
     "Keep the larger of the element and value, and return the old one."},
    {"atomic_min", &update, TL_ATOMIC_MIN, NUMBERS,
     "Keep the smaller of the element and value, and return the old one."},
    {"atomic_and", &update, TL_ATOMIC_AND, WORDS,
     "Clear the element's bits that value lacks, and return the old one."},
    {"atomic_or", &update, TL_ATOMIC_OR, WORDS,
     "Set value's bits in the element, and return the old one."},
    {"atomic_xor", &update, TL_ATOMIC_XOR, WORDS,
     "Flip value's bits in the element, and return the old one."},
    {"atomic_inc", &count, TL_ATOMIC_INC, COUNTERS,
     "Add 1, or write 0 if the element has reached limit, and return the old one."},
    {"atomic_dec", &count, TL_ATOMIC_DEC, COUNTERS,
     "Subtract 1, or write limit if the element is 0 or above limit, and return the old one."},
    {0},
};
