"""A kernel with its tiling key and dtypes chosen. STATIC extents split it into programs."""

from __future__ import annotations

import functools
import inspect
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, cast

from tilelab import _engine
from tilelab._forks import cached_property
from tilelab.errors import (
    CallMismatch,
    InvalidShape,
    InvalidType,
    ParserSyntaxError,
    PyptoProError,
    as_compile_error,
)
from tilelab.frontend import Definition, lower
from tilelab.frontend.simt import KernelShape
from tilelab.frontend.tensor_lists import LISTED_COUNT
from tilelab.frontend.tiling_class import TilingClass
from tilelab.language import Tensor
from tilelab.language.pipeline import PipelineConfig
from tilelab.runtime.arguments import shape_of
from tilelab.runtime.files import replace_file
from tilelab.runtime.jit_options import JitOptions
from tilelab.runtime.settings import settings
from tilelab.runtime.tiling_data import field_arguments

Shape = tuple[int, ...]


@contextmanager
def compiling(definition: Definition) -> Iterator[None]:
    """Turn errors into compile errors. One without a place gets the kernel's `def` line."""
    try:
        yield
    except PyptoProError as error:
        if note := definition.note_on_redefined_helpers():
            error.add_hint(note)
        if isinstance(error, ParserSyntaxError) and error.span:
            raise
        raise as_compile_error(error, definition.place) from error.__cause__


def in_order(
    signature: inspect.Signature,
    definition: Definition,
    name: str,
    args: Sequence[object],
    kwargs: Mapping[str, object],
) -> tuple[Any, ...]:
    """A call's value for each parameter of the kernel `name`, defaults included."""
    try:
        bound = signature.bind(*args, **kwargs)
    except TypeError as error:
        raise CallMismatch(
            f"{name}({', '.join(signature.parameters)}): {error}", definition.place
        ) from None
    bound.apply_defaults()
    return tuple(bound.arguments.values())


