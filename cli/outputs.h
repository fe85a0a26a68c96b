/* Saves a run's files, all or none, and never a part of one. Every function prints why it failed.
 */
#ifndef CLI_OUTPUTS_H
#define CLI_OUTPUTS_H

#include "files.h"

typedef struct output output;

/* Whether the file at a resolved path may be created or replaced. */
bool output_check(const char *path);

/* Writes the parts to a new file beside the resolved `path`, and adds that to the list, which
 * starts as NULL. From here on, the process ignores signals. */
bool output_stage(output **list, const char *path, const bytes *parts, size_t part_count);

/* If `keep`, puts the files in their places and says whether it could. Frees the list. */
bool outputs_finish(output *list, bool keep);

#endif
