"""What compiling a kernel gives, for streams and for tools that compile without a launch."""

from __future__ import annotations

import enum
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tilelab import _engine
from tilelab.errors import InvalidType, NotSupported
from tilelab.runtime.tensor_lists import ListProgram

Launchable = _engine.Program | ListProgram


@dataclass(frozen=True, eq=False)
class CompiledKernel:
    """One specialisation of a kernel. There is no binary, and so no `lib_path` or `build_dir`."""

    kernel_name: str
    mode: str
    api: str
    has_cube: bool
    has_vector: bool
    program: Launchable = field(repr=False)

    @classmethod
    def of(cls, name: str, mode: str, api: str, program: Launchable) -> CompiledKernel:
        cube_cores, vector_cores = program.cores()
        return cls(name, mode, api, cube_cores > 0, vector_cores > 0, program)

    @property
    def is_aiv_only(self) -> bool:
        return self.has_vector and not self.has_cube


class SectionKind(enum.Enum):
    """A kind of core that a kernel may have code for."""

    Cube = enum.auto()
    Vector = enum.auto()
    Aicpu = enum.auto()


class KernelDef:
    """A kernel with its tiling key and dtypes chosen, and not yet compiled."""

    def __init__(self, name: str, compile_it: Callable[[], CompiledKernel]) -> None:
        self.func_name = name
        self._compile = compile_it

    def parse_target_program(
        self, target: SectionKind, bound_signature: None = None
    ) -> tuple[CompiledKernel, bool]:
        """Compile the whole kernel. Also gives whether cores of the kind `target` take part."""
        if not isinstance(target, SectionKind):
            raise InvalidType(f"the target must be a member of ir.SectionKind, not {target!r}")
        if bound_signature is not None:
            raise NotSupported(
                "bound_signature is not supported",
                hint="compile for given shapes with kernel._ensure_compiled(args)",
            )
        compiled = self._compile()
        if compiled.mode == "aicpu_kernel":
            return compiled, target is SectionKind.Aicpu
        present = {SectionKind.Cube: compiled.has_cube, SectionKind.Vector: compiled.has_vector}
        return compiled, present.get(target, False)


def with_memory(argument: Any) -> Any:
    """Compiling needs only a tensor's shape and dtype, so a meta or expanded one will do."""
    torch = sys.modules.get("torch")
    is_tensor = torch is not None and isinstance(argument, getattr(torch, "Tensor", ()))
    if is_tensor and (argument.is_meta or not argument.is_contiguous()):
        return argument.new_empty(argument.shape, device="cpu")
    return argument
