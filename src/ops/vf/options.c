/* The enums that several families of register ops take. */
#include "ops/vf/vf.h"

const tl_enum tl_merge_mode_enum = {
    "MergeMode", (const char *const[]){"ZEROING", "MERGING", NULL},
    "Whether a result's inactive lanes are 0, or keep what the assigned variable held."};

const tl_enum tl_cast_layout_enum = {
    "CastLayout", (const char *const[]){"ZERO", "ONE", "TWO", "THREE", NULL},
    "Which of the narrow lanes within each wide lane a conversion uses."};
