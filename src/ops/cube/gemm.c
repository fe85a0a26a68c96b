/* The rules of gemm and gemm_mx. The moves and products that they expand to have their own. */
#include "ops/cube/gemm.h"

#include <inttypes.h>

#include "ir/verify.h"
#include "machine/fractal.h"

enum { TILES, M, N, K, INIT, TRANS_A, TRANS_B, BIAS, SPLITN, SPLITK };
enum { PLAIN, MX };
enum { MX_K_UNIT = 64 };

static const struct {
    const char *name;
    tl_space space;
    bool may_be_group;
} tile_rules[TL_GEMM_TILES] = {
    [TL_GEMM_ACC] = {"acc", TL_ACC},
    [TL_GEMM_L1A] = {"l1a", TL_MAT},
    [TL_GEMM_L1B] = {"l1b", TL_MAT},
    [TL_GEMM_L0A] = {"l0a", TL_LEFT, true},
    [TL_GEMM_L0B] = {"l0b", TL_RIGHT, true},
    [TL_GEMM_L1A_SCALE] = {"l1a_scale", TL_MAT},
    [TL_GEMM_L1B_SCALE] = {"l1b_scale", TL_MAT},
    [TL_GEMM_SCALE_A] = {"scale_a", TL_SCALE_LEFT, true},
    [TL_GEMM_SCALE_B] = {"scale_b", TL_SCALE_RIGHT, true},
};

typedef struct shape {
    uint32_t rows, cols;
} shape;

/* As tl_refuse_by, but the message names the call, although its row has no doc. */
static TL_PRINTF(3) bool refuse(const tl_verifier *v, const char *rule_id, const char *format, ...)
{
    const tl_rule *rule = v->program->language->rule_named(rule_id);
    tl_origin origin = tl_origin_of(v->instr);
    origin.op = v->instr->name;
    origin.evidence = &(tl_evidence){.rule = tl_citation_of(rule)};
    va_list args;
    va_start(args, format);
    tl_vfail(v->report, origin, rule->error, format, args);
    va_end(args);
    return false;
}

/* The result of pl.const is no literal, and counts as a run-time value here. */
static bool is_literal(const tl_value *value)
{
    return tl_kind_of(value) == TL_SCALAR && value->reg->constant && value->reg->assignments == 0;
}

static const char *describe(const tl_value *value)
{
    if (value->form == TL_QUOTED)
        return value->text;
    if (tl_kind_of(value) == TL_SCALAR)
        return is_literal(value) ? value->reg->name : "a run-time scalar";
    return tl_kind_of(value) == TL_TILE ? "a tile" : "a tile group";
}

static const char *operand_name(const tl_verifier *v, int operand)
{
    return tl_operand_of(v->instr, operand)->name;
}

static shape shape_of(const tl_gemm *gemm, tl_gemm_tile which)
{
    const tl_tile_type *tile = gemm->tile[which]->type.tile;
    return (shape){tile->rows, tile->cols};
}

static bool check_tile(const tl_verifier *v, const char *name, const tl_value *value,
                       tl_space space, bool may_be_group)
{
    if (tl_kind_of(value) != TL_TILE && !(may_be_group && tl_kind_of(value) == TL_GROUP))
        return refuse(v, "gemm-kinds", "`%s` must be a tile%s, not %s", name,
                      may_be_group ? " or a tile group" : "", describe(value));
    tl_space found = value->reg->type.tile->space;
    return found == space ||
           refuse(v, "gemm-spaces", "`%s` must be in MemorySpace.%s, not MemorySpace.%s", name,
                  tl_space_names[space], tl_space_names[found]);
}

static bool read_tile(const tl_verifier *v, tl_gemm *gemm, tl_gemm_tile which)
{
    const tl_value *value = &v->instr->arg[TILES].items[which];
    gemm->tile[which] = value->reg;
    return check_tile(v, tile_rules[which].name, value, tile_rules[which].space,
                      tile_rules[which].may_be_group);
}

