"""A kernel: finds the program for a launch, and compiles it the first time."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tilelab import _engine
from tilelab._forks import ProcessLock
from tilelab.errors import PyptoProError
from tilelab.frontend import Definition
from tilelab.runtime import refusals, simt_grid
from tilelab.runtime.core_limits import blocks_within, cores_per_block
from tilelab.runtime.jit_options import JitOptions
from tilelab.runtime.selection import Selector
from tilelab.runtime.settings import RECORD_VARIABLE
from tilelab.runtime.tensor_lists import ListProgram, follows_descriptors
from tilelab.runtime.variant import Shape, Variant, compiling

_Launchable = _engine.Program | ListProgram


class Kernel(_engine.Launcher):
    """A function under `jit`.

    `kernel(...)` runs one block; `kernel[block_dim](...)` and `kernel[stream, block_dim](...)`
    run several. The dicts for a tiling key and a datatype follow `block_dim`, if the kernel
    declares them. A launch returns when it is done, so only the stream's core limits matter.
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
        self._compile_lock = ProcessLock()
        self._selector = Selector(definition, options.tiling_key, options.datatype)
        self._variants: dict[tuple[object, ...], Variant] = {}
        needs_brackets = self._selector.dicts or options.mode == "simt"
        self._plain = None if needs_brackets else Variant(self.func_name, definition, options)
        self._cores_per_block: dict[int, dict[str, int]] = {}
        self._needs_selection = self._plain is None or options.mode == "aicpu_kernel"

    def __repr__(self) -> str:
        return f"<kernel {self.func_name}>"

    def __reduce__(self) -> str:
        return self.__qualname__  # Pickled by name, like a function.

    @property
    def _kernel_def_by_static_signature(self) -> Mapping[Any, _Launchable]:
        """Callers written for the device clear this cache too."""
        return self._compiled_by_signature

    def ir(self, /, *args: object, **kwargs: object) -> str:
        """The kernel's IR. It needs the arguments only if a dimension is STATIC or `...`.

        With a tiling key or a datatype, choose them first: `kernel[1, key].ir()`.
        """
        return self._variant(None).ir(*args, **kwargs)

    def write_ir(self, path: str | os.PathLike[str], /, *args: object, **kwargs: object) -> None:
        """Write `ir(...)` to a file that tilelab-exec or `tl_program_load` can read."""
        self._variant(None).write_ir(path, *args, **kwargs)

    # The base class calls the rest when its short cuts do not apply. `selected` is what
    # `_configure` gave, and None for a kernel without tiling key and datatype.

    def _variant(self, selected: Variant | None) -> Variant:
        variant = selected or self._plain
        if variant is None:
            with compiling(self._definition):
                self._options.check()
            if self._options.mode == "simt":
                raise simt_grid.refusal(self.func_name, "used without brackets")
            raise self._selector.refusal("used without brackets")
        return variant

    def _configure(self, subscript: object) -> tuple[int, Variant | None]:
        """The block count and the variant that `kernel[subscript]` asks for."""
        if not self._variants:  # Another mode's subscript would get a misleading error.
            with compiling(self._definition):
                self._options.check()
        if self._options.mode == "aicpu_kernel":
            self._selector.require_stream(subscript)
            return 1, None
        if self._options.max_threads is not None:
            blocks, shape = simt_grid.read_brackets(
                self.func_name, subscript, self._options.max_threads
            )
            if shape not in self._variants:
                fresh = Variant(self.func_name, self._definition, self._options, shape)
                self._variants.setdefault(shape, fresh)  # Another thread may have been quicker.
            return blocks, self._variants[shape]
        block_dim, constants = self._selector.read(subscript)
        if not constants:
            return block_dim, None
        choice = tuple(constants.values())
        variant = self._variants.get(choice)
        if variant is None:
            self._selector.check(constants)
            variant = Variant(self.func_name, self._definition.given(constants), self._options)
            variant = self._variants.setdefault(choice, variant)
        return block_dim, variant

    def _bind(
        self, selected: Variant | None, args: Sequence[object], kwargs: Mapping[str, object] | None
    ) -> tuple[Any, ...]:
        """One value per parameter of the program, in order."""
        variant = self._variant(selected)
        try:
            self._needs_binding = variant.tiling is not None
            self._parameter_names = variant.argument_names
            return variant.bind(args, kwargs)
        except PyptoProError as error:
            refusals.tell(self.func_name, error)
            raise

    def _program(
        self, selected: Variant | None, api: str, shapes: Sequence[Shape | None]
    ) -> _Launchable:
        """The program for arguments of these shapes, compiled if need be."""
        variant = self._variant(selected)
        key = (sys.intern(api), variant.fixed_extents(shapes), selected)
        with self._compile_lock():
            program: _Launchable | None = self._compiled_by_signature.get(key)
            if program is None:
                with refusals.told(self.func_name):
                    ir = variant.lower(api, shapes)
                    program = (
                        ListProgram(lambda count: variant.listing(count).lower(api, shapes))
                        if follows_descriptors(ir)
                        else _engine.Program(ir)
                    )
                self._cores_per_block[id(program)] = cores_per_block(ir)
                self._compiled_by_signature[key] = program
        return program

    def _limited(self, program: _Launchable, block_dim: int, limits: Mapping[str, int]) -> int:
        """The block count in effect on a stream with these limits. A SIMT grid is never cut."""
        if self._options.mode not in (None, "simd"):
            return block_dim
        return blocks_within(limits, self._cores_per_block[id(program)], block_dim)


# A process under `tilelab inspect` records from its first kernel on.
if _asked := os.environ.get(RECORD_VARIABLE):
    from tilelab.inspector import spool

    spool.start(_asked)
