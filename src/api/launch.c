#include <inttypes.h>
#include <stdlib.h>

#include "api/arguments.h"
#include "api/call_report.h"
#include "api/host.h"
#include "api/options.h"

enum { MAX_BLOCKS = 1 << 20, BINDINGS_ON_STACK = 16 };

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

static void bind_and_run(tl_run *run, const tl_arg *args, tl_report *report)
{
    const tl_program *program = run->program;
    tl_binding on_stack[BINDINGS_ON_STACK];
    tl_binding *bindings = program->param_count <= BINDINGS_ON_STACK
                               ? on_stack
                               : malloc(program->param_count * sizeof *bindings);
    if (bindings == NULL) {
        tl_fail_out_of_memory(report);
        return;
    }
    bool bound = true;
    for (uint32_t i = 0; bound && i < program->param_count; i++)
        bound = tl_bind_argument(program, i, &args[i], &bindings[i], report);
    if (bound && run->options.check != TL_CHECK_OFF)
        tl_find_aliases(program, bindings);
    run->bindings = bindings;
    if (bound)
        tl_run_blocks(run, report);
    run->bindings = NULL;
    if (bindings != on_stack)
        free(bindings);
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

bool tl_launch(const tl_program *program, int64_t block_dim, const tl_arg *args, size_t arg_count,
               const tl_options *options, tl_report *report)
{
    tl_report own;
    report = tl_begin_call(report, &own);
    tl_run run = {.program = program, .block_count = block_dim};
    if (options != NULL && options->recording != NULL) {
        options->recording->events = NULL;
        options->recording->values = NULL;
        options->recording->values_size = 0;
    }
    if (check_counts(program, block_dim, args, arg_count, report) &&
        tl_resolve_options(options, &run.options, report)) {
        report->ignored = run.options.ignored;
        if (run.options.recording != NULL) {
            run.options.threads = 1;
            run.options.check =
                run.options.check == TL_CHECK_ERROR ? TL_CHECK_ERROR : TL_CHECK_WARN;
        }
        tl_host host;
        tl_leave_host(&host, &run.options);
        bind_and_run(&run, args, report);
        tl_return_to_host(&host);
        run.options.context = NULL;
    }
    report->kernel = tl_program_name(program);
    return tl_end_call(report, &own, run.options.check == TL_CHECK_ERROR);
}
