/* A public call fills the caller's report, or one of its own when given NULL. */
#ifndef TL_API_CALL_REPORT_H
#define TL_API_CALL_REPORT_H

#include "base/report.h"

static inline tl_report *tl_begin_call(tl_report *callers, tl_report *own)
{
    if (callers == NULL) {
        *own = (tl_report){0};
        return own;
    }
    tl_report_clear(callers);
    return callers;
}

/* Returns whether the call succeeded. */
static inline bool tl_end_call(tl_report *report, tl_report *own, bool strict)
{
    bool succeeded = tl_report_finish(report, strict);
    if (report == own)
        tl_report_clear(own);
    return succeeded;
}

#endif
