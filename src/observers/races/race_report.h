/* Puts a race into words, with a fix. */
#ifndef TL_OBSERVERS_RACES_RACE_REPORT_H
#define TL_OBSERVERS_RACES_RACE_REPORT_H

#include "ir/program.h"
#include "observers/races/history.h"

typedef struct tl_race {
    tl_access earlier;
    tl_access later;
    tl_range shared;
    const tl_memory *memory;
    bool by_cache_line;
} tl_race;

/* Ask before choosing `earlier` as the race's other side, so that a silenced one hides no other. */
bool tl_is_race_silenced(const tl_report *report, const tl_race *race, const tl_access *earlier,
                         bool one_core);
void tl_report_race(tl_report *report, const tl_program *program, const tl_race *race);

#endif
