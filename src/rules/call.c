/* Rules about how calls are written, and about the functions that a kernel's author defines. */
#include "rules/checks.h"

const tl_rule tl_call_rules[] = {
    {"argument-unpacking", "", "Only a call of plain Python unpacks arguments with `*` or `**`.", TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_FRONT_END, "_argument_checker.py", .hint = "write the arguments out"},
    {"operand-by-position", "", "The leading operands of transfers, products and scalar calls, and a register access's offset, stride or count, go by position.", TL_INVALID_ARGUMENT, TL_SINCE_2026_12, TL_FROM_FRONT_END, "_api.py, _vf_api.py", .hint = "leave the keyword out"},
    {"min-max-arguments", "", "`min` and `max` take two scalars, even constant ones.", TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_FRONT_END, "scalar_ops.py", .hint = "nest the calls"},
    {"const-literal", "", "The value of pl.const is written as a literal.", TL_INVALID_ARGUMENT, TL_UNTIL_2026_08, TL_FROM_FRONT_END, "scalar_ops.py"},
    {"constexpr-removed", "", "A condition is not marked as constant.", TL_NOT_SUPPORTED, TL_SINCE_2026_12, TL_FROM_FRONT_END, "__init__.py", .hint = "write the condition alone; a constant one still drops its dead branch"},
    {"constexpr-condition", "", "pl.constexpr encloses the whole condition of an `if`.", TL_INVALID_OPERATION, TL_UNTIL_2026_08, TL_FROM_FRONT_END, "_call_parser.py"},
    {"sync-only-removed", "", "A pipeline has no option `sync_only`.", TL_INVALID_ARGUMENT, TL_SINCE_2026_12, TL_FROM_MANUAL, "auto_parallel_pipeline.md", .hint = "write preload=0"},
    {"python-method", "", "Plain Python is called by a plain name, and not as `module.function`.", TL_NOT_SUPPORTED, TL_UNTIL_2026_08, TL_FROM_FRONT_END, "_call_parser.py", .hint = "compute the constant outside the kernel"},
    {"python-call-namesake", "", "No function that is named like a tile op, such as `math.sqrt`, is called through its module.", TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_FRONT_END, "_call_parser.py", .hint = "compute the constant outside the kernel"},
    {"function-by-name", "", "A helper, a vector function or a SIMT function is called by a plain name.", TL_NOT_SUPPORTED, TL_ALWAYS, TL_FROM_FRONT_END, "_call_parser.py", .hint = "write `from module import function`"},
    {"helper-keywords", "", "A helper's arguments go by position.", TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_FRONT_END, "_call_parser.py", .is_fatal = true},
    {"helper-recursion", "", "No function calls itself.", TL_INVALID_OPERATION, TL_ALWAYS, TL_FROM_FRONT_END, "_call_parser.py", .is_fatal = true},
    {"helper-is-compiled", "", "The rules for keywords, recursion, `for` and `with` hold in a helper whose arguments are all constants too.", TL_NOT_SUPPORTED, TL_ALWAYS, TL_FROM_FRONT_END, "_call_parser.py", .hint = "call it outside the kernel"},
    {"function-keywords", "", "The arguments of a vector function or a SIMT function go by position.", TL_NOT_SUPPORTED, TL_UNTIL_2026_08, TL_FROM_FRONT_END, "_call_parser.py"},
    {"parameter-kinds", "", "A function's parameter list has no `/`, `*` or `**`.", TL_NOT_SUPPORTED, TL_ALWAYS, TL_FROM_FRONT_END, "_call_parser.py, _ast_parser.py"},
    {"kernel-result", "", "A kernel, a vector function and a launched SIMT function return no value.", TL_INVALID_OPERATION, TL_ALWAYS, TL_FROM_UNIT_TEST, "test_inline_helper_return.py, test_simt.py", .is_fatal = true},
    {"return-annotation", "", "A kernel or a SIMT function that returns nothing has no return annotation but `None`.", TL_NOT_SUPPORTED, TL_ALWAYS, TL_FROM_FRONT_END, "_ast_parser.py"},
    {"annotation-form", "", "An annotation is written out as pl.Tensor[...], pl.Ptr[...] or a dtype such as pl.DT_INT64, or is the name of a tiling class.", TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_FRONT_END, "_type_resolver.py", .hint = "write the type out; a helper's parameter needs no annotation"},
    {"annotation-type", "expect", "An argument or a result is of its annotation's kind, and both are integers, floats or bools.", TL_INVALID_VAL, TL_ALWAYS, TL_FROM_UNIT_TEST, "test_simt.py", tl_check_same_kind_of_number, .hint = "mend the annotation, or remove it"},
    {"tile-annotation", "", "A parameter that is a tile has no annotation.", TL_NAME_NOT_FOUND, TL_SINCE_2026_12, TL_FROM_MANUAL, "simt_computation.md, __init__.py", .hint = "remove the annotation"},
    {0},
};
