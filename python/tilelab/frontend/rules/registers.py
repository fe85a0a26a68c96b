"""The rules for names in a vector function, where PyPTO takes a name for a register."""

from __future__ import annotations

import ast

from tilelab.frontend.context import Context
from tilelab.frontend.values import ScalarValue


def _reads(node: ast.AST) -> set[str]:
    names = (part for part in ast.walk(node) if isinstance(part, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Load)}


def _assigned(node: ast.AST) -> set[str]:
    names = (part for part in ast.walk(node) if isinstance(part, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def check_scalar_name(ctx: Context, target: ast.expr | None, args: list[object]) -> None:
    """For a `vf` call that computes a register."""
    if isinstance(target, ast.Name):
        value = ctx.variables.get(target.id)
        if isinstance(value, ScalarValue) and any(value is arg for arg in args):
            ctx.emitter.breach("vf-scalar-name", f"`{target.id}` is a scalar that the call reads")


def _is_vf_call(node: ast.expr) -> bool:
    if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Attribute):
        return False
    return ast.unparse(node.func.value).lower().endswith("vf") and not node.func.attr.endswith(
        ("_mask", "_addr_reg")  # These declare a register anew.
    )


def check_aliases(ctx: Context, function: ast.FunctionDef) -> None:
    """Follows straight code only, since a loop or a branch gives its variables copies."""
    sharing: dict[str, set[str]] = {}  # For a register's name, all of its names.
    overwritten: dict[str, str] = {}  # For a name, the alias that has changed its register.
    for statement in function.body:
        ctx.emitter.budget.spend()
        for name in sorted(_reads(statement) & overwritten.keys()):
            alias = overwritten.pop(name)
            message = f"`{function.name}` reads `{name}` after it has assigned its alias `{alias}`"
            ctx.emitter.breach("vf-register-alias", message)
        value = statement.value if isinstance(statement, ast.Assign) else None
        for name in sorted(_assigned(statement)):
            overwritten.pop(name, None)
            if value is not None and _is_vf_call(value):
                overwritten |= dict.fromkeys(sharing.setdefault(name, {name}) - {name}, name)
                continue
            sharing.pop(name, set()).discard(name)
            if isinstance(value, ast.Name) and value.id in sharing:
                sharing[name] = sharing[value.id]
                sharing[name].add(name)
