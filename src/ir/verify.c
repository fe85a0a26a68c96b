#include "ir/verify.h"

#include <string.h>

#include "ir/index.h"
#include "ir/limits.h"
#include "ir/requirements.h"
#include "ir/types.h"

bool tl_refuse(const tl_verifier *v, const char *code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tl_vfail(v->report, tl_origin_of(v->instr), code, format, args);
    va_end(args);
    return false;
}

bool tl_refuse_by(const tl_verifier *v, const char *rule_id, const char *format, ...)
{
    const tl_rule *rule = v->program->language->rule_named(rule_id);
    tl_origin origin = tl_origin_of(v->instr);
    origin.evidence = &(tl_evidence){.rule = tl_citation_of(rule)};
    va_list args;
    va_start(args, format);
    tl_vfail(v->report, origin, rule->error, format, args);
    va_end(args);
    return false;
}

void *tl_plan(const tl_verifier *v, size_t size)
{
    if (v->instr->plan == NULL)
        v->instr->plan = tl_arena_alloc(&v->program->arena, size);
    return v->instr->plan;
}

bool tl_yield(tl_verifier *v, tl_type type)
{
    if (v->yielded == v->instr->result_count)
        return tl_refuse(v, TL_INVALID_FORMAT, "a result of `%s` has no register", v->instr->name);
    tl_register *reg = v->instr->result[v->yielded++];
    if (reg->assignments > 1 && !v->instr->op->family->reassigns)
        return tl_refuse(v, TL_INVALID_FORMAT, "only `mov` may assign a register a second time");
    if (reg->assignments > 1 && reg->type.kind != TL_NO_KIND) {
        tl_type joined = reg->type;
        if (!tl_type_join(&joined, &type))
            return tl_refuse(v, TL_INVALID_TYPE,
                             "`%s` is %s on one path and %s on another" TL_HINT
                             "a value chosen at run time has one type; use two names",
                             reg->name[0] != 0 ? reg->name : "the value",
                             tl_type_phrase(&reg->type).text, tl_type_phrase(&type).text);
        type = joined;
    }
    v->unsettled |= reg->type.kind != TL_NO_KIND && !tl_type_equal(&reg->type, &type);
    reg->type = type;
    return true;
}

bool tl_yield_scalar(tl_verifier *v, tl_dtype dtype)
{
    return tl_yield(v, (tl_type){.kind = TL_SCALAR, .dtype = dtype});
}

static tl_names index_ops(tl_program *program)
{
    tl_names ops = {0};
    for (const tl_op_group *group = program->language->groups; group->name != NULL; group++) {
        for (const tl_op *op = group->ops; op->name != NULL; op++) {
            void **first = tl_names_at(&ops, &program->arena, op->name);
            if (*first == NULL)
                *first = (void *)op;
        }
    }
    return ops;
}

/* How well a form suits the arguments: 0 not even in number, 1 not in kind, 2 wholly. */
static int try_form(tl_reader *reader, tl_instr *instr, const tl_op *form)
{
    instr->op = form;
    if (!tl_bind(reader, instr))
        return 0;
    return tl_check_operands(instr, reader->report) ? 2 : 1;
}

/* If no form takes the arguments, the error is that of the first which comes closest. */
static bool choose_form(tl_verifier *v, tl_reader *reader, tl_names *ops)
{
    tl_instr *instr = v->instr;
    const tl_op *closest = *tl_names_at(ops, reader->arena, instr->name);
    if (closest == NULL)
        return tl_refuse(v, TL_NOT_SUPPORTED, "the op `%s` is not supported", instr->name);
    reader->place = instr->place;
    reader->value_count = 0; /* Defaults are not the IR's. */
    int best = 0;
    for (const tl_op *form = closest; form->name != NULL && strcmp(form->name, instr->name) == 0;
         form++) {
        int fit = try_form(reader, instr, form);
        if (fit == 2)
            return true;
        tl_report_clear(v->report);
        if (fit > best) {
            best = fit;
            closest = form;
        }
    }
    return try_form(reader, instr, closest) == 2;
}

