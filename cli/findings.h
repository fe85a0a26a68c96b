/* Shows a report, and saves it as JSON. */
#ifndef CLI_FINDINGS_H
#define CLI_FINDINGS_H

#include <tilelab.h>

#include "outputs.h"

void findings_print(const tl_report *report);

/* As output_stage. */
bool findings_stage(const tl_report *report, const char *path, output **list);

/* False for a file that is named like an input, or that is neither empty, named like JSON nor an
 * earlier report. Where its FILE is forgotten, --json takes the next word for it. */
bool findings_may_replace(const char *path);

#endif
