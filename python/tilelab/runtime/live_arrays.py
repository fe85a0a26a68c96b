"""Finds the arrays that raw addresses point into, so that a launch can bound and hold them."""

from __future__ import annotations

import gc
import inspect
import itertools
import sys
import weakref
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from tilelab.runtime.arguments import in_host_memory

# The search visits every object of the process, so what it found is tried first the next time.
_owners: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def _tensor_type() -> Any:
    return getattr(sys.modules.get("torch"), "Tensor", ())


def _whole(array: Any) -> Any:
    """The ndarray that `array` is a view of, if that is one run of bytes."""
    while isinstance(array.base, np.ndarray) and array.base.flags.forc:
        array = array.base
    return array


def _span(array: Any) -> range:
    """The addresses of the memory behind an array; none if a kernel cannot use it."""
    if isinstance(array, np.ndarray):
        whole = _whole(array)
        usable = whole.flags.forc and not whole.dtype.hasobject
        return range(whole.ctypes.data, whole.ctypes.data + whole.nbytes * usable)
    try:
        storage = array.untyped_storage()
        start = storage.data_ptr() if in_host_memory(storage.device) else 0
    except RuntimeError:  # Sparse, fake and other tensors without memory of their own.
        return range(0)
    return range(start, start + storage.nbytes() if start else 0)


def _as_bytes(array: Any) -> Any:
    if isinstance(array, np.ndarray):
        return np.asarray(_whole(array)).ravel("K").view(np.uint8)
    torch, storage = sys.modules["torch"], array.untyped_storage()
    return torch.empty(0, dtype=torch.uint8, device=storage.device).set_(storage)


def _instances(objects: list[Any], kinds: Any) -> Iterator[Any]:
    """Filter with C iterators only, because there may be millions of objects."""
    wanted = {kind for kind in set(map(type, objects)) if issubclass(kind, kinds)}
    return itertools.compress(objects, map(wanted.__contains__, map(type, objects)))


def _live_arrays() -> Iterator[Any]:
    """The collector does not track ndarrays, so they are found through what holds them."""
    held: list[Any] = []
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        held += frame.f_locals.values()
    yield from _instances(held, np.ndarray)
    tracked = gc.get_objects()
    yield from _instances(tracked, _tensor_type())
    held += gc.get_referents(*tracked)
    while held:
        found = list(_instances(held, (np.ndarray, tuple, dict)))
        yield from _instances(found, np.ndarray)
        plain = itertools.filterfalse(gc.is_tracked, _instances(found, (tuple, dict)))
        held = gc.get_referents(*plain)


def memories_at(addresses: Iterable[int]) -> list[Any]:
    """The bytes of each live array that holds one of the addresses, as a flat array."""
    missing = dict.fromkeys(address for address in addresses if address)
    known = [owner for address in missing if (owner := _owners.get(address)) is not None]
    found = []
    for candidates in (known, _live_arrays()):
        for array in candidates if missing else ():
            span = _span(array)
            if inside := [address for address in missing if address in span]:
                found.append(_as_bytes(array))
            for address in inside:
                _owners[address] = array
                del missing[address]
            if not missing:
                break
    return found
