/* Shows a report, and saves it as JSON. */
#ifndef CLI_FINDINGS_H
#define CLI_FINDINGS_H

#include <tilelab.h>

#include "outputs.h"

void findings_print(const tl_report *report);

/* Stages the report's JSON, as output_stage does. */
bool findings_stage(const tl_report *report, const char *path, output **list);

/* Whether --json may overwrite the file. A user who forgets its FILE would lose the next argument,
 * so an existing file must be empty, be named .json or hold an earlier report. A .npy or .tlir name
 * is always refused. */
bool findings_may_replace(const char *path);

#endif
