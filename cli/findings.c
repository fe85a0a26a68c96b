#include "findings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "fail.h"

static void print_diagnostic(const tl_diagnostic *diagnostic)
{
    size_t size = strlen(diagnostic->text);

    fprintf(stderr, "%s%s", diagnostic->text,
            size > 0 && diagnostic->text[size - 1] == '\n' ? "" : "\n");
}

void findings_print(const tl_report *report)
{
    const tl_diagnostic *error = tl_report_error(report);

    fflush(stdout);
    for (size_t i = 0; i < tl_report_finding_count(report); i++) {
        const tl_diagnostic *finding = tl_report_finding(report, i);
        /* Under --check error, a finding is also the error. */
        if (!error || strcmp(finding->text, error->text) != 0)
            print_diagnostic(finding);
    }
    for (size_t i = 0; i < tl_report_assumption_count(report); i++)
        fprintf(stderr, "%s\n", tl_report_assumption(report, i)->text);
    if (error)
        print_diagnostic(error);
}

static bool has_suffix(const char *path, const char *wanted)
{
    const char *suffix = strrchr(path, '.');

    return suffix && strcasecmp(suffix, wanted) == 0;
}

bool findings_may_replace(const char *path)
{
    char start[64] = {0};

    if (has_suffix(path, ".npy") || has_suffix(path, ".tlir"))
        return false;
    FILE *file = has_suffix(path, ".json") ? NULL : fopen(path, "rb");
    if (!file)
        return true;
    size_t size = fread(start, 1, sizeof start - 1, file);
    fclose(file);
    return size == 0 || (start[0] == '{' && strstr(start, "\"tilelab-findings\""));
}

bool findings_stage(const tl_report *report, const char *path, output **list)
{
    char *json = tl_report_to_json(report);
    if (!json)
        return fail("out of memory");

    bool staged = output_stage(list, path, &(bytes){json, strlen(json)}, 1);
    free(json);
    return staged;
}