static bool read_flag(const tl_verifier *v, int operand, bool *flag)
{
    const tl_value *value = &v->instr->arg[operand];
    *flag = value->constant != 0;
    return (is_literal(value) && value->reg->type.dtype == TL_BOOL) ||
           refuse(v, "gemm-kinds",
                  "`%s` must be the constant True or False, not %s" TL_HINT
                  "to choose at run time, put a call on each side of an `if`",
                  operand_name(v, operand), describe(value));
}

static bool read_integer(const tl_verifier *v, int operand, int64_t *integer)
{
    const tl_value *value = &v->instr->arg[operand];
    *integer = value->constant;
    return (is_literal(value) &&
            !tl_dtype_in(value->reg->type.dtype, TL_FLOATS | TL_BIT(TL_BOOL))) ||
           refuse(v, "gemm-kinds",
                  "`%s` must be an integer, known while the kernel compiles; it is %s",
                  operand_name(v, operand), describe(value));
}

/* `seen` is the L1 tile's shape after any transposition. */
static bool read_factor(const tl_verifier *v, tl_gemm *gemm, tl_gemm_tile which, shape *seen)
{
    if (!read_tile(v, gemm, which))
        return false;
    const tl_tile_type *tile = gemm->tile[which]->type.tile;
    if (tile->layout != TL_NZ && tile->layout != TL_ZN)
        return refuse(v, "gemm-layout", "`%s` must be NZ or ZN, not Layout.%s",
                      tile_rules[which].name, tl_layout_names[tile->layout]);
    bool is_left = which == TL_GEMM_L1A, *transposed = is_left ? &gemm->trans_a : &gemm->trans_b;
    if (!read_flag(v, is_left ? TRANS_A : TRANS_B, transposed))
        return false;
    *seen = *transposed ? (shape){tile->cols, tile->rows} : (shape){tile->rows, tile->cols};
    return true;
}

static bool read_bias(const tl_verifier *v, tl_gemm *gemm)
{
    if (!tl_given(v->instr, BIAS))
        return true;
    gemm->bias = v->instr->arg[BIAS].reg;
    return check_tile(v, "bias", &v->instr->arg[BIAS], TL_BIAS, false) &&
           (gemm->init || refuse(v, "gemm-options", "`bias` starts a sum, so it needs init=True"));
}

static bool read_extent(const tl_verifier *v, int operand, uint32_t most, tl_gemm_extent *extent)
{
    const tl_value *value = &v->instr->arg[operand];
    *extent = (tl_gemm_extent){most};
    if (!tl_given(v->instr, operand))
        return true;
    if (tl_kind_of(value) == TL_SCALAR && !is_literal(value)) {
        *extent = (tl_gemm_extent){.reg = value->reg};
        return true;
    }
    return read_integer(v, operand, &extent->constant) &&
           ((extent->constant >= 1 && extent->constant <= most) ||
            refuse(v, "gemm-extents", "`%s` is %s, but the L1 tiles allow 1..%u",
                   operand_name(v, operand), describe(value), most));
}

static tl_phrase extent_phrase(tl_gemm_extent extent)
{
    tl_phrase phrase = {""};
    if (extent.reg != NULL)
        tl_phrase_add(&phrase, "?");
    else
        tl_phrase_add(&phrase, "%" PRId64, extent.constant);
    return phrase;
}

/* A run-time extent passes, since its `constant` is 0. */
static bool check_room(const tl_verifier *v, const tl_gemm *gemm, tl_gemm_tile which,
                       tl_gemm_extent rows, tl_gemm_extent cols)
{
    shape room = shape_of(gemm, which);
    return (rows.constant <= room.rows && cols.constant <= room.cols) ||
           refuse(v, "gemm-shapes", "`%s` is [%u, %u], but must hold [%s, %s]",
                  tile_rules[which].name, room.rows, room.cols, extent_phrase(rows).text,
                  extent_phrase(cols).text);
}

