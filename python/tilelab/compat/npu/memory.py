"""Statistics of the memory that NPU tensors hold. Nothing is cached or reserved beyond that."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import asdict, dataclass, field
from typing import Any

from tilelab.compat.npu.devices import get_device_properties, index_of


@dataclass(slots=True)
class _Counter:
    allocated: int = 0
    freed: int = 0
    current: int = 0
    peak: int = 0

    def add(self, amount: int) -> None:
        self.allocated += amount
        self.current += amount
        if self.current > self.peak:
            self.peak = self.current

    def remove(self, amount: int) -> None:
        self.freed += amount
        self.current -= amount


@dataclass(slots=True)
class _Usage:
    blocks: _Counter = field(default_factory=_Counter)
    bytes: _Counter = field(default_factory=_Counter)


_usage: defaultdict[int, _Usage] = defaultdict(_Usage)


class Allocation:
    """Holds the host memory of one NPU storage, and counts it for as long as it lives."""

    __slots__ = ("_size", "_usage", "host")

    def __init__(self, host: Any, index: int, size: int) -> None:
        self.host, self._size, self._usage = host, size, _usage[index]
        self._usage.blocks.add(size > 0)
        self._usage.bytes.add(size)

    def __del__(self) -> None:
        self._usage.blocks.remove(self._size > 0)
        self._usage.bytes.remove(self._size)


def _counters(device: object) -> tuple[_Counter, _Counter]:
    usage = _usage[index_of(device)]
    return usage.blocks, usage.bytes


def memory_stats_as_nested_dict(device: object = None) -> dict[str, Any]:
    blocks, size = _counters(device)
    counters = dict.fromkeys(("allocation", "segment", "active"), blocks)
    for kind in ("allocated", "reserved", "active", "requested"):
        counters[f"{kind}_bytes"] = size
    counters["inactive_split"] = counters["inactive_split_bytes"] = _Counter()
    pools = {name: {"all": asdict(counter)} for name, counter in counters.items()}
    return {**pools, "num_alloc_retries": 0, "num_ooms": 0}


def memory_stats(device: object = None) -> dict[str, int]:
    """The nested statistics under keys such as "allocated_bytes.all.peak"."""
    flat: dict[str, int] = {}
    for name, entry in memory_stats_as_nested_dict(device).items():
        if isinstance(entry, dict):
            flat |= {f"{name}.all.{key}": value for key, value in entry["all"].items()}
        else:
            flat[name] = entry
    return dict(sorted(flat.items()))


def memory_summary(device: object = None, abbreviated: bool = False) -> str:
    blocks, size = _counters(device)
    return (
        f"npu:{index_of(device)}: {size.current} bytes in {blocks.current} allocations; "
        f"the peak was {size.peak} bytes\n"
    )


def memory_allocated(device: object = None) -> int:
    return _usage[index_of(device)].bytes.current


def max_memory_allocated(device: object = None) -> int:
    return _usage[index_of(device)].bytes.peak


def mem_get_info(device: object = None) -> tuple[int, int]:
    """The bytes that tensors leave free, and all bytes."""
    total = get_device_properties(device).total_memory
    return max(total - memory_allocated(device), 0), total


def reset_peak_memory_stats(device: object = None) -> None:
    for counter in _counters(device):
        counter.peak = counter.current


def reset_accumulated_memory_stats(device: object = None) -> None:
    for counter in _counters(device):
        counter.allocated = counter.freed = 0


def empty_cache() -> None:
    """No memory is cached."""


def set_per_process_memory_fraction(fraction: float, device: object = None) -> None:
    """The host's memory is not rationed."""
    if not 0 <= fraction <= 1:
        raise ValueError(f"the fraction of memory must be in 0..1, not {fraction}")


memory_reserved = memory_cached = memory_allocated
max_memory_reserved = max_memory_cached = max_memory_allocated
reset_max_memory_allocated = reset_max_memory_cached = reset_peak_memory_stats
ipc_collect = empty_cache
