"""`jit` and the kernels that it makes."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import operator
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, overload

from tilelab import _engine
from tilelab.errors import (
    CallMismatch,
    InvalidArgument,
    InvalidShape,
    InvalidType,
    InvalidVal,
    NotSupported,
    OutOfRange,
    ParserSyntaxError,
    PyptoProError,
    as_compile_error,
)
from tilelab.frontend import Definition, lower
from tilelab.language import Tensor
from tilelab.runtime.arguments import shape_of
from tilelab.runtime.settings import settings

Shape = tuple[int, ...]


@dataclasses.dataclass(frozen=True)
class JitOptions:
    """The options of `jit` that mean something on a CPU."""

    arch: str | None = None
    auto_mutex: bool = True
    name: str | None = None
    mode: str | None = None
    max_threads: int | None = None
    pipeline: object = None
    tiling_key: object = None
    datatype: object = None

    def over(self, inner: JitOptions) -> JitOptions:
        """`inner`, with the options that are not at their default here."""
        defaults = vars(JitOptions())
        given = {name: value for name, value in vars(self).items() if value is not defaults[name]}
        return dataclasses.replace(inner, **given)

    def check(self) -> None:
        """Refuse what is wrong or not built. The engine judges the value of `arch`."""
        for option in ("arch", "name"):
            if not isinstance(value := getattr(self, option), str | None):
                raise InvalidType(f"pl.jit({option}=...) must be a string, not {value!r}")
        if self.mode in ("simt", "aicpu_kernel"):
            raise NotSupported(f"pl.jit(mode={self.mode!r}) is not supported")
        if self.mode not in (None, "simd"):
            raise InvalidVal(
                f"pl.jit has no mode {self.mode!r}", hint='use "simd", "simt" or "aicpu_kernel"'
            )
        if self.max_threads is not None:
            raise InvalidArgument('pl.jit(max_threads=...) belongs to mode="simt" only')
        for option in ("pipeline", "tiling_key", "datatype"):
            if getattr(self, option) is not None:
                raise NotSupported(f"pl.jit({option}=...) is not supported")


class Kernel(_engine.Launcher):
    """A function under `jit`.

    `kernel(...)` runs one block; `kernel[block_dim](...)` and `kernel[stream, block_dim](...)`
    run several. A launch returns when it is done, so the stream is ignored.
    """

    __test__ = False  # A kernel named test_* is no test to pytest.
    __iter__ = None  # The subscript does not make it a sequence.
    __qualname__: str
    __wrapped__: Callable[..., Any]

    def __init__(
        self, function: Callable[..., Any], definition: Definition, options: JitOptions
    ) -> None:
        functools.update_wrapper(self, function)
        self.func_name = options.name or definition.name
        self._definition = definition
        self._options = options
        self._compile_lock = threading.RLock()

    def __repr__(self) -> str:
        return f"<kernel {self.func_name}>"

    def __reduce__(self) -> str:
        return self.__qualname__  # Pickled by name, like a function.

    @property
    def _kernel_def_by_static_signature(self) -> Mapping[Any, _engine.Program]:
        """Callers written for the device clear this cache too."""
        return self._compiled_by_signature

    def ir(self, /, *args: object, **kwargs: object) -> str:
        """The kernel's IR. It needs the arguments only if a dimension is STATIC or `...`."""
        names = tuple(self._signature.parameters)
        shapes: Sequence[Shape | None] = ()
        if args or kwargs or self._specialised:
            shapes = list(map(shape_of, names, self._bind(args, kwargs)))
        return self._lower(settings().api, self._specialised_shapes(shapes))

    def write_ir(self, path: str | os.PathLike[str], /, *args: object, **kwargs: object) -> None:
        """Write `ir(...)` to a file that tilelab-exec or `tl_program_load` can read."""
        Path(path).write_bytes(self.ir(*args, **kwargs).encode("utf-8", "surrogateescape"))

    @contextmanager
    def _compiling(self) -> Iterator[None]:
        """Whatever goes wrong inside is a compile error, at the kernel if it has no place."""
        try:
            yield
        except PyptoProError as error:
            if isinstance(error, ParserSyntaxError) and error.span:
                raise
            raise as_compile_error(error, self._definition.place) from error.__cause__

    @functools.cached_property
    def _signature(self) -> inspect.Signature:
        with self._compiling():
            self._options.check()
            parameters = self._definition.parameters
        declared = inspect.signature(self.__wrapped__).parameters
        return inspect.Signature(
            [
                declared[parameter.name].replace(default=parameter.default)
                for parameter in parameters
            ]
        )

    @functools.cached_property
    def _specialised(self) -> list[tuple[int, str, Tensor]]:
        """Index, name and type of each tensor whose shape decides which program runs."""
        return [
            (index, parameter.name, parameter.annotation)
            for index, parameter in enumerate(self._definition.parameters)
            if isinstance(parameter.annotation, Tensor) and parameter.annotation.is_specialised
        ]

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

    def _lower(self, api: str, shapes: Mapping[str, Shape]) -> str:
        with self._compiling():
            return lower(
                self._definition,
                name=self.func_name,
                auto_mutex=bool(self._options.auto_mutex),
                arch=self._options.arch,
                api=api,
                shapes=shapes,
            )

    # The base class calls the next three when its short cuts do not apply.

    def _bind(self, args: Sequence[object], kwargs: Mapping[str, object] | None) -> tuple[Any, ...]:
        """One value per parameter, in order."""
        signature = self._signature
        self._parameter_names = tuple(signature.parameters)
        try:
            bound = signature.bind(*args, **(kwargs or {}))
        except TypeError as error:
            raise CallMismatch(
                f"{self.func_name}({', '.join(signature.parameters)}): {error}",
                self._definition.place,
            ) from None
        bound.apply_defaults()
        return tuple(bound.arguments.values())

    def _program(self, api: str, shapes: Sequence[Shape | None]) -> _engine.Program:
        """The program for arguments of these shapes, compiled if need be."""
        chosen = self._specialised_shapes(shapes)
        extents = tuple((i, tensor.resolve(chosen[name])) for i, name, tensor in self._specialised)
        key = (sys.intern(api), extents)
        with self._compile_lock:
            program = self._compiled_by_signature.get(key)
            if program is None:
                program = _engine.Program(self._lower(api, chosen))
                self._compiled_by_signature[key] = program
        return program

    def _block_dim(self, key: object) -> int:
        """The block count in `kernel[key]`. The engine judges its range."""
        items = key if isinstance(key, tuple) else (key,)
        forms = "write kernel[block_dim](...) or kernel[stream, block_dim](...)"
        if len(items) not in (1, 2) or isinstance(items[-1], Mapping):
            with self._compiling():
                self._options.check()
            raise InvalidArgument(
                f"{self.func_name} has no tiling key or datatype, so it cannot be launched "
                f"with {list(items)}",
                hint=forms,
            )
        count = items[-1]
        try:
            if isinstance(count, bool):
                raise TypeError
            block_dim = operator.index(count)
        except TypeError:
            raise InvalidType(f"block_dim must be an integer, not {count!r}", hint=forms) from None
        if not -(2**63) <= block_dim < 2**63:
            raise OutOfRange("block_dim does not fit in 64 bits")
        return block_dim


