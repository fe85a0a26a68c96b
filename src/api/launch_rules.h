/* What the form of a launch decides: its block count, its breaches and what it assumes. */
#ifndef TL_API_LAUNCH_RULES_H
#define TL_API_LAUNCH_RULES_H

#include "events/run.h"

/* Reports the rules of PyPTO's launcher that it breaks. The run has its arguments bound. */
void tl_judge_launch(const tl_run *run, const tl_launch_form *form, const tl_arg *args,
                     tl_report *report);

/* Notes the assumption about a call without brackets, if its choice could show in the results. */
void tl_note_plain_call(const tl_run *run, const tl_launch_form *form, tl_report *report);

#endif
