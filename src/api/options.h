#ifndef TL_API_OPTIONS_H
#define TL_API_OPTIONS_H

#include "base/report.h"

/* Checks the caller's options, or reads the environment's for NULL, and picks check and isa. */
bool tl_resolve_options(const tl_options *given, tl_options *resolved, tl_report *report);

#endif
