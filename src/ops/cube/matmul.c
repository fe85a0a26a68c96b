/* The cube's matrix products. docs/cube.md says which bytes they use. */
#include "ir/releases.h"
#include "machine/fractal.h"
#include "ops/cube/product.h"

enum { MAX_EXTENT = 4095 };

#define FP8 (TL_DT(FP8E4M3FN) | TL_DT(FP8E5M2))
#define FACTOR_DTYPES (TL_FLOATS | TL_DT(INT8) | TL_DT(HF8) | FP8)

/* Where a form has each operand. All have dst first, so 0 means that it has none. */
typedef struct form {
    int acc, lhs, rhs, bias, phase;
} form;

enum { DST };
enum { PLAIN, ACCUMULATING };

static const form forms[] = {
    [PLAIN] = {.lhs = 1, .rhs = 2, .bias = 3, .phase = 4},
    [ACCUMULATING] = {.acc = 1, .lhs = 2, .rhs = 3, .phase = 4},
};

static const form *form_of(const tl_instr *instr) { return &forms[instr->op->kernel]; }

static bool has_bias(const tl_instr *instr)
{
    return form_of(instr)->bias != 0 && tl_given(instr, form_of(instr)->bias);
}

static bool check_dtypes(const tl_verifier *v, const form *f)
{
    const tl_instr *instr = v->instr;
    tl_dtype lhs = tl_type_of(instr, f->lhs)->dtype, rhs = tl_type_of(instr, f->rhs)->dtype;
    if (lhs != rhs && !(tl_dtype_in(lhs, FP8) && tl_dtype_in(rhs, FP8)))
        return tl_refuse(v, TL_INVALID_TYPE,
                         "`%s` is %s and `%s` is %s, but the factors must have one dtype, or be "
                         "two kinds of FP8",
                         tl_name_of(instr, f->lhs), tl_dtype_name(lhs), tl_name_of(instr, f->rhs),
                         tl_dtype_name(rhs));
    tl_dtype sums = lhs == TL_INT8 ? TL_INT32 : TL_FP32;
    return instr->dtype == sums ||
           tl_refuse(v, TL_INVALID_TYPE, "`%s` has dtype %s, but a product of %s is summed in %s",
                     tl_name_of(instr, DST), tl_dtype_name(instr->dtype), tl_dtype_name(lhs),
                     tl_dtype_name(sums));
}

static bool check_bias(const tl_verifier *v, const form *f)
{
    const tl_instr *instr = v->instr;
    const tl_tile_type *bias = tl_tile_type_of(instr, f->bias);
    if (instr->arg[f->bias].keyword != NULL && !tl_release_defaults(v->program->api).names_bias)
        return tl_refuse(v, TL_INVALID_ARGUMENT,
                         "bias_tile cannot be a keyword argument under API 2026-08" TL_HINT
                         "pass the bias by position");
    return bias->rows == 1 ||
           tl_refuse(v, TL_INVALID_SHAPE, "the bias `%s` is [%u, %u], but must have one row",
                     tl_name_of(instr, f->bias), bias->rows, bias->cols);
}

static bool verify_product(tl_verifier *v)
{
    const form *f = form_of(v->instr);
    return check_dtypes(v, f) && (!has_bias(v->instr) || check_bias(v, f));
}

/* The product has no operand for a pitch: it works each one out from its own extents. */
static void lay_out(tl_call *call, int operand, uint32_t rows, uint32_t cols)
{
    tl_tile tile = *call->tile[operand];
    tile.view.rows = rows;
    tile.view.cols = cols;
    uint32_t lines = tile.type->layout == TL_ZN ? cols : rows;
    call->arg[operand] = tl_fractal_view(&tile, tl_round_up(lines, TL_FRACTAL_LINES));
}

