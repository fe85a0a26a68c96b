#include "api/launch_rules.h"

#include <inttypes.h>
#include <string.h>

#include "api/arguments.h"
#include "rules/judge.h"

static bool has_limits(const tl_launch_form *form)
{
    return form->limits.cube != 0 || form->limits.vector != 0;
}

/* A SIMT grid takes turns on the cores, and the AI CPU uses none. */
static bool occupies_cores(const tl_program *program)
{
    return !program->is_simt_grid && !program->on_ai_cpu;
}

static int64_t blocks_that_fit(const tl_program *program, tl_cores limits, const tl_chip *chip)
{
    return tl_program_max_blocks(
        program, (tl_cores){limits.cube != 0 ? limits.cube : chip->cube_cores,
                            limits.vector != 0 ? limits.vector : chip->vector_cores});
}

int64_t tl_launch_block_count(const tl_program *program, const tl_launch_form *form,
                              const tl_options *options)
{
    tl_options from_environment;
    if (options == NULL) {
        from_environment = (tl_options){0};
        tl_options_from_env(&from_environment, NULL);
        options = &from_environment;
    }
    const tl_chip *chip = tl_device_chip(options->device);
    if (program == NULL || form == NULL || chip == NULL)
        return 0;
    bool is_plain = form->traits & TL_LAUNCH_PLAIN;
    int64_t asked = is_plain ? 1 : form->block_dim;
    if (!occupies_cores(program))
        return asked;
    if (is_plain && (tl_choice_of(options->assumed, TL_ASSUME_PLAIN_CALL) != 0 ||
                     (has_limits(form) && program->api != TL_API_2026_08)))
        return blocks_that_fit(program, form->limits, chip);
    int64_t most = has_limits(form) ? tl_program_max_blocks(program, form->limits) : asked;
    return asked < most ? asked : most;
}

/* Whether the same work, done by several blocks, could leave other results than one block does. */
static bool shows_block_count(const tl_run *run)
{
    const tl_program *program = run->program;
    if (program->asks_for_block || program->serial)
        return true;
    for (uint32_t i = 0; i < program->param_count; i++)
        for (uint32_t k = 0; program->params[i].public.written && k < program->param_count; k++)
            if (program->params[k].public.read &&
                tl_share_bytes(&run->bindings[i].memory, &run->bindings[k].memory))
                return true;
    return false;
}

void tl_note_plain_call(const tl_run *run, const tl_launch_form *form, tl_report *report)
{
    const tl_program *program = run->program;
    int choice = tl_choice_of(run->options.assumed, TL_ASSUME_PLAIN_CALL);
    bool is_open = program->api == TL_API_2026_08 ? choice != 0 : !has_limits(form);
    if ((form->traits & TL_LAUNCH_PLAIN) && is_open && occupies_cores(program) &&
        !(report->settled & TL_BIT(TL_ASSUME_PLAIN_CALL)) && shows_block_count(run))
        tl_note_assumption(report, (tl_origin){.place = program->place}, TL_ASSUME_PLAIN_CALL,
                           choice);
}

#define BREACH(where, id, ...)                                                                     \
    tl_report_breach(report, (tl_origin){.place = (where)}, tl_rule_named(id), program->api,       \
                     __VA_ARGS__)

static void judge_block_dim(const tl_run *run, const tl_launch_form *form, tl_report *report)
{
    const tl_program *program = run->program;
    if ((form->traits & TL_LAUNCH_PLAIN) || form->block_dim == 1 || !occupies_cores(program))
        return;
    const tl_chip *chip = tl_device_chip(run->options.device);
    int64_t most = blocks_that_fit(program, form->limits, chip);
    if (form->block_dim <= most)
        return;
    bool by_stream = most < blocks_that_fit(program, (tl_cores){0}, chip);
    BREACH(program->place, "block-dim-fits",
           "block_dim is %" PRId64 ", but the %s has cores for %" PRId64 " blocks of `%s`",
           form->block_dim, by_stream ? "stream's limit" : chip->name, most, program->name);
}

