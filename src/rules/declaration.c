/* Rules for tile types, tiles and groups. */
#include "rules/checks.h"

const tl_rule tl_declaration_rules[] = {
    {"make-tile-size", "make_tile", "A tile's type alone decides its size.", TL_INVALID_ARGUMENT,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py", tl_check_left_out, "size",
     .hint = "leave `size` out"},
    {0},
};
