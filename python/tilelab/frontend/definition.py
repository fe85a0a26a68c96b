"""A decorated function, as far as it can be understood before a launch."""

from __future__ import annotations

import builtins
import copy
import inspect
from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from tilelab._forks import cached_property
from tilelab.errors import InvalidType, Place, PyptoProError, compile_error
from tilelab.frontend.failures import located
from tilelab.frontend.source import Source, annotations_of, closure_of, snapshot_names
from tilelab.frontend.tiling_class import TilingClass, is_tiling_class, read_tiling_class
from tilelab.language import DataType, Ptr, Tensor
from tilelab.language.distribute import Unsupported

_PARAMETER_TYPES = (Tensor, Ptr, DataType, TilingClass)
_KERNEL_CALLS = {"section_vector", "section_cube", "printf"}


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: Tensor | Ptr | DataType | TilingClass
    place: Place


class Definition:
    """Created by the decorator. Errors in the kernel are raised at its first launch."""

    def __init__(self, decorated: Callable[..., Any]) -> None:
        function = inspect.unwrap(decorated)
        if not isinstance(function, FunctionType):
            raise InvalidType(f"pl.jit decorates a function, not {decorated!r}")
        self.function = function
        self.name = function.__name__
        self.source = Source(function)
        self._snapshot = snapshot_names(function)
        self.constants: Mapping[str, Any] = {}

    def given(self, constants: Mapping[str, Any]) -> Definition:
        """The same kernel, seeing a tiling key's fields and the datatype variables."""
        variant = copy.copy(self)
        variant.constants = constants
        vars(variant).pop("parameters", None)  # Postponed annotations may use the constants.
        return variant

    @property
    def names(self) -> Mapping[str, Any]:
        """What the kernel's body sees beyond its own variables."""
        function = self.function
        outer = (self._snapshot, closure_of(function), function.__globals__)
        return ChainMap(dict(self.constants), *outer)

    @property
    def place(self) -> Place:
        try:
            return self.source.place(self.source.tree.lineno)
        except PyptoProError:
            return self.source.place(self.function.__code__.co_firstlineno)

    def note_on_redefined_helpers(self) -> str | None:
        """A hint for errors: redefining a helper in a notebook does not change the kernel."""
        now = self.function.__globals__
        for name, kept in self._snapshot.items():
            function = inspect.unwrap(kept) if isinstance(kept, FunctionType) else None
            is_global = getattr(function, "__qualname__", None) == name
            if is_global and callable(now.get(name)) and now[name] is not kept:
                return (
                    f"`{name}` has been defined again, but `{self.name}` keeps the one that it was "
                    f"defined with; run the definition of `{self.name}` again"
                )
        return None

    @property
    def is_kernel(self) -> bool:
        """False for a host function, such as a test, which pl.jit leaves as it is."""
        if _KERNEL_CALLS.intersection(self.function.__code__.co_names):
            return True
        try:
            annotations = [self._evaluate(a) for a in annotations_of(self.function).values()]
        except Exception:  # The launch will say what is wrong with it.
            return True
        kinds = (*_PARAMETER_TYPES, Unsupported)
        return any(isinstance(a, kinds) or is_tiling_class(a) for a in annotations)

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        arguments = self.source.tree.args
        if arguments.vararg or arguments.kwarg:
            raise compile_error("not-supported", "a kernel takes no *args or **kwargs", self.place)
        declared = inspect.signature(self.function).parameters
        parameters = tuple(
            self._parameter(declared[node.arg], self.source.place(node.lineno))
            for node in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)
        )
        for parameter in parameters[:-1]:
            if isinstance(parameter.annotation, TilingClass):
                raise compile_error(
                    "invalid-argument",
                    f"the tiling parameter `{parameter.name}` must be the last parameter",
                    parameter.place,
                    hint="a kernel has at most one",
                )
        return parameters

    def _evaluate(self, annotation: Any) -> Any:
        # A quoted annotation is quoted once more by `from __future__ import annotations`.
        for _ in range(2):
            if isinstance(annotation, str):
                annotation = eval(annotation, {**vars(builtins), **self.names})
        return annotation

    def _parameter(self, declared: inspect.Parameter, place: Place) -> Parameter:
        try:
            annotation = self._evaluate(declared.annotation)
            if isinstance(annotation, Unsupported):
                annotation()
            if is_tiling_class(annotation):
                annotation = read_tiling_class(annotation)
        except Exception as error:
            raise located(error, place) from None
        if not isinstance(annotation, _PARAMETER_TYPES):
            found = "no annotation" if annotation is declared.empty else f"type {annotation!r}"
            raise compile_error(
                "invalid-type",
                f"parameter `{declared.name}` has {found}",
                place,
                hint="annotate it as pl.Tensor[[...], dtype], pl.Ptr[dtype], a dtype "
                "such as pl.DT_INT64, or a dataclass of tiling fields",
            )
        return Parameter(declared.name, annotation, place)