bool tl_become(tl_verifier *v, const tl_op *op)
{
    tl_instr *instr = v->instr;
    const tl_family *family = op->family;
    instr->op = op;
    instr->pipe = family->pipe;
    return tl_check_requirements(v) && (family->verify == NULL || family->verify(v));
}

static bool check_runs_on_ai_cpu(const tl_verifier *v, const tl_op *op)
{
    static const struct {
        const char *prefix;
        const char *subject;
    } subjects[] = {{"tile.", "a tile"}, {"vf.", "vf"}, {"simt.", "SIMT"}};
    if (op == NULL || (op->family->also_runs & TL_ON_AI_CPU))
        return true;
    tl_phrase what = {""};
    for (size_t i = 0; i < sizeof subjects / sizeof *subjects; i++)
        if (strncmp(op->name, subjects[i].prefix, strlen(subjects[i].prefix)) == 0)
            tl_phrase_add(&what, "%s", subjects[i].subject);
    if (what.text[0] == 0)
        tl_phrase_add(&what, "pl.%s", op->name);
    return tl_fail(
        v->report, (tl_origin){.place = v->instr->place}, TL_NOT_SUPPORTED,
        "%s is not supported in an AI CPU kernel" TL_HINT
        "it can only compute with scalars, and read and write single elements of tensors",
        what.text);
}

static bool verify_instr(tl_verifier *v, tl_reader *reader, tl_names *ops)
{
    tl_instr *instr = v->instr;
    /* Before the arguments are judged, since mending those would not help. */
    if (v->program->on_ai_cpu &&
        !check_runs_on_ai_cpu(v, *tl_names_at(ops, reader->arena, instr->name)))
        return false;
    if (instr->op == NULL ? !choose_form(v, reader, ops) : !tl_check_operands(instr, v->report))
        return false;
    v->yielded = 0;
    v->run += instr->is_target || instr == v->body->code;
    if (!tl_become(v, instr->op))
        return false;
    return v->yielded == instr->result_count ||
           tl_refuse(v, TL_INVALID_OPERATION, "it gives %u results, not %u", v->yielded,
                     instr->result_count);
}

static bool verify_body(tl_verifier *v, tl_names *ops)
{
    tl_body *body = v->body;
    tl_reader defaults = {.arena = &v->program->arena, .report = v->report, .body = body};
    int passes = 0;
    const tl_instr *first_changed = body->code;
    do {
        if (++passes > TL_MAX_VERIFIER_PASSES)
            return tl_fail(v->report, (tl_origin){.place = first_changed->place}, TL_OVER_LIMIT,
                           "types still change after %d passes", TL_MAX_VERIFIER_PASSES);
        v->unsettled = false;
        for (uint32_t i = 0; i < body->length; i++) {
            v->instr = &body->code[i];
            first_changed = v->unsettled ? first_changed : v->instr;
            if (!verify_instr(v, &defaults, ops))
                return false;
        }
    } while (v->unsettled);

    /* Once more, so that each call is prepared with what is known just before it. */
    for (uint32_t i = 0; i < body->length; i++) {
        v->instr = &body->code[i];
        if (!verify_instr(v, &defaults, ops) ||
            (v->instr->op->family->run != NULL && !v->program->language->prepare_call(v)))
            return false;
    }
    return tl_index_body(&v->program->arena, body, v->report);
}

bool tl_verify(tl_program *program, tl_report *report)
{
    tl_names ops = index_ops(program);
    for (int kind = 0; kind < TL_CORE_KINDS; kind++) {
        tl_verifier v = {.program = program,
                         .body = &program->body[kind],
                         .core_kind = (tl_core_kind)kind,
                         .report = report};
        if (!verify_body(&v, &ops))
            return false;
    }
    return true;
}
