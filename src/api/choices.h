/* Reads the choices for assumptions from text or from a file. */
#ifndef TL_API_CHOICES_H
#define TL_API_CHOICES_H

#include "base/report.h"

/* `value` is a list of name=choice, or a file's path. An error names the setting as `shown_name`,
 * and leaves `assumed` as it was. */
void tl_read_choices(const char *value, uint64_t *assumed, const char *shown_name,
                     tl_report *report);

/* `assumed`, with the choices of `defaults` where it has none. */
uint64_t tl_choices_over(uint64_t assumed, uint64_t defaults);

bool tl_choices_are_valid(uint64_t assumed);

#endif
