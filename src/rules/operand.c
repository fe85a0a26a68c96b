/* What every op's row declares about its operands, which the verifier checks. */
#include "rules/checks.h"

const tl_rule tl_operand_rules[] = {
    {"operand-space", "", "A tile is in a memory space that the call's reference lists.",
     TL_INVALID_TILE, TL_ALWAYS, TL_FROM_MANUAL, "each call's page", .is_fatal = true},
    {"operand-layout", "", "A tile has a layout that the call's reference lists.",
     TL_INVALID_FORMAT, TL_ALWAYS, TL_FROM_MANUAL, "each call's page", .is_fatal = true},
    {"operand-dtype", "", "An operand has a dtype that the call's reference lists.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_MANUAL, "each call's page", .is_fatal = true},
    {"operand-same-dtype", "", "The operands that hold a call's data have one dtype.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_MANUAL, "each call's page", .is_fatal = true},
    {"operand-same-shape", "",
     "The tiles that a call pairs element by element, as a compare does, are declared with one "
     "shape.",
     TL_INVALID_SHAPE, TL_ALWAYS, TL_FROM_MANUAL, "each call's page", .is_fatal = true},
    {"operand-length", "", "A list of offsets, extents or indices has one item for each axis.",
     TL_INVALID_SHAPE, TL_ALWAYS, TL_FROM_MANUAL, "each call's page", .is_fatal = true},
    {"operand-range", "", "A constant id, index or count is within the range that its call allows.",
     TL_OUT_OF_RANGE, TL_ALWAYS, TL_FROM_MANUAL, "each call's page", .is_fatal = true},
    {"operand-scalar-fits", "", "A constant fits the dtype of the data that it meets.",
     TL_OUT_OF_RANGE, TL_ALWAYS, TL_FROM_MANUAL, "each call's page", .is_fatal = true},
    {0},
};
