/* Rules about the Python in vector functions and in SIMT functions. */
#include "ir/names.h"
#include "rules/checks.h"

static void check_constant_step(const tl_judge *judge)
{
    const tl_register *step = judge->instr->arg[tl_operand_named(judge, "step")].reg;
    if (tl_is_in(judge->instr, TL_VECTOR_FUNCTION) && !step->constant)
        tl_breach(judge, "the step of pl.range is known only at run time");
}

static void check_integer_division(const tl_judge *judge)
{
    if (tl_is_in(judge->instr, TL_VECTOR_FUNCTION) && tl_dtype_in(judge->instr->dtype, TL_FLOATS))
        tl_breach(judge, "this division is one of floats");
}

/* Whether a variable that `declaration` declares is still in scope at `use`. One that a branch
 * declares counts as gone, since both sides of a branch may be one region. */
static bool is_in_scope(const tl_instr *declaration, const tl_instr *use)
{
    const tl_region *region = use->region;
    while (region != NULL && region != declaration->region)
        region = region->parent;
    return region != NULL && region->kind != TL_BRANCH;
}

/* The first assignment declares a variable's register, and later ones write into that. */
static void compare_with_declaration(const tl_judge *judge, const tl_register *reg, void **declared)
{
    const tl_register *first = *declared;
    if (first == NULL || !is_in_scope(first->definitions->instr, judge->instr) ||
        tl_lists_name("vf.create_mask vf.update_mask vf.get_mask_spr vf.mask_gen_with_reg_tensor",
                      judge->instr->name))
        *declared = (void *)reg;
    else if (reg->type.kind != first->type.kind)
        tl_breach(judge, "`%s` was first %s, and is now %s", reg->name,
                  tl_kinds_phrase(first->type.kind, NULL).text,
                  tl_kinds_phrase(reg->type.kind, NULL).text);
    else if (reg->type.kind == TL_VREG && reg->type.dtype != first->type.dtype)
        tl_breach(judge, "`%s` was first a register of %s, and is now one of %s", reg->name,
                  tl_dtype_name(first->type.dtype), tl_dtype_name(reg->type.dtype));
}

static void check_register_types(const tl_judge *judge)
{
    const tl_region *function = judge->instr->opened;
    tl_names declared = {0};
    tl_judge inner = *judge;
    for (uint32_t at = function->first; at <= function->last; at++) {
        inner.instr = &judge->body->code[at];
        for (uint32_t i = 0; i < inner.instr->result_count; i++) {
            const tl_register *reg = inner.instr->result[i];
            if ((reg->type.kind & (TL_VREG | TL_VMASK)) && reg->variable != NULL &&
                !inner.instr->op->family->reassigns)
                compare_with_declaration(&inner, reg,
                                         tl_names_at(&declared, judge->arena, reg->variable));
        }
    }
}

