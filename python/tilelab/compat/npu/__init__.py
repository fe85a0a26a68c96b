"""`torch.npu`, for a device whose memory is the host's and whose launches return when done."""

from typing import Any

from tilelab.compat.npu.devices import (
    current_device,
    device,
    get_device_name,
    get_device_properties,
    set_device,
)
from tilelab.compat.npu.limits import (
    get_device_limit,
    get_stream_limit,
    reset_stream_limit,
    set_device_limit,
    set_stream_limit,
)
from tilelab.compat.npu.random import (
    get_rng_state,
    initial_seed,
    manual_seed,
    manual_seed_all,
    seed,
    seed_all,
    set_rng_state,
)
from tilelab.compat.npu.streams import (
    Event,
    Stream,
    current_stream,
    default_stream,
    set_stream,
    stream,
)

__all__ = [
    "Event",
    "Stream",
    "current_device",
    "current_stream",
    "default_stream",
    "device",
    "device_count",
    "empty_cache",
    "get_device_limit",
    "get_device_name",
    "get_device_properties",
    "get_rng_state",
    "get_stream_limit",
    "init",
    "initial_seed",
    "is_available",
    "is_bf16_supported",
    "is_initialized",
    "manual_seed",
    "manual_seed_all",
    "reset_stream_limit",
    "seed",
    "seed_all",
    "set_compile_mode",
    "set_device",
    "set_device_limit",
    "set_rng_state",
    "set_stream",
    "set_stream_limit",
    "stream",
    "synchronize",
]


def is_available() -> bool:
    return True


def device_count() -> int:
    return 1


def synchronize(device: object = None) -> None:
    """Every launch has finished already."""


def init() -> None:
    """There is nothing to set up."""


def empty_cache() -> None:
    """No memory is cached."""


def set_compile_mode(jit_compile: bool = False) -> None:
    """torch's own operators run on the CPU, so none is compiled."""


def _is_in_bad_fork() -> bool:
    """torch asks before it seeds the device."""
    return False


is_initialized = is_bf16_supported = is_available


def __getattr__(name: str) -> Any:
    raise AttributeError(f"torch.npu.{name} is not supported by tilelab's stand-in")
