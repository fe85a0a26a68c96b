"""The rules for how a call is written, and for where it may stand."""

from __future__ import annotations

import ast
from typing import Any

import tilelab.language as pl
from tilelab.frontend.context import Context
from tilelab.frontend.rules.expressions import check_builtins, check_no_run_time_name
from tilelab.frontend.values import is_constant
from tilelab.language.marks import Choice, Op, op_of

# By calls, the operands that they take only by position.
_POSITIONAL = {
    "load load_tile": "dst_tile src_tensor",
    "store store_tile": "dst_tensor src_tile",
    "move insert": "dst_tile src_tile",
    "matmul matmul_acc matmul_mx matmul_mx_acc": "dst_tile acc_tile lhs_tile rhs_tile",
    "set_validshape reinterpret make_tile": "tile tile_type",
    "axpy adds subs muls min max ceildiv": "out src alpha lhs rhs",
    "const astype scalar_abs ceil floor": "value x dtype",
    "set_ctrl_spr get_ctrl_spr reset_ctrl_spr": "start_bit end_bit value",
    "pto_assert": "condition",
    "dynamic_input_dim": "x i axis",
    "ssbuf_load ssbuf_store": "struct_var offset",
    "vf.load_align vf.store_align": "offset",
    "vf.load vf.load_unalign vf.store_unalign vf.store_unalign_post": "stride",
    "vf.store": "count",
}
_POSITIONAL_OPERANDS = {
    call: operands.split() for calls, operands in _POSITIONAL.items() for call in calls.split()
}
_VF_OPERANDS = {
    *("src", "src0", "src1", "a", "b", "dst", "preg", "scalar", "tile", "index", "shift"),
    *("slope", "start", "align_reg", "carry_src", "borrow_src"),
}
_ENGINE_KEYWORDS = {"previous", "declared", "loops"}  # Operands that the front end fills in.
_IN_VECTOR_FUNCTIONS = {"range", "min", "max", "const"}
# These declare a register or rename one, and so are expressions like any other.
_VF_EXPRESSIONS = {
    *("vf.create_mask", "vf.update_mask", "vf.get_mask_spr", "vf.mask_gen_with_reg_tensor"),
    *("vf.bit_cast", "vf.load_unalign_init", "vf.unalign_reg_for_store"),
}
_CPP_KEYWORDS = frozenset(
    [
        "alignas",
        "alignof",
        "and_eq",
        "asm",
        "auto",
        "bitand",
        "bitor",
        "bool",
        "case",
        "catch",
        "char",
        "char8_t",
        "char16_t",
        "char32_t",
        "compl",
        "concept",
        "const",
        "consteval",
        "constexpr",
        "constinit",
        "const_cast",
        "co_await",
        "co_return",
        "co_yield",
        "decltype",
        "default",
        "delete",
        "do",
        "double",
        "dynamic_cast",
        "enum",
        "explicit",
        "export",
        "extern",
        "false",
        "float",
        "friend",
        "goto",
        "inline",
        "int",
        "long",
        "mutable",
        "namespace",
        "new",
        "noexcept",
        "not_eq",
        "nullptr",
        "operator",
        "or_eq",
        "private",
        "protected",
        "public",
        "register",
        "reinterpret_cast",
        "requires",
        "short",
        "signed",
        "sizeof",
        "static",
        "static_assert",
        "static_cast",
        "struct",
        "switch",
        "template",
        "this",
        "thread_local",
        "throw",
        "true",
        "typedef",
        "typeid",
        "typename",
        "union",
        "unsigned",
        "using",
        "virtual",
        "void",
        "volatile",
        "wchar_t",
        "xor",
        "xor_eq",
        "and",
        "break",
        "class",
        "continue",
        "else",
        "for",
        "if",
        "not",
        "or",
        "return",
        "try",
        "while",
    ]
)


def _spelled(name: str) -> str:
    return name if name.startswith("vf.") else f"pl.{name}"


def check_written_out(ctx: Context, node: ast.Call) -> None:
    """For any call that PyPTO compiles."""
    for argument in node.args:
        if type(argument) is ast.Starred:
            ctx.emitter.breach("argument-unpacking", f"`{ast.unparse(argument)}` is unpacked")
        elif type(argument) is ast.JoinedStr:
            ctx.emitter.breach("python-object", "an argument is an f-string")
    for keyword in node.keywords:
        if keyword.arg is None:
            ctx.emitter.breach("argument-unpacking", f"`{ast.unparse(keyword)}` is unpacked")


