/* Rules about a kernel's Python, which the front end checks. */
#include "rules/checks.h"

const tl_rule tl_syntax_rules[] = {
    {"vf-while", "", "A vector function has no `while` loop.", TL_NOT_SUPPORTED, TL_ALWAYS,
     TL_FROM_CODE_GENERATOR, "cce_codegen.cpp", .hint = "loop over pl.range"},
    {0},
};
