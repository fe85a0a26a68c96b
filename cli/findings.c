#include "findings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fail.h"
#include "files.h"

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
    if (error)
        print_diagnostic(error);
}

char *findings_destination(const char *path)
{
    char *resolved = file_resolve(path);
    struct stat status;

    if (!resolved)
        return NULL;
    if (stat(resolved, &status) == 0 && !S_ISREG(status.st_mode))
        fail("cannot write %s: it is no regular file", path);
    else if (file_check_writable(resolved))
        return resolved;
    free(resolved);
    return NULL;
}

bool findings_save(const tl_report *report, const char *destination)
{
    if (!destination)
        return true;
    char *json = tl_report_to_json(report);
    if (!json)
        return fail("out of memory");

    char *staged = file_stage(destination, &(bytes){json, strlen(json)}, 1);
    bool saved = staged && rename(staged, destination) == 0;
    if (staged && !saved) {
        fail("cannot write %s: %s", destination, strerror(errno));
        unlink(staged);
    }
    free(staged);
    free(json);
    return saved;
}
