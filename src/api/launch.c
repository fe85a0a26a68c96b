#include "api/launch.h"

#include <inttypes.h>
#include <stdlib.h>

#include "api/arguments.h"
#include "api/call_report.h"
#include "api/options.h"
#include "base/silence.h"
#include "lower/lower.h"
#include "observers/preload/observer.h"
#include "observers/races/observer.h"
#include "observers/record/observer.h"
#include "observers/unwritten/observer.h"

enum { MAX_BLOCKS = 1 << 20 };

static bool check_counts(const tl_program *program, int64_t block_dim, const tl_arg *args,
                         size_t arg_count, tl_report *report)
{
    if (program == NULL || (args == NULL && arg_count > 0))
        return tl_fail(report, (tl_origin){0}, TL_INVALID_ARGUMENT, "program or args is NULL");
    tl_origin origin = {.place = program->place};
    if (block_dim < 1 || block_dim > MAX_BLOCKS)
        return tl_fail(report, origin, TL_OUT_OF_RANGE,
                       "block_dim is %" PRId64 ", but must be in 1..%d", block_dim, MAX_BLOCKS);
    return arg_count == program->param_count ||
           tl_fail(report, origin, TL_INVALID_ARGUMENT, "%s takes %u arguments, but got %zu",
                   program->name, program->param_count, arg_count);
}

bool tl_check_launch(const tl_program *program, int64_t block_dim, const tl_arg *args,
                     size_t arg_count, tl_report *report)
{
    tl_report own;
    report = tl_begin_call(report, &own);
    tl_host host;
    tl_options options = {0};
    tl_leave_host(&host, &options);
    bool bound = check_counts(program, block_dim, args, arg_count, report);
    for (uint32_t i = 0; bound && i < program->param_count; i++) {
        tl_binding unused;
        bound = tl_bind_argument(program, i, &args[i], &unused, report);
    }
    tl_return_to_host(&host);
    report->kernel = tl_program_name(program);
    return tl_end_call(report, &own, false);
}

static bool bind_arguments(tl_launch_state *launch, const tl_arg *args)
{
    const tl_program *program = launch->execution.run.program;
    tl_binding *bindings = launch->few_bindings;
    if (program->param_count > TL_FEW_BINDINGS)
        bindings = launch->many_bindings = malloc(program->param_count * sizeof *bindings);
    if (bindings == NULL)
        return tl_fail_out_of_memory(launch->report);
    launch->execution.run.bindings = bindings;
    for (uint32_t i = 0; i < program->param_count; i++)
        if (!tl_bind_argument(program, i, &args[i], &bindings[i], launch->report))
            return false;
    if (launch->execution.run.options.check != TL_CHECK_OFF)
        tl_find_aliases(program, bindings);
    return true;
}

/* Returns false if they keep the launch from starting, as they would on the device. */
static bool report_breaches(const tl_run *run, tl_report *report)
{
    const tl_report *breaches = &run->program->breaches;
    if (breaches->finding_count > 0 && !tl_is_silenced(report, TL_WILL_NOT_BUILD, NULL, NULL))
        tl_report_merge(report, breaches);
    return !report->failed && (report->finding_count == 0 || run->options.check != TL_CHECK_ERROR);
}

/* The record comes first, so that it sees an op before the checkers do, and their findings after.
 */
static const tl_code *code_for(const tl_run *run, const tl_observer *extra, tl_report *report)
{
    const tl_observer *observers[TL_MAX_OBSERVERS + 1] = {0}, **next = observers;
    if (run->options.recording != NULL)
        *next++ = &tl_record_observer;
    if (run->options.check != TL_CHECK_OFF) {
        *next++ = &tl_race_observer;
        *next++ = &tl_unwritten_observer;
        if (run->program->overlaps_stages)
            *next++ = &tl_preload_observer;
    }
    *next = extra;
    return tl_code_for(run->program, observers, report);
}

void tl_launch_begin(tl_launch_state *launch, const tl_launch_request *request, tl_report *report)
{
    tl_run *run = &launch->execution.run;
    *run = (tl_run){.program = request->program, .block_count = request->block_dim};
    launch->report = report = tl_begin_call(report, &launch->own_report);
    launch->many_bindings = NULL;
    launch->has_begun = false;
    tl_recording *recording = request->options != NULL ? request->options->recording : NULL;
    if (recording != NULL) {
        recording->events = NULL;
        recording->values = NULL;
        recording->values_size = 0;
    }
    if (!check_counts(run->program, run->block_count, request->args, request->arg_count, report) ||
        !tl_resolve_options(request->options, &run->options, report))
        return;
    report->ignored = run->options.ignored;
    if (recording != NULL && run->options.check == TL_CHECK_OFF)
        run->options.check = TL_CHECK_WARN; /* A record shows unwritten bytes and findings. */
    tl_leave_host(&launch->host, &run->options);
    if (bind_arguments(launch, request->args) && report_breaches(run, report))
        run->code = code_for(run, request->observer, report);
    launch->has_begun = run->code != NULL;
    if (launch->has_begun)
        tl_execution_begin(&launch->execution, report);
    else
        tl_return_to_host(&launch->host);
}

bool tl_launch_resume(tl_launch_state *launch)
{
    return launch->has_begun && !launch->report->failed && tl_execution_resume(&launch->execution);
}

bool tl_launch_end(tl_launch_state *launch)
{
    const tl_run *run = &launch->execution.run;
    if (launch->has_begun) {
        tl_execution_end(&launch->execution);
        tl_return_to_host(&launch->host);
    }
    free(launch->many_bindings);
    launch->report->kernel = tl_program_name(run->program);
    return tl_end_call(launch->report, &launch->own_report, run->options.check == TL_CHECK_ERROR);
}

bool tl_launch(const tl_program *program, int64_t block_dim, const tl_arg *args, size_t arg_count,
               const tl_options *options, tl_report *report)
{
    tl_launch_state launch;
    tl_launch_begin(&launch, &(tl_launch_request){program, block_dim, args, arg_count, options},
                    report);
    while (tl_launch_resume(&launch)) {
    }
    return tl_launch_end(&launch);
}
