/* Puts a race into words, with a fix. */
#ifndef TL_OBSERVERS_RACES_RACE_REPORT_H
#define TL_OBSERVERS_RACES_RACE_REPORT_H

#include "observers/races/causes.h"

/* Ask before choosing `earlier` as the race's other side, so that a silenced one hides no other. */
bool tl_is_race_silenced(const tl_report *report, const tl_race *race, const tl_access *earlier,
                         bool one_core);
/* Takes an oriented race. One that has a cause is counted under that, and any other becomes one.
 * `own` are the clocks of the later access's core, or NULL once the blocks have ended. */
void tl_report_race(tl_report *report, const tl_program *program, tl_causes *causes,
                    tl_core_clocks *own, const tl_race *race);

#endif