def _check_keywords(ctx: Context, name: str, node: ast.Call) -> None:
    for given in node.keywords:
        keyword, rule = given.arg, None
        if (name, keyword) == ("make_tile", "size") and ast.unparse(given.value) == "None":
            ctx.emitter.breach("make-tile-size-none", "`size` is None")
        if keyword in _POSITIONAL_OPERANDS.get(name, ()):
            rule = "operand-by-position"
        elif keyword in _VF_OPERANDS and name.startswith("vf."):
            rule = "vf-operand-by-position"
        elif keyword in _ENGINE_KEYWORDS:
            rule = "vf-unknown-keyword"
        if rule:
            ctx.emitter.breach(rule, f"{_spelled(name)} has no keyword `{keyword}`")


def _check_struct(ctx: Context, node: ast.Call, args: list[Any]) -> None:
    for argument in node.args:
        if not isinstance(argument, ast.Constant):
            ctx.emitter.breach("struct-literals", f"`{ast.unparse(argument)}` is no literal")
    for name in (*args, *(keyword.arg for keyword in node.keywords)):
        if isinstance(name, str) and name in _CPP_KEYWORDS:
            ctx.emitter.breach("struct-names", f"`{name}` is a keyword of C++")


def check_language_call(ctx: Context, node: ast.Call, name: str, args: list[Any]) -> None:
    """For a call of the language. `name` is as kernels spell it after "pl."."""
    breach = ctx.emitter.breach
    check_written_out(ctx, node)
    if node.keywords:
        _check_keywords(ctx, name, node)
    if name.startswith("vf."):
        for argument in args[2:] if name == "vf.arange" else args:
            if isinstance(argument, Choice | pl.DataType):
                breach("vf-option-by-keyword", f"{name} is given {argument!r} by position")
    elif ctx.in_vector_function and name not in _IN_VECTOR_FUNCTIONS:
        breach("vf-other-call", f"pl.{name} is called in a vector function")
    elif ctx.simt and name != "range" and not name.startswith("simt."):
        breach("simt-other-call", f"pl.{name} is called in SIMT code")
    if name in ("struct", "struct_array"):
        _check_struct(ctx, node, args)
    elif name == "simt.launch":
        breach("simt-older-spelling", "there is no pl.simt.launch")


def check_builtin_op(ctx: Context, node: ast.Call, name: str) -> None:
    """For Python's min and max, which PyPTO compiles even if their arguments are constants."""
    check_written_out(ctx, node)
    if len(node.args) != len(("lhs", "rhs")) or node.keywords:
        ctx.emitter.breach("min-max-arguments", f"`{name}` is not given just two scalars")


def check_vf_result(ctx: Context, op: Op, target: ast.expr | None, count: int) -> None:
    if op.result is None or op.name in _VF_EXPRESSIONS:
        return
    if isinstance(target, ast.Name) and ctx.api != "2026-08":
        return  # One name can hold a pair.
    if not isinstance(target, ast.Name if count == 1 else ast.Tuple):
        names = "a name" if count == 1 else "two names"
        ctx.emitter.breach("vf-result-assigned", f"{op.name} is not assigned to {names}")


def check_constexpr(ctx: Context, node: ast.Call) -> None:
    ctx.emitter.breach("constexpr-removed", "there is no pl.constexpr")
    if ctx.condition is not node:
        ctx.emitter.breach("constexpr-condition", "pl.constexpr is not the whole of a condition")


def check_python_call(ctx: Context, node: ast.Call) -> None:
    check_no_run_time_name(ctx, node)
    check_builtins(ctx, node)
    callee = node.func
    if isinstance(callee, ast.Attribute) and isinstance(callee.value, ast.Name):
        # PyPTO drops the first name, whatever that is, and looks for an op of the second.
        namesake = op_of(vars(pl).get(callee.attr))
        is_op = namesake is not None and not namesake.result
        ctx.emitter.breach(
            "python-call-namesake" if is_op else "python-method",
            f"`{ast.unparse(callee)}` is taken for pl.{callee.attr}",
        )


def check_function_call(ctx: Context, node: ast.Call, args: list[Any]) -> None:
    """For a call of a helper, a vector function or a SIMT function."""
    check_written_out(ctx, node)
    callee = node.func.value if isinstance(node.func, ast.Subscript) else node.func
    if isinstance(callee, ast.Attribute) and not is_constant(args):
        ctx.emitter.breach("function-by-name", f"`{ast.unparse(callee)}` is no plain name")
