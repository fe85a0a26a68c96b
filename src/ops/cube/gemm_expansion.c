/* Replaces each gemm and gemm_mx by moves and products on the same source line. */
#include "ops/cube/gemm.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "ir/limits.h"
#include "ir/statement.h"
#include "ir/verify.h"

/* Collects a body's new code. It adds instructions as the parser would, for the verifier. */
typedef struct builder {
    tl_reader reader;
    tl_instr *code;
    uint32_t length;
    const tl_instr *call; /* The one being expanded. */
    uint32_t added;       /* Instructions so far in the program, by which later `order`s grow. */
} builder;

static tl_value *copy_values(builder *b, const tl_value *values, uint32_t count)
{
    return memcpy(tl_arena_alloc(b->reader.arena, count * sizeof *values), values,
                  count * sizeof *values);
}

static tl_value value_of(tl_register *reg) { return (tl_value){.form = TL_REGISTER, .reg = reg}; }

static tl_value number(builder *b, int64_t constant)
{
    char text[24];
    (void)snprintf(text, sizeof text, "%" PRId64, constant);
    tl_value value = {0};
    b->reader.at = text;
    (void)tl_read_value(&b->reader, &value);
    b->reader.at = NULL;
    return value;
}

static tl_value pair(builder *b, tl_gemm_extent first, tl_gemm_extent second)
{
    tl_value items[] = {first.reg != NULL ? value_of(first.reg) : number(b, first.constant),
                        second.reg != NULL ? value_of(second.reg) : number(b, second.constant)};
    return (tl_value){.form = TL_ITEMS, .items = copy_values(b, items, 2), .count = 2};
}

static tl_value constant_pair(builder *b, int64_t first, int64_t second)
{
    return pair(b, (tl_gemm_extent){first}, (tl_gemm_extent){second});
}

static tl_instr *append(builder *b, tl_instr instr)
{
    b->code = tl_arena_extend(b->reader.arena, b->code, b->length, sizeof instr);
    instr.order += b->added;
    b->code[b->length] = instr;
    return &b->code[b->length++];
}

static tl_instr *emit(builder *b, const char *op, uint32_t count, const tl_value *given)
{
    tl_statement *statement = tl_arena_alloc(b->reader.arena, sizeof *statement);
    *statement = (tl_statement){op, copy_values(b, given, count), count};
    b->added++;
    return append(b, (tl_instr){statement, op, b->call->place, b->call->order,
                                .expanded_from = b->call->name});
}

/* Gives the instruction a new register for its result, named after `source` unless that is NULL. */
static tl_register *result_of(builder *b, tl_instr *instr, const tl_register *source)
{
    *tl_names_at(&b->reader.registers, b->reader.arena, "0") = NULL;
    tl_register *reg = tl_named_register(&b->reader, "0");
    if (source != NULL) {
        reg->name = source->name;
        reg->variable = source->variable;
    }
    reg->assignments = 1;
    instr->result[instr->result_count++] = reg;
    return reg;
}

/* The bytes of an NZ tile, read as ZN, are its transpose, and the other way round. */
static tl_register *transpose(builder *b, tl_register *tile)
{
    const tl_tile_type *type = tile->type.tile;
    tl_value given[] = {
        value_of(tile),
        constant_pair(b, type->cols, type->rows),
        {TL_WORD, "layout", .text = type->layout == TL_NZ ? "Layout.ZN" : "Layout.NZ"},
    };
    given[1].keyword = "shape";
    return result_of(b, emit(b, "reinterpret", 3, given), tile);
}

static void set_valid_shape(builder *b, tl_register *tile, tl_value extents)
{
    emit(b, "set_validshape", 2, (tl_value[]){value_of(tile), extents});
}

/* Moves a block of an L1 tile to `target`, or to the next tile of that group, which it returns. */
static tl_value stage(builder *b, tl_register *target, tl_register *source, tl_value start,
                      tl_value extents)
{
    if (target->type.kind == TL_GROUP)
        target = result_of(b, emit(b, "group.next", 1, (tl_value[]){value_of(target)}), target);
    set_valid_shape(b, target, extents);
    emit(b, "move", 3, (tl_value[]){value_of(target), value_of(source), start});
    return value_of(target);
}

/* `staged` holds the two factors, and for gemm_mx their scales too. */
static void multiply(builder *b, const tl_gemm *gemm, tl_register *acc, const tl_value *staged,
                     bool is_first)
{
    static const char *const ops[2][2] = {{"matmul", "matmul_acc"}, {"matmul_mx", "matmul_mx_acc"}};
    bool accumulates = !gemm->init || !is_first;
    tl_value given[6] = {value_of(acc), value_of(acc)};
    uint32_t count = accumulates ? 2 : 1;
    for (int i = 0; i < (gemm->is_mx ? 4 : 2); i++)
        given[count++] = staged[i];
    if (!accumulates && gemm->bias != NULL)
        given[count++] = value_of(gemm->bias);
    emit(b, ops[gemm->is_mx][accumulates], count, given);
}

