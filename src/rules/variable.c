/* Rules for variables and values that depend on the path taken at run time. */
#include "ir/types.h"
#include "rules/checks.h"

/* Each path copies its value into the variable's register. This is the first such copy. */
static const tl_instr *first_path(const tl_instr *copy)
{
    const tl_instr *first = copy->result[0]->definitions->instr;
    return first->op == copy->op ? first : copy;
}

static bool ends_a_turn(const tl_judge *judge)
{
    ptrdiff_t first = first_path(judge->instr) - judge->body->code;
    for (const tl_region *region = judge->instr->region; region != NULL; region = region->parent)
        if (region->kind == TL_LOOP)
            return region->first > first;
    return false;
}

static tl_phrase variable_name(const tl_instr *copy)
{
    const char *name = copy->result[0]->name;
    tl_phrase phrase = {""};
    if (name[0] != 0)
        tl_phrase_add(&phrase, "`%s`", name);
    else
        tl_phrase_add(&phrase, "the value");
    return phrase;
}

/* A loop's variable keeps the dtype that it starts with, and takes any integer that fits. */
static bool can_carry(tl_dtype start, tl_dtype later)
{
    if (start == later)
        return true;
    if (!tl_dtype_in(start, TL_INTS) || !tl_dtype_in(later, TL_INTS))
        return false;
    return tl_dtypes[start].bits > tl_dtypes[later].bits &&
           (tl_dtype_in(start, TL_SIGNED_INTS) || tl_dtype_in(later, TL_UNSIGNED_INTS));
}

static void compare_paths(const tl_judge *judge, const char *one, const char *other)
{
    const tl_register *first = first_path(judge->instr)->arg[0].reg;
    const tl_register *own = judge->instr->arg[0].reg;
    if (own->type.kind != TL_TENSOR && tl_declared_dtype(own) == tl_declared_dtype(first))
        return;
    tl_phrase name = variable_name(judge->instr);
    if (own->type.kind == TL_SCALAR)
        tl_breach(judge, "%s is %s %s and %s %s", name.text,
                  tl_dtype_name(tl_declared_dtype(first)), one,
                  tl_dtype_name(tl_declared_dtype(own)), other);
    for (int axis = 0; own->type.kind == TL_TENSOR && axis < own->type.rank; axis++) {
        int64_t a = first->type.shape[axis], b = own->type.shape[axis];
        if (a != b && a != TL_DYNAMIC && b != TL_DYNAMIC)
            tl_breach(judge, "%s has one shape %s and another %s", name.text, one, other);
    }
}

static void check_branches(const tl_judge *judge)
{
    if (!ends_a_turn(judge))
        compare_paths(judge, "on one path", "on another");
}

static void check_turns(const tl_judge *judge)
{
    tl_expectation expected;
    if (!judge->instr->op->family->reassigns) {
        if (tl_read_expectation(judge, &expected) && !can_carry(expected.model, expected.found))
            tl_breach(judge, "%s is %s before the loop and %s after a turn", expected.subject,
                      tl_dtype_name(expected.model), tl_dtype_name(expected.found));
    } else if (ends_a_turn(judge)) {
        const tl_register *start = first_path(judge->instr)->arg[0].reg;
        const tl_register *later = judge->instr->arg[0].reg;
        if (later->type.kind != TL_SCALAR ||
            !can_carry(tl_declared_dtype(start), tl_declared_dtype(later)))
            compare_paths(judge, "before the loop", "after a turn");
    }
}

static void check_no_group(const tl_judge *judge)
{
    const tl_instr *copy = judge->instr;
    if (tl_type_of(copy, 0)->kind == TL_GROUP && first_path(copy) != copy)
        tl_breach(judge, "%s is one of several tile groups", variable_name(copy).text);
}

const tl_rule tl_variable_rules[] = {
    {"name-defined", "", "A name is defined before it is read.", TL_NAME_NOT_FOUND, TL_ALWAYS,
     TL_FROM_UNIT_TEST, "test_closure_var_resolution.py", .is_fatal = true},
    {"variable-on-some-paths", "",
     "A variable that is read after a branch is assigned on each path, and one that is read after "
     "a loop is assigned before it.",
     TL_NAME_NOT_FOUND, TL_SINCE_2026_12, TL_FROM_UNIT_TEST, "test_control_flow.py",
     .hint = "give it a value before the branch or loop"},
    {"variable-kind", "",
     "A value that is chosen at run time is of one kind, such as a scalar or a tile.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_FRONT_END, "_expression_parser.py, _scope_manager.py",
     .is_fatal = true},
    {"branch-variable-type", "mov",
     "A value that is read after its paths have met has one dtype and one shape on all of them.",
     TL_NAME_NOT_FOUND, TL_SINCE_2026_12, TL_FROM_UNIT_TEST, "test_control_flow.py", check_branches,
     .hint =
         "convert with pl.astype; a literal is INT64 or FP32, unless pl.const gives it a dtype"},
    {"loop-variable-type", "mov expect",
     "A loop keeps the type of each variable that was assigned before it, whether that is read or "
     "not. An integer may be given a narrower one that it can hold.",
     TL_INVALID_VAL, TL_SINCE_2026_12, TL_FROM_UNIT_TEST, "test_control_flow.py", check_turns,
     .hint = "start it with the dtype that the loop gives it, convert with pl.astype, or use two "
             "names"},
    {"conditional-types", "expect",
     "The sides of a run-time conditional expression are both integers, floats or bools, or tiles "
     "that both have or lack mutex ids.",
     TL_INVALID_TYPE, TL_UNTIL_2026_08, TL_FROM_FRONT_END, "_expression_parser.py",
     tl_check_same_kind_of_number},
    {"chosen-group", "mov", "No branch or loop chooses between tile groups.", TL_NAME_NOT_FOUND,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "_control_flow_parser.py", check_no_group,
     .hint = "take a tile from each group, and choose between the tiles"},
    {0},
};
