/* Sets of finding codes, as a run's options and a line's comments give them. */
#ifndef TL_BASE_SILENCE_H
#define TL_BASE_SILENCE_H

#include "base/report.h"

/* Adds to `set` the codes of a list such as "pipe-race, unwritten". `source` says, for an error,
 * where the list stands. */
bool tl_read_codes(const char *list, size_t size, uint64_t *set, const char *source,
                   const tl_place *place, tl_report *report);
/* Adds to the place's set the codes of each `# tilelab: ignore[...]` in `comments`. */
bool tl_read_ignore_comments(const char *comments, tl_place *place, tl_report *report);

/* Whether the run or either side silences the code. A side may be NULL. */
bool tl_is_silenced(const tl_report *report, const char *code, const tl_place *place,
                    const tl_place *other);

#endif