/* What both calls share. `a` and `b` receive the shapes of the factors. */
static bool read_call(tl_verifier *v, tl_gemm *gemm, shape *a, shape *b)
{
    /* The expansion will set valid shapes, so until then none is certain. */
    v->body->reshapes_any = true;
    v->run++;

    gemm->is_mx = v->instr->op->kernel == MX;
    if (!tl_require_items(v, TILES, gemm->is_mx ? TL_GEMM_TILES : TL_GEMM_L1A_SCALE) ||
        !read_tile(v, gemm, TL_GEMM_ACC) || !read_factor(v, gemm, TL_GEMM_L1A, a) ||
        !read_factor(v, gemm, TL_GEMM_L1B, b) || !read_tile(v, gemm, TL_GEMM_L0A) ||
        !read_tile(v, gemm, TL_GEMM_L0B) || !read_flag(v, INIT, &gemm->init) || !read_bias(v, gemm))
        return false;
    if (a->cols != b->rows)
        return refuse(v, "gemm-shapes",
                      "K is %u in `l1a` and %u in `l1b`" TL_HINT "l1a is [M, K], or [K, M] with "
                      "trans_a; l1b is [K, N], or [N, K] with trans_b",
                      a->cols, b->rows);
    return read_extent(v, M, a->rows, &gemm->m) && read_extent(v, N, b->cols, &gemm->n) &&
           read_extent(v, K, a->cols, &gemm->k);
}

static bool check_step(const tl_verifier *v, int option, tl_gemm_tile which, uint32_t extent)
{
    const tl_value *step = &v->instr->arg[option];
    return step->constant == extent ||
           refuse(v, "gemm-shapes", "`%s` is %s, but must equal the %s extent of `%s`, which is %u",
                  operand_name(v, option), describe(step), option == SPLITN ? "N" : "K",
                  tile_rules[which].name, extent);
}

static bool read_splitn(const tl_verifier *v, tl_gemm *gemm)
{
    static const int excluded[] = {SPLITK, M, BIAS};
    for (size_t i = 0; i < sizeof excluded / sizeof *excluded; i++)
        if (tl_given(v->instr, excluded[i]))
            return refuse(v, "gemm-options", "`splitn` cannot be combined with `%s`",
                          operand_name(v, excluded[i]));
    if (!read_integer(v, SPLITN, &gemm->splitn))
        return false;
    if (gemm->splitn % TL_FRACTAL_LINES != 0)
        return refuse(v, "gemm-options", "`splitn` must be a multiple of 16, not %s",
                      describe(&v->instr->arg[SPLITN]));
    return check_step(v, SPLITN, TL_GEMM_L0B, shape_of(gemm, TL_GEMM_L0B).cols) &&
           (gemm->n.reg == NULL || refuse(v, "gemm-options", "`splitn` needs a constant `n`"));
}

static bool read_splitk(const tl_verifier *v, tl_gemm *gemm)
{
    return read_integer(v, SPLITK, &gemm->splitk) &&
           check_step(v, SPLITK, TL_GEMM_L0A, shape_of(gemm, TL_GEMM_L0A).cols) &&
           check_step(v, SPLITK, TL_GEMM_L0B, shape_of(gemm, TL_GEMM_L0B).rows) &&
           (gemm->k.reg == NULL || refuse(v, "gemm-options", "`splitk` needs a constant `k`"));
}

static bool verify_gemm(tl_verifier *v)
{
    tl_gemm *gemm = tl_plan(v, sizeof *gemm);
    shape a = {0}, b = {0};
    if (!read_call(v, gemm, &a, &b) || !check_room(v, gemm, TL_GEMM_ACC, gemm->m, gemm->n) ||
        (tl_given(v->instr, SPLITN) && !read_splitn(v, gemm)) ||
        (tl_given(v->instr, SPLITK) && !read_splitk(v, gemm)))
        return false;
    /* The first step is the largest. */
    tl_gemm_extent n = tl_gemm_step(gemm->n, gemm->splitn, 0);
    tl_gemm_extent k = tl_gemm_step(gemm->k, gemm->splitk, 0);
    return check_room(v, gemm, TL_GEMM_L0A, gemm->m, k) && check_room(v, gemm, TL_GEMM_L0B, k, n);
}