static void expand_along_n(builder *b, const tl_gemm *gemm)
{
    tl_register *const *tile = gemm->tile, *acc = tile[TL_GEMM_ACC];
    tl_value staged[4] = {stage(b, tile[TL_GEMM_L0A], tile[TL_GEMM_L1A], constant_pair(b, 0, 0),
                                pair(b, gemm->m, gemm->k))};
    for (int64_t start = 0; start < gemm->n.constant; start += gemm->splitn) {
        tl_gemm_extent n = tl_gemm_step(gemm->n, gemm->splitn, start);
        staged[1] = stage(b, tile[TL_GEMM_L0B], tile[TL_GEMM_L1B], constant_pair(b, 0, start),
                          pair(b, gemm->k, n));
        tl_value slice[] = {value_of(acc), constant_pair(b, 0, start),
                            constant_pair(b, gemm->m.constant, start + n.constant)};
        multiply(b, gemm, result_of(b, emit(b, "tile.slice", 3, slice), acc), staged, true);
    }
}

/* Without splitk there is one step. `scales` is the number of scales along K, for gemm_mx. */
static void expand_along_k(builder *b, const tl_gemm *gemm, tl_gemm_extent scales)
{
    tl_register *const *tile = gemm->tile;
    int64_t start = 0;
    do {
        tl_gemm_extent k = tl_gemm_step(gemm->k, gemm->splitk, start);
        tl_value staged[4] = {0};
        staged[0] = stage(b, tile[TL_GEMM_L0A], tile[TL_GEMM_L1A], constant_pair(b, 0, start),
                          pair(b, gemm->m, k));
        staged[1] = stage(b, tile[TL_GEMM_L0B], tile[TL_GEMM_L1B], constant_pair(b, start, 0),
                          pair(b, k, gemm->n));
        if (gemm->is_mx) {
            staged[2] = stage(b, tile[TL_GEMM_SCALE_A], tile[TL_GEMM_L1A_SCALE],
                              constant_pair(b, 0, 0), pair(b, gemm->m, scales));
            staged[3] = stage(b, tile[TL_GEMM_SCALE_B], tile[TL_GEMM_L1B_SCALE],
                              constant_pair(b, 0, 0), pair(b, scales, gemm->n));
        }
        multiply(b, gemm, tile[TL_GEMM_ACC], staged, start == 0);
        start += k.constant;
    } while (start < gemm->k.constant);
}

static void expand(builder *b, tl_gemm gemm)
{
    if (gemm.trans_a)
        gemm.tile[TL_GEMM_L1A] = transpose(b, gemm.tile[TL_GEMM_L1A]);
    if (gemm.trans_b)
        gemm.tile[TL_GEMM_L1B] = transpose(b, gemm.tile[TL_GEMM_L1B]);
    tl_gemm_extent scales = {gemm.k.constant / TL_GEMM_K_PER_SCALE};
    if (gemm.is_mx && gemm.k.reg != NULL) {
        tl_value given[] = {value_of(gemm.k.reg), number(b, TL_GEMM_K_PER_SCALE)};
        scales.reg = result_of(b, emit(b, "scalar.floordiv", 2, given), NULL);
    }
    set_valid_shape(b, gemm.tile[TL_GEMM_ACC], pair(b, gemm.m, gemm.n));
    if (gemm.splitn != 0)
        expand_along_n(b, &gemm);
    else
        expand_along_k(b, &gemm, scales);
}

/* The new code shares its operands with the old, in which every instruction has them already. */
static void retarget_jumps(const tl_body *old, const uint32_t *moved_to)
{
    for (const tl_instr *instr = old->code; instr < old->code + old->length; instr++)
        for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++)
            if (instr->arg[i].form == TL_TARGET)
                instr->arg[i].constant = moved_to[instr->arg[i].constant];
}

static bool expand_body(tl_program *program, tl_body *body, uint32_t *added, tl_report *report)
{
    builder b = {{.arena = &program->arena, .report = report, .body = body}, .added = *added};
    uint32_t *moved_to = tl_arena_alloc(&program->arena, (body->length + 1) * sizeof *moved_to);
    for (uint32_t i = 0; i < body->length; i++) {
        b.call = &body->code[i];
        moved_to[i] = b.length;
        if (tl_gemm_of(b.call) != NULL)
            expand(&b, *tl_gemm_of(b.call));
        else
            append(&b, *b.call);
        b.code[moved_to[i]].is_target = b.call->is_target;
        if (b.length > TL_MAX_INSTRUCTIONS)
            return tl_over_limit(report, b.call->place, "a core's code", TL_MAX_INSTRUCTIONS,
                                 "instructions" TL_HINT
                                 "repeat work with pl.range, which is never unrolled");
    }
    moved_to[body->length] = b.length;
    retarget_jumps(body, moved_to);
    body->code = b.code;
    body->length = b.length;
    body->reshapes_any = false;
    *added = b.added;
    return true;
}

static bool has_gemm(const tl_body *body)
{
    for (uint32_t i = 0; i < body->length; i++)
        if (tl_gemm_of(&body->code[i]) != NULL)
            return true;
    return false;
}

bool tl_expand_gemms(tl_program *program, tl_report *report)
{
    tl_body *vector = &program->body[TL_VECTOR_CORE], *cube = &program->body[TL_CUBE_CORE];
    if (!has_gemm(vector) && !has_gemm(cube))
        return true;
    /* `order` follows the text, in which either body may come first. */
    bool cube_first =
        vector->length > 0 && cube->length > 0 && cube->code->order < vector->code->order;
    uint32_t added = 0;
    return expand_body(program, cube_first ? cube : vector, &added, report) &&
           expand_body(program, cube_first ? vector : cube, &added, report) &&
           tl_verify(program, report);
}
