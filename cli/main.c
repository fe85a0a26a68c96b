/* tilelab-exec: runs a kernel's IR on .npy files. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tilelab.h>

#include "arguments.h"
#include "fail.h"
#include "findings.h"
#include "interrupt.h"

typedef enum status { SUCCESS, KERNEL_FAILED, BAD_COMMAND_OR_FILE, TIMED_OUT = 124 } status;

static const char help[] =
    "usage: tilelab-exec [OPTION]... KERNEL.tlir [ARGUMENT]...\n"
    "Runs a kernel's IR, and saves the arrays that it writes back to their files.\n"
    "\n"
    "Give one argument per parameter, in order:\n"
    "  a.npy            an array; a missing output file starts as zeros\n"
    "  out.npy:64x128   the same, with the shape for a missing file\n"
    "  3, -0.5, true    a scalar\n"
    "  None             a null pointer\n"
    "\n"
    "Options:\n"
    "  --block-dim N    how many blocks to run (default 1)\n"
    "  --check MODE     warn (default), error or off\n"
    "  --ignore CODES   findings to drop, such as pipe-race,unwritten\n"
    "  --assume CHOICE  name=choice for an assumption, or a file of such lines\n"
    "  --json FILE      also write the findings, assumptions and error to FILE\n"
    "  --threads N      how many threads to use (default: one per CPU)\n"
    "  --isa SET        baseline, avx2 or avx512 (default: the CPU's best)\n"
    "  --api RELEASE    2026-12 (default) or 2026-08\n"
    "  --device CHIP    950PR_9589 (default), 950PR_9579, 950DT_9572, 950DT_9581 or 950DT_9582\n"
    "  --timeout SECS   stop the kernel after so many seconds, and name its line\n"
    "  --help, --version\n"
    "TILELAB_CHECK, TILELAB_THREADS, TILELAB_ISA, TILELAB_API, TILELAB_DEVICE and\n"
    "TILELAB_TIMEOUT set the defaults. TILELAB_IGNORE adds to --ignore, and TILELAB_ASSUME\n"
    "makes the choices that --assume does not.\n"
    "\n"
    "Exit status: 0 if the kernel ran, 1 if it or its arguments were refused or it failed,\n"
    "2 for a bad command line or file, 124 after a timeout.\n"
    "Arrays are saved only with status 0.\n";

enum { MAX_ASSUME_OPTIONS = 64 };

typedef struct command {
    bool wants_help, wants_version;
    int64_t block_dim;
    tl_options options;
    const char *json_path;                   /* Or NULL. */
    const char *assumed[MAX_ASSUME_OPTIONS]; /* Each may be a file, which --json must spare. */
    size_t assumed_count;
    char **words; /* The kernel's path, then its arguments. */
    size_t word_count;
} command;

static bool parse_block_dim(const char *value, int64_t *block_dim)
{
    char *end;

    errno = 0;
    *block_dim = strtoll(value, &end, 10);
    if (*end != '\0' || errno != 0 || *block_dim < 1)
        return fail("--block-dim takes a positive integer, not '%s'", value);
    return true;
}

static bool set_option(command *parsed, const char *name, const char *value, tl_report *report)
{
    static const char *const names[] = {"block-dim", "check",  "threads", "isa",     "api",
                                        "device",    "ignore", "json",    "timeout", "assume"};
    bool known = false;

    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        known = known || strcmp(name, names[i]) == 0;
    if (!known)
        return fail("unknown option --%s; see --help", name);
    if (!value)
        return fail("--%s needs a value", name);
    if (strcmp(name, "block-dim") == 0)
        return parse_block_dim(value, &parsed->block_dim);
    if (strcmp(name, "json") == 0) {
        parsed->json_path = value;
        return true;
    }
    if (strcmp(name, "assume") == 0) {
        if (parsed->assumed_count == MAX_ASSUME_OPTIONS)
            return fail("--assume is given more than %d times", MAX_ASSUME_OPTIONS);
        parsed->assumed[parsed->assumed_count++] = value;
    }
    if (tl_options_set(&parsed->options, name, value, report))
        return true;
    const tl_diagnostic *error = tl_report_error(report);
    return fail("--%s: %s%s%s", name, error->message, error->hint ? "; " : "",
                error->hint ? error->hint : "");
}