class Variant:
    def __init__(
        self,
        name: str,
        definition: Definition,
        options: JitOptions,
        simt_shape: KernelShape | None = None,
    ) -> None:
        self.simt_shape = simt_shape
        self._name = name
        self._definition = definition
        self._options = options
        self.constants = definition.constants

    @cached_property
    def _signature(self) -> inspect.Signature:
        with compiling(self._definition):
            self._options.check()
            parameters = self._definition.parameters
        declared = inspect.signature(self._definition.function).parameters
        return inspect.Signature([declared[parameter.name] for parameter in parameters])

    @cached_property
    def _positional_count(self) -> int | None:
        """How many arguments make a whole call without keywords; None if none do."""
        parameters = self._signature.parameters.values()
        return None if any(p.kind is p.KEYWORD_ONLY for p in parameters) else len(parameters)

    @cached_property
    def tiling(self) -> TilingClass | None:
        """The type of the last parameter, if that is a tiling class."""
        last = self._definition.parameters[-1].annotation if self._signature.parameters else None
        return last if isinstance(last, TilingClass) else None

    @cached_property
    def argument_names(self) -> tuple[str, ...]:
        """The program's parameters: the kernel's, with a tiling's fields in place of it."""
        names = tuple(self._signature.parameters)
        if self.tiling is None:
            return names
        return (*names[:-1], *(f"{names[-1]}.{field.name}" for field in self.tiling.fields))

    def bind(self, args: Sequence[object], kwargs: Mapping[str, object] | None) -> tuple[Any, ...]:
        """A call's value for each of `argument_names`."""
        if kwargs or len(args) != self._positional_count:
            args = in_order(self._signature, self._definition, self._name, args, kwargs or {})
        return self._with_fields(args)

    def bind_in_order(self, values: Sequence[object]) -> tuple[Any, ...]:
        """As `bind`, but keyword-only parameters may be given by position too."""
        whole = len(values) == len(self._signature.parameters)
        return self._with_fields(values) if whole else self.bind(values, None)

    def _with_fields(self, args: Sequence[object]) -> tuple[Any, ...]:
        if self.tiling is None:
            return tuple(args)
        name = self._definition.parameters[-1].name
        fields = functools.partial(field_arguments, name, self.tiling, args[-1])
        return (*args[:-1], *_engine.in_ieee_mode(fields))

    @cached_property
    def _specialised(self) -> list[tuple[int, str, Tensor]]:
        """Index, name and type of each tensor whose shape decides which program runs."""
        return [
            (index, parameter.name, parameter.annotation)
            for index, parameter in enumerate(self._definition.parameters)
            if isinstance(parameter.annotation, Tensor) and parameter.annotation.is_specialised
        ]

    def deciding_shapes(self, bound: Sequence[object]) -> list[Shape | None]:
        """By argument, its shape if that decides which program runs."""
        shapes: list[Shape | None] = [None] * len(bound)
        for index, name, _ in self._specialised:
            shapes[index] = shape_of(name, bound[index])
        return shapes

    def fixed_extents(self, shapes: Sequence[Shape | None]) -> tuple[tuple[int, Shape], ...]:
        """By argument index, what the program for these shapes fixes; -1 for other extents."""
        chosen = self._specialised_shapes(shapes)
        fixed = []
        for index, name, tensor in self._specialised:
            # The array's own extents, which for 4-bit elements differ from the declared ones.
            extents = zip(chosen[name], tensor.resolve(chosen[name]), strict=True)
            fixed.append((index, tuple(-1 if declared < 0 else own for own, declared in extents)))
        return tuple(fixed)

    def _specialised_shapes(self, shapes: Sequence[Shape | None]) -> dict[str, Shape]:
        chosen = {}
        for index, name, tensor in self._specialised:
            if (shape := shapes[index]) is None:
                raise InvalidType(
                    f"argument `{name}` must be an array, since the kernel depends on its shape",
                    self._definition.place,
                )
            # A STATIC axis that is missing would leave the program unspecialised.
            if (rank := len(tensor.resolve(shape))) != len(shape):
                raise InvalidShape(
                    f"argument `{name}` has the shape {list(shape)}, but its type has rank {rank}",
                    self._definition.place,
                )
            chosen[name] = shape
        return chosen

    def lower(self, api: str, shapes: Sequence[Shape | None]) -> str:
        """The IR. Python folds constants, so the default floating-point mode is set meanwhile."""
        return _engine.in_ieee_mode(lambda: self._lower(api, shapes))

    def _lower(self, api: str, shapes: Sequence[Shape | None]) -> str:
        chosen = self._specialised_shapes(shapes)
        for _, name, tensor in self._specialised:
            if tensor.dtype.bits() == 4 and api != "2026-08" and (shape := chosen[name]):
                chosen[name] = (*shape[:-1], 2 * shape[-1])  # Each byte holds two elements.
        with compiling(self._definition):
            return lower(
                self._definition,
                name=self._name,
                auto_mutex=bool(self._options.auto_mutex),
                pipeline=cast("PipelineConfig | None", self._options.pipeline),
                arch=self._options.arch,
                api=api,
                shapes=chosen,
                on_ai_cpu=self._options.mode == "aicpu_kernel",
                simt_shape=self.simt_shape,
                datatypes=self._datatypes(),
            )

    def _datatypes(self) -> dict[str, object]:
        """By parameter, the dtype that the launch's brackets give it."""
        variables = self._options.datatype if isinstance(self._options.datatype, Mapping) else {}
        return {parameter: self.constants[variable] for parameter, variable in variables.items()}

    def listing(self, count: int) -> Variant:
        """The same, with parameters for `count` arrays of tensor lists."""
        constants = {**self._definition.constants, LISTED_COUNT: count}
        return Variant(self._name, self._definition.given(constants), self._options)

    def ir(self, /, *args: object, **kwargs: object) -> str:
        names = self.argument_names
        shapes: Sequence[Shape | None] = ()
        if args or kwargs or self._specialised:
            shapes = list(map(shape_of, names, self.bind(args, kwargs)))
        return self.lower(settings().api, shapes)

    def write_ir(self, path: str | os.PathLike[str], /, *args: object, **kwargs: object) -> None:
        replace_file(path, self.ir(*args, **kwargs))