/* What PyPTO's launcher would take in place of this scalar; NULL if it takes this one. */
static const char *wanted_type(tl_dtype dtype, const tl_arg *arg, tl_python_type given)
{
    if (dtype == TL_BOOL)
        return given == TL_PYTHON_BOOL ? NULL : "bool";
    bool wants_float = tl_dtype_in(dtype, TL_FLOATS);
    if (given != TL_PYTHON_OTHER && wants_float == (arg->kind == TL_ARG_FLOAT))
        return NULL;
    return wants_float ? "float" : "int";
}

static void judge_scalar(const tl_program *program, const tl_parameter *param, const tl_arg *arg,
                         tl_python_type given, tl_report *report)
{
    const char *name = param->public.name, *wanted = wanted_type(param->public.dtype, arg, given);
    bool is_half = tl_dtype_in(param->public.dtype, TL_DT(FP16) | TL_DT(BF16));
    bool is_mistyped = given != TL_PYTHON_UNKNOWN && wanted != NULL;
    /* The fields of a tiling class, which have dotted names, are not passed one by one. */
    if (!(is_half || is_mistyped) || strchr(name, '.') != NULL)
        return;
    const char *dtype = tl_dtype_name(param->public.dtype);
    if (is_half)
        BREACH(param->place, "parameter-half", "the parameter `%s` is a %s scalar", name, dtype);
    if (is_mistyped)
        BREACH(param->place, "argument-scalar",
               "the argument for the %s parameter `%s` is no Python %s; pass %s(%s)", dtype, name,
               wanted, wanted, name);
}

/* Bytes may hold anything, and so may the integers that stand in for a dtype which hosts lack. */
static bool contradicts(tl_dtype array, tl_dtype datatype)
{
    return datatype != TL_NO_DTYPE && array != datatype && array != TL_UINT8 &&
           !tl_dtype_in(array, tl_carriers_of(datatype));
}

static void judge_array(const tl_program *program, const tl_parameter *param, const tl_array *array,
                        const tl_memory *memory, tl_report *report)
{
    const char *name = param->public.name;
    if (memory->size == 0 && param->public.kind == TL_PARAM_TENSOR)
        BREACH(param->place, "argument-extent", "argument `%s` has shape %s", name,
               tl_list_phrase(array->shape, array->rank).text);
    if (memory->size > 0 && contradicts(array->dtype, param->datatype))
        tl_note_finding(
            report, (tl_origin){.place = param->place}, TL_SUSPICIOUS,
            "argument `%s` has dtype %s, but the launch gives it the datatype %s" TL_HINT
            "convert the array, or name its dtype in the brackets",
            name, tl_dtype_name(array->dtype), tl_dtype_name(param->datatype));
}

void tl_judge_launch(const tl_run *run, const tl_launch_form *form, const tl_arg *args,
                     tl_report *report)
{
    const tl_program *program = run->program;
    judge_block_dim(run, form, report);
    if (form->traits & TL_LAUNCH_FOREIGN_COUNT)
        BREACH(program->place, "block-dim-int", "the block_dim of `%s` is no Python int",
               program->name);
    if (form->traits & TL_LAUNCH_LACKS_STREAM)
        BREACH(program->place, "launch-stream",
               "`%s` is launched without a stream, so PyPTO would take its block_dim for one",
               program->name);
    if (form->traits & TL_LAUNCH_FOREIGN_STREAM)
        BREACH(program->place, "stream-type", "the first item in the brackets of `%s` is no stream",
               program->name);
    for (uint32_t i = 0; i < program->param_count; i++) {
        const tl_parameter *param = &program->params[i];
        if (param->public.kind == TL_PARAM_SCALAR)
            judge_scalar(program, param, &args[i],
                         form->python_types != NULL ? form->python_types[i] : TL_PYTHON_UNKNOWN,
                         report);
        else if (args[i].kind == TL_ARG_ARRAY)
            judge_array(program, param, &args[i].array, &run->bindings[i].memory, report);
    }
}
