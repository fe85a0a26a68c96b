/* Shows a report, and saves it as JSON. */
#ifndef CLI_FINDINGS_H
#define CLI_FINDINGS_H

#include <tilelab.h>

void findings_print(const tl_report *report);

/* The resolved path of a file that findings_save may replace; or NULL, saying why. Free it. */
char *findings_destination(const char *path);
/* Does nothing for a NULL destination. Prints why it failed. */
bool findings_save(const tl_report *report, const char *destination);

#endif