/* Options may stand anywhere. A word with one dash is an argument, since numbers have one. */
static bool parse_command(command *parsed, char **argv, tl_report *report)
{
    bool options_ended = false;

    *parsed = (command){.block_dim = 1, .words = argv};
    while (*argv) {
        char *word = *argv++;
        if (!options_ended && (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)) {
            parsed->wants_help = true;
        } else if (options_ended || strncmp(word, "--", 2) != 0) {
            parsed->words[parsed->word_count++] = word;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (strcmp(word, "--version") == 0) {
            parsed->wants_version = true;
        } else {
            char *value = strchr(word, '=');
            if (value)
                *value++ = '\0';
            else if (*argv)
                value = *argv++;
            if (!set_option(parsed, word + 2, value, report))
                return false;
        }
    }
    return true;
}

static void print_param(const tl_param *param)
{
    fprintf(stderr, "  %s: %s", param->name, tl_dtype_name(param->dtype));
    if (param->kind == TL_PARAM_POINTER)
        fputs(" pointer", stderr);
    for (int i = 0; param->kind == TL_PARAM_TENSOR && i < param->rank; i++) {
        fputs(i == 0 ? " [" : ", ", stderr);
        if (param->shape[i] == TL_DYNAMIC)
            fputs("DYNAMIC", stderr);
        else
            fprintf(stderr, "%" PRId64, param->shape[i]);
        fputs(i + 1 == param->rank ? "]" : "", stderr);
    }
    fputs(param->written ? ", written\n" : "\n", stderr);
}

static bool check_argument_count(const tl_program *program, size_t given)
{
    size_t count = tl_program_param_count(program);

    if (given == count)
        return true;
    fail("`%s` takes %zu argument%s, not %zu", tl_program_name(program), count,
         count == 1 ? "" : "s", given);
    for (size_t i = 0; i < count; i++)
        print_param(tl_program_param(program, i));
    return false;
}

/* The JSON, and the arrays if there are any to save. */
static bool save(const command *parsed, const tl_report *report, const arguments *arrays)
{
    output *outputs = NULL;
    bool staged = (!arrays || arguments_stage(arrays, &outputs)) &&
                  (!parsed->json_path || findings_stage(report, parsed->json_path, &outputs));

    return outputs_finish(outputs, staged);
}

static bool spares_arrays(const char *json_path, const arguments *loaded)
{
    for (size_t i = 0; json_path && i < loaded->file_count; i++) {
        if (strcmp(json_path, loaded->files[i].path) == 0)
            return fail("--json would replace the array %s", json_path);
    }
    return true;
}

static status failure_of(const tl_report *report)
{
    const tl_diagnostic *error = tl_report_error(report);

    return error && strcmp(error->code, "timeout") == 0 ? TIMED_OUT : KERNEL_FAILED;
}

static status run_program(const tl_program *program, const command *parsed, tl_report *report)
{
    size_t count = parsed->word_count - 1;
    arguments loaded = {0};
    status result = BAD_COMMAND_OR_FILE;

    if (check_argument_count(program, count) &&
        arguments_load(&loaded, program, parsed->words + 1) &&
        spares_arrays(parsed->json_path, &loaded)) {
        tl_options options = parsed->options;
        options.progress = tl_progress_on_terminal;
        options.interrupted = interrupt_is_pending;
        interrupt_catch();
        bool ran = tl_launch(program, parsed->block_dim, loaded.args, count, &options, report);
        findings_print(report);
        ran = ran && !interrupt_is_pending(NULL); /* A short launch never checks for Ctrl-C. */
        bool printed = !ferror(stdout) || fail("cannot write what the kernel printed");
        if (save(parsed, report, ran && printed ? &loaded : NULL) && printed)
            result = ran ? SUCCESS : failure_of(report);
    }
    arguments_free(&loaded);
    return result;
}

static status run_file(const command *parsed, tl_report *report)
{
    bytes text;

    if (!file_read(parsed->words[0], &text))
        return BAD_COMMAND_OR_FILE;
    tl_program *program = tl_program_load(text.data, text.size, report);
    free(text.data);
    if (!program) {
        fail("cannot load %s", parsed->words[0]);
        findings_print(report);
        return save(parsed, report, NULL) ? KERNEL_FAILED : BAD_COMMAND_OR_FILE;
    }
    status result = run_program(program, parsed, report);
    tl_program_free(program);
    return result;
}

static bool is_same_file(const char *resolved, const char *path)
{
    char *other = path ? realpath(path, NULL) : NULL;
    bool same = other && strcmp(resolved, other) == 0;

    free(other);
    return same;
}

static bool is_input(const command *parsed, const char *resolved)
{
    for (size_t i = 0; i < parsed->assumed_count; i++)
        if (is_same_file(resolved, parsed->assumed[i]))
            return true;
    return is_same_file(resolved, parsed->words[0]) ||
           is_same_file(resolved, getenv("TILELAB_ASSUME"));
}

/* Resolved, or NULL. Free it. */
static char *json_destination(const command *parsed)
{
    char *json = file_resolve(parsed->json_path);
    bool ok = json && output_check(json);

    if (ok && (!findings_may_replace(json) || is_input(parsed, json)))
        ok = fail("--json would replace %s; give it a file of its own", parsed->json_path);
    if (ok)
        return json;
    free(json);
    return NULL;
}

static status run_command(char **argv, tl_report *report)
{
    command parsed;

    if (!parse_command(&parsed, argv, report))
        return BAD_COMMAND_OR_FILE;
    if (parsed.wants_help) {
        fputs(help, stdout);
        return SUCCESS;
    }
    if (parsed.wants_version) {
        printf("tilelab-exec %s\n", tl_version());
        return SUCCESS;
    }
    if (parsed.word_count == 0) {
        fputs(help, stderr);
        return BAD_COMMAND_OR_FILE;
    }
    if (!tl_options_from_env(&parsed.options, report)) {
        findings_print(report);
        return BAD_COMMAND_OR_FILE;
    }
    char *destination = parsed.json_path ? json_destination(&parsed) : NULL;
    if (parsed.json_path && !destination)
        return BAD_COMMAND_OR_FILE;
    parsed.json_path = destination;
    status result = run_file(&parsed, report);
    free(destination);
    return result;
}

int main(int argc, char **argv)
{
    tl_report *report = tl_report_new();

    if (!report) {
        fail("out of memory");
        return BAD_COMMAND_OR_FILE;
    }
    status result = run_command(argv + (argc > 0), report);
    tl_report_free(report);
    if (result != SUCCESS)
        interrupt_pass_on();
    return (int)result;
}