@overload
def jit(function: Callable[..., Any], /, **options: Any) -> Kernel: ...
@overload
def jit(function: None = None, /, **options: Any) -> Callable[[Callable[..., Any]], Kernel]: ...
def jit(  # type: ignore[misc]
    function: Callable[..., Any] | None = None,
    /,
    *,
    arch: str | None = None,
    auto_mutex: bool = True,
    name: str | None = None,
    mode: str | None = None,
    max_threads: int | None = None,
    pipeline: object = None,
    tiling_key: object = None,
    datatype: object = None,
    compile_timeout: float | None = None,
    sanitizer: bool = False,
    sk_cap: object = None,
    schedmode: int = 0,
) -> Any:
    """Make a function a kernel, which is compiled when it is first launched.

    A function with parameters, none of them annotated as a tensor, pointer or scalar, is
    returned as it is.

    Args:
        arch: The device: None, "3510" or "a5", which all mean the Ascend 950.
        auto_mutex: Order the ops on a tile group's tiles by its mutex ids.
        name: The kernel's name, if not the function's.
        mode: None or "simd". "simt" and "aicpu_kernel" are not supported.
        max_threads: For mode="simt" only.
        pipeline, tiling_key, datatype: Not supported; the launch says so.
        compile_timeout, sanitizer, sk_cap, schedmode: They tune the device's tools and have no
            effect here. `tilelab.options(check=...)` governs tilelab's own checks.
    """
    del compile_timeout, sanitizer, sk_cap, schedmode
    options = JitOptions(arch, auto_mutex, name, mode, max_threads, pipeline, tiling_key, datatype)

    def decorate(target: Callable[..., Any]) -> Callable[..., Any]:
        if isinstance(target, Kernel):
            return Kernel(target.__wrapped__, target._definition, options.over(target._options))
        if not callable(target):
            raise InvalidType(
                f"pl.jit decorates a function, not {target!r}",
                hint='pass options by name, as in @pl.jit(arch="3510")',
            )
        if not inspect.isfunction(target):
            return target
        definition = Definition(target)
        return Kernel(target, definition, options) if definition.is_kernel else target

    return decorate if function is None else decorate(function)