static bool shape_product(tl_call *call)
{
    const form *f = form_of(call->instr);
    uint32_t m = call->arg[f->lhs].rows, k = call->arg[f->lhs].cols, n = call->arg[f->rhs].cols;
    if (m > MAX_EXTENT || k > MAX_EXTENT || n > MAX_EXTENT)
        return tl_call_fail(call, TL_INVALID_SHAPE,
                            "M, K and N are %u, %u and %u, but none may be more than %d", m, k, n,
                            MAX_EXTENT);
    lay_out(call, DST, m, n);
    lay_out(call, f->lhs, m, k);
    lay_out(call, f->rhs, k, n);
    if (f->acc != 0)
        lay_out(call, f->acc, m, n);
    if (has_bias(call->instr)) {
        tl_view *bias = &call->arg[f->bias];
        bias->rows = m;
        bias->cols = n;
        bias->pitch = 0;
    }
    return true;
}

static void run_product(tl_call *call)
{
    const form *f = form_of(call->instr);
    int start = has_bias(call->instr) ? f->bias : f->acc;
    tl_multiply(call, &call->arg[DST],
                &(tl_factors){&call->arg[f->lhs], &call->arg[f->rhs],
                              start != 0 ? &call->arg[start] : NULL});
}

static const tl_enum phase_enum = {"AccPhase",
                                   (const char *const[]){"Unspecified", "Partial", "Final", 0},
                                   "Whether a product hands its accumulator to a phased store."};

#define SUMS .spaces = TL_BIT(TL_ACC), .layouts = TL_BIT(TL_NZ)
#define LEFT .spaces = TL_BIT(TL_LEFT), .layouts = TL_BIT(TL_NZ) | TL_BIT(TL_ZZ)
#define RIGHT .spaces = TL_BIT(TL_RIGHT), .layouts = TL_BIT(TL_ZN)
#define BIAS TL_IN | TL_TYPED | TL_ANY_VALID, "None", .spaces = TL_BIT(TL_BIAS)
#define PHASE TL_CHOICE | TL_KEYWORD, "None", &phase_enum

static const tl_family plain = {
    .pipe = TL_PIPE_M,
    .flow = TL_FLOW_CONTRACT,
    .operands = {{"dst_tile", TL_OUT | TL_TYPED, SUMS},
                 {"lhs_tile", TL_IN, .dtypes = FACTOR_DTYPES, LEFT},
                 {"rhs_tile", TL_IN, .dtypes = FACTOR_DTYPES, RIGHT},
                 {"bias_tile", BIAS},
                 {"phase", PHASE}},
    .verify = verify_product,
    .shape = shape_product,
    .run = run_product,
};

static const tl_family accumulating = {
    .pipe = TL_PIPE_M,
    .flow = TL_FLOW_CONTRACT,
    .operands = {{"dst_tile", TL_OUT | TL_DATA, SUMS},
                 {"acc_tile", TL_IN | TL_DATA, SUMS},
                 {"lhs_tile", TL_IN, .dtypes = FACTOR_DTYPES, LEFT},
                 {"rhs_tile", TL_IN, .dtypes = FACTOR_DTYPES, RIGHT},
                 {"phase", PHASE}},
    .verify = verify_product,
    .shape = shape_product,
    .run = run_product,
};

/* The order in which the accumulator is drained changes no result. */
static const tl_instr *exec_set_order(tl_core *core, const tl_instr *instr)
{
    (void)core;
    return instr + 1;
}

static const tl_family set_order = {.operands = {{"enabled", TL_SCALAR | TL_KEYWORD}},
                                    .exec = exec_set_order};

#define SUM_DTYPES (TL_DT(FP32) | TL_DT(INT32))

const tl_op tl_matmul_ops[] = {
    {"matmul", &plain, PLAIN, SUM_DTYPES,
     "Store lhs_tile @ rhs_tile in dst_tile, with the one row of bias_tile added to each row."},
    {"matmul_acc", &accumulating, ACCUMULATING, SUM_DTYPES,
     "Store acc_tile + lhs_tile @ rhs_tile in dst_tile."},
    {"system.set_mm_layout_transform", &set_order,
     .doc = "Have the accumulator drained along N instead of M. Results are the same."},
    {0},
};
