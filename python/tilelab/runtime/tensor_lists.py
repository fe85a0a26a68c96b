"""Launches a kernel that follows descriptors, with the arrays that they list."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

from tilelab import _engine
from tilelab.language.tensor_list import table_start
from tilelab.runtime.arguments import HostArray, convert
from tilelab.runtime.live_arrays import memories_at


def follows_descriptors(ir: str) -> bool:
    return " = dynamic_input_ptr %" in ir


def _listed_addresses(argument: Any) -> list[int]:
    """None unless the argument has a descriptor's form. The engine judges it when it is used."""
    array, length = convert("", argument), getattr(argument, "nbytes", 0) // 8
    if not isinstance(array, HostArray) or array.byte_strides or length <= table_start(0, 1):
        return []
    words = (ctypes.c_uint64 * length).from_address(array.address)
    count, rank = divmod(words[1], 2**32)
    table = table_start(rank, count)
    return list(words[table : table + count]) if words[0] == 8 * table else []


class ListProgram:
    """Stands for a program. `lower` gives its IR for a number of listed arrays."""

    def __init__(self, lower: Callable[[int], str]) -> None:
        self._lower = lower
        self._programs: dict[int, _engine.Program] = {}

    def _completed(self, args: tuple[Any, ...]) -> tuple[_engine.Program, tuple[Any, ...]]:
        arrays = memories_at(address for arg in args for address in _listed_addresses(arg))
        room = -(-len(arrays) // 8) * 8  # Lists of similar lengths share a program.
        if room not in self._programs:
            self._programs[room] = _engine.Program(self._lower(room))
        return self._programs[room], (*args, *arrays, *[None] * (room - len(arrays)))

    def launch(self, block_dim: int, args: tuple[Any, ...]) -> None:
        program, args = self._completed(args)
        program.launch(block_dim, args)

    def check(self, block_dim: int, args: tuple[Any, ...]) -> None:
        program, args = self._completed(args)
        program.check(block_dim, args)