const tl_rule tl_function_body_rules[] = {
    {"vf-outside-function", "", "Only a vector function calls `vf`.", TL_INVALID_OPERATION,
     TL_ALWAYS, TL_FROM_MANUAL, "reg_computation.md", .is_fatal = true},
    {"vf-while", "", "A vector function has no `while` loop.", TL_NOT_SUPPORTED, TL_SINCE_2026_12,
     TL_FROM_UNIT_TEST, "test_control_flow.py", .hint = "loop over pl.range"},
    {"vf-conditional", "", "A vector function has no conditional expression.", TL_NOT_SUPPORTED,
     TL_SINCE_2026_12, TL_FROM_UNIT_TEST, "test_control_flow.py",
     .hint = "write an `if` statement, or choose in the kernel and pass the result"},
    {"vf-return", "", "A vector function has no `return`.", TL_INVALID_OPERATION, TL_ALWAYS,
     TL_FROM_UNIT_TEST, "test_inline_helper_return.py",
     .hint = "put the rest of the function under an `if`"},
    {"vf-range-step", "range.enter", "In a vector function the step of pl.range is a constant.",
     TL_NOT_SUPPORTED, TL_SINCE_2026_12, TL_FROM_UNIT_TEST, "test_control_flow.py",
     check_constant_step, .hint = "count turns, and multiply the counter by the step"},
    {"vf-scalar-division", "scalar.floordiv scalar.mod",
     "A vector function has no `/`, and no `//` or `%` of floats, even between constants.",
     TL_NOT_SUPPORTED, TL_SINCE_2026_12, TL_FROM_FRONT_END, "_expression_parser.py",
     check_integer_division, .hint = "divide outside the function, and pass the result"},
    {"vf-slice", "", "A vector function takes no slice of a tile.", TL_NOT_SUPPORTED, TL_ALWAYS,
     TL_FROM_FRONT_END, "_expression_parser.py",
     .hint = "pass the offset [row, column] to the load or store, or slice in the kernel"},
    {"vf-helper", "", "A vector function calls no helper but other vector functions.",
     TL_INVALID_OPERATION, TL_ALWAYS, TL_FROM_UNIT_TEST, "test_inline_helper_return.py",
     .hint = "put the helper under @pl.vector_function, or call it in the kernel"},
    {"vf-other-call", "",
     "Besides `vf`, a vector function calls only pl.range, pl.min, pl.max and pl.const, and takes "
     "no tile from a group.",
     TL_NOT_SUPPORTED, TL_SINCE_2026_12, TL_FROM_MANUAL, "reg_computation.md",
     .hint = "make the call in the kernel, and pass its result"},
    {"vf-result-assigned", "",
     "A `vf` call that computes registers is the whole right side of an assignment. In release "
     "2026-08 there is a name for each.",
     TL_INVALID_VAL, TL_ALWAYS, TL_FROM_FRONT_END, "_call_parser.py",
     .hint = "assign each result to a name, on a line of its own"},
    {"vf-register-type", "vf.enter",
     "A variable keeps the type of the first register that it is assigned.", TL_INVALID_TYPE,
     TL_ALWAYS, TL_FROM_FRONT_END, "_assignment_parser.py", check_register_types,
     .hint = "use another name"},
    {"vf-scalar-name", "", "A register does not take the name of a scalar that it is made from.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_REPORT, "the call reads the new register, not the scalar",
     .hint = "use another name"},
    {"vf-register-alias", "",
     "After `b = a`, no `vf` call assigns one of the two while the other is still needed, since "
     "both name one register.",
     TL_INVALID_OPERATION, TL_SINCE_2026_12, TL_FROM_REPORT, "pypto-gym's notes",
     .hint = "copy the register with vf.move, into a name that is new"},
    {"vf-operand-by-position", "",
     "The registers, masks, tiles and scalars of a `vf` call go by position.", TL_INVALID_ARGUMENT,
     TL_ALWAYS, TL_FROM_FRONT_END, "_vf_api.py", .hint = "leave the keyword out"},
    {"vf-option-by-keyword", "",
     "The options of a `vf` call go by keyword, except the dtype of vf.arange.",
     TL_INVALID_ARGUMENT, TL_SINCE_2026_12, TL_FROM_FRONT_END, "_vf_api.py",
     .hint = "name the option, as in mode= or dtype="},
    {"vf-unknown-keyword", "",
     "No `vf` call takes `previous`, `declared` or `loops`, which are operands of tilelab's IR.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_FRONT_END, "_vf_api.py", .hint = "leave it out"},
    {"simt-call-form", "",
     "A kernel launches a SIMT function that has `max_threads`, and SIMT code calls one that has "
     "not.",
     TL_INVALID_OPERATION, TL_ALWAYS, TL_FROM_UNIT_TEST, "test_simt.py", .is_fatal = true},
    {"simt-result", "", "A SIMT function returns one scalar or nothing.", TL_INVALID_TYPE,
     TL_ALWAYS, TL_FROM_FRONT_END, "_control_flow_parser.py", .is_fatal = true},
    {"simt-parameters", "",
     "A SIMT function's parameters are scalars, tensors and tiles, and have no defaults.",
     TL_NOT_SUPPORTED, TL_ALWAYS, TL_FROM_FRONT_END, "_call_parser.py"},
    {"simt-argument-types", "expect",
     "A SIMT function's scalar parameter is given integers in all calls, or floats, or bools.",
     TL_INVALID_TYPE, TL_UNTIL_2026_08, TL_FROM_UNIT_TEST, "test_simt.py",
     tl_check_same_kind_of_number, .hint = "define a function for each"},
    {"simt-older-spelling", "", "There is no pl.simt.function and no pl.simt.launch.",
     TL_NAME_NOT_FOUND, TL_SINCE_2026_12, TL_FROM_MANUAL, "simt_computation.md",
     .hint = "write @pl.vector_function(mode=\"simt\", max_threads=...), and launch it as "
             "function[threads](...)"},
    {0},
};