static bool check_mx_depth(const tl_verifier *v, const char *name, int64_t depth)
{
    return depth % MX_K_UNIT == 0 ||
           refuse(v, "gemm-shapes", "%s must be a multiple of 64, not %" PRId64, name, depth);
}

static bool read_l1_scale(const tl_verifier *v, tl_gemm *gemm, tl_gemm_tile which, shape wanted)
{
    if (!read_tile(v, gemm, which))
        return false;
    shape found = shape_of(gemm, which);
    return (found.rows == wanted.rows && found.cols == wanted.cols) ||
           refuse(v, "gemm-shapes",
                  "`%s` must be [%u, %u], not [%u, %u]" TL_HINT
                  "the scales are [M, K/32] and [K/32, N], whatever trans_a and trans_b say",
                  tile_rules[which].name, wanted.rows, wanted.cols, found.rows, found.cols);
}

static bool verify_gemm_mx(tl_verifier *v)
{
    tl_gemm *gemm = tl_plan(v, sizeof *gemm);
    shape a = {0}, b = {0};
    if (!read_call(v, gemm, &a, &b) || !check_mx_depth(v, "K", a.cols) ||
        !check_mx_depth(v, "`k`", gemm->k.constant))
        return false;
    uint32_t all_scales = a.cols / TL_GEMM_K_PER_SCALE;
    tl_gemm_extent scales = {gemm->k.constant / TL_GEMM_K_PER_SCALE, gemm->k.reg};
    return read_l1_scale(v, gemm, TL_GEMM_L1A_SCALE, (shape){a.rows, all_scales}) &&
           read_l1_scale(v, gemm, TL_GEMM_L1B_SCALE, (shape){all_scales, b.cols}) &&
           read_tile(v, gemm, TL_GEMM_SCALE_A) && read_tile(v, gemm, TL_GEMM_SCALE_B) &&
           check_room(v, gemm, TL_GEMM_ACC, gemm->m, gemm->n) &&
           check_room(v, gemm, TL_GEMM_L0A, gemm->m, gemm->k) &&
           check_room(v, gemm, TL_GEMM_L0B, gemm->k, gemm->n) &&
           check_room(v, gemm, TL_GEMM_SCALE_A, gemm->m, scales) &&
           check_room(v, gemm, TL_GEMM_SCALE_B, scales, gemm->n);
}

/* The rules above judge each argument's kind, so that a message can name the call's own parameter.
 * A string describes an argument of any other kind, as in "a tensor". */
#define ARGUMENT (TL_TILE | TL_GROUP | TL_SCALAR | TL_STRING)
#define OPTION (ARGUMENT | TL_KEYWORD)
#define SHARED_OPERANDS                                                                            \
    {"tiles", ARGUMENT | TL_VARIADIC}, {"m", OPTION, "None"}, {"n", OPTION, "None"},               \
        {"k", OPTION, "None"}, {"init", OPTION, "True"}, {"trans_a", OPTION, "False"},             \
        {"trans_b", OPTION, "False"}, {"bias", OPTION, "None"}

static const tl_family plain = {
    .operands = {SHARED_OPERANDS, {"splitn", OPTION, "None"}, {"splitk", OPTION, "None"}},
    .verify = verify_gemm,
};

static const tl_family mx = {.operands = {SHARED_OPERANDS}, .verify = verify_gemm_mx};

/* Their Python signatures and docs are in language/compound.py. */
const tl_op tl_gemm_ops[] = {{"gemm", &plain, PLAIN}, {"gemm_mx", &mx, MX}, {0}};

const tl_gemm *tl_gemm_of(const tl_instr *instr)
{
    return instr->op->family == &plain || instr->op->family == &mx ? instr->plan : NULL;
}
