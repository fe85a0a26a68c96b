/* Remembers what the fixes of the reported races would order. A race that one of them mends too is
 * its consequence. Nothing here runs before a race is found. */
#ifndef TL_OBSERVERS_RACES_CAUSES_H
#define TL_OBSERVERS_RACES_CAUSES_H

#include "observers/races/race.h"

typedef struct tl_cause {
    tl_access first;
    tl_access second;
    bool is_refill;
    tl_clock ordered; /* Within a core: the work that the fix puts before the second access. */
} tl_cause;

enum { TL_KEPT_CAUSES = 16 };

/* The latest ones between cores, and within a core. To forget them, clear the counts. */
typedef struct tl_causes {
    unsigned count[2];
    tl_cause at[2][TL_KEPT_CAUSES];
} tl_causes;

/* The cause of an oriented race, or NULL. `clock` is that of its later access, if one is known. */
const tl_cause *tl_cause_of(const tl_causes *causes, const tl_program *program, const tl_race *race,
                            const tl_clock *clock);
/* `own` are the clocks of the core of a race within one. */
void tl_add_cause(tl_causes *causes, tl_core_clocks *own, const tl_race *race);
/* Whether a flag from the pipe of `fixed`, set now, would come after `other` as well. */
bool tl_fix_covers(const tl_causes *causes, const tl_core_clocks *own, const tl_access *fixed,
                   const tl_access *other);

#endif
