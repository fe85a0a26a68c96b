/* Rules for arithmetic on vector tiles. */
#include "rules/checks.h"

const tl_rule tl_elementwise_rules[] = {
    {"addc-removed", "addc", "There is no sum of three tiles.", TL_NAME_NOT_FOUND, TL_SINCE_2026_12,
     TL_FROM_FRONT_END, "_api.py", tl_check_never_called, .hint = "call pl.add twice"},
    {0},
};
