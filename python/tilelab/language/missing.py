"""The error for a name that a namespace or an enum of the language does not have."""

from __future__ import annotations

import difflib
import enum
import inspect
import re
import sys
from collections.abc import Callable, Mapping
from types import FunctionType, ModuleType
from typing import Any, NoReturn

from tilelab.errors import NoSuchName, UnsupportedName
from tilelab.language.spellings import DTYPES, RECIPES, SYNONYMS, UNSUPPORTED

_NAMESPACES = {
    "pl": "tilelab.language",
    "pl.system": "tilelab.language.generated.system",
    "vf": "tilelab.language.generated.vf",
    "pl.simt": "tilelab.language.generated.simt",
    "pl.pipeline": "tilelab.language.pipeline",
}
_WHERE = {"vf": "in a vector function, ", "pl.simt": "in SIMT code, "}
# As in asc_shfl, PIPE_V, DT_FLOAT, TADD, vadd, expf and int32_t.
_AFFIXES = (r"^asc", r"^pipe", r"^dt", r"^t", r"^v", r"f$", r"t$")
_SIMILARITY = 0.75


def _key(name: str) -> str:
    return name.replace("_", "").lower()


def _label(owner: ModuleType | enum.EnumMeta) -> str:
    if isinstance(owner, enum.EnumMeta):
        return f"pl.{owner.__name__}"
    module = re.sub(r"^pypto_pro\.", "tilelab.", owner.__name__)
    return next((label for label, path in _NAMESPACES.items() if path == module), owner.__name__)


def _members(owner: ModuleType | enum.EnumMeta) -> Mapping[str, Any]:
    if isinstance(owner, enum.EnumMeta):
        return owner.__members__
    return {
        name: value
        for name, value in vars(owner).items()
        if not name.startswith("_")
        and (value.__name__ if isinstance(value, ModuleType) else "") in ("", *_NAMESPACES.values())
    }


def _spelled_as(key: str, members: Mapping[str, Any]) -> str | None:
    """The member of which `key` is another spelling."""
    for name, others in (*SYNONYMS.items(), *DTYPES.items()):
        if name in members and key in map(_key, others.split()):
            return name
    return next((name for name in members if _key(name) in (key, f"dt{key}", f"cast{key}")), None)


def _usage(label: str, name: str, member: Any) -> str:
    if not isinstance(member, FunctionType):
        return f"{label}.{name}"
    parameters = inspect.signature(member).parameters.values()
    needed = (
        p.name + "=" * (p.kind is p.KEYWORD_ONLY)
        for p in parameters
        if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    )
    return f"{label}.{name}({', '.join(needed)})"


def _suggest(label: str, name: str, members: Mapping[str, Any]) -> str:
    return f"did you mean `{name}`? Write {_usage(label, name, members[name])}"


def _nearby(label: str, key: str, members: Mapping[str, Any]) -> str | None:
    if meant := _spelled_as(key, members):
        return _suggest(label, meant, members)
    recipes = RECIPES.get(label, {}).items()
    return next((text for names, text in recipes if key in map(_key, names.split())), None)


def _elsewhere(label: str, key: str, *, exactly: bool) -> list[str]:
    """The same call in the other namespaces."""
    found = []
    for other, path in _NAMESPACES.items():
        members = _members(sys.modules[path]) if other != label and path in sys.modules else {}
        meant = _spelled_as(key, members)
        if meant and (not exactly or _key(meant) == key):
            found.append(f"{_WHERE.get(other, '')}there is {_usage(other, meant, members[meant])}")
    return found


def _hint(label: str, name: str, members: Mapping[str, Any]) -> str:
    key, is_namespace = _key(name), label in _NAMESPACES
    hints = list(filter(None, [_nearby(label, key, members)]))
    if is_namespace:
        hints += _elsewhere(label, key, exactly=True)
    bare = (_nearby(label, re.sub(affix, "", key), members) for affix in _AFFIXES)
    hints = hints or list(filter(None, bare))[:1]
    if is_namespace and not hints:
        hints = _elsewhere(label, key, exactly=False)
    if hints:
        return "; ".join(hints)
    by_key = {_key(member): member for member in members}
    shuffled = [other for other in by_key if sorted(other) == sorted(key)]
    if similar := shuffled or difflib.get_close_matches(key, by_key, 1, _SIMILARITY):
        return _suggest(label, by_key[similar[0]], members)
    return f"dir({label}) lists the names" if is_namespace else f"it has {', '.join(members)}"


def missing_name(owner: ModuleType | enum.EnumMeta, name: str) -> NoSuchName | UnsupportedName:
    label = _label(owner)
    spelled = f"{label}.{name}"
    instead = next((text for names, text in UNSUPPORTED.items() if spelled in names.split()), None)
    error: NoSuchName | UnsupportedName
    if instead:
        error = UnsupportedName(f"`{spelled}` is not supported", hint=instead)
    else:
        is_probe = name.endswith("__")  # Tools ask every module for such names.
        hint = None if is_probe else _hint(label, name, _members(owner))
        error = NoSuchName(f"there is no such name as `{spelled}`", hint=hint)
    error.name = name  # Python then adds no guess of its own.
    return error


def explain_missing(module: str) -> Callable[[str], NoReturn]:
    """The `__getattr__` of a namespace's module."""

    def refuse(name: str) -> NoReturn:
        raise missing_name(sys.modules[module], name)

    return refuse
