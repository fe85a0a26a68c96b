"""The process group back end "hccl", which is gloo on the host memory of NPU tensors."""

from __future__ import annotations

import datetime
import os
from typing import Any

import torch
import torch.distributed as dist


def register() -> None:
    dist.is_hccl_available = is_available
    if is_available():
        dist.Backend.register_backend("hccl", _create, devices=["npu", "cpu"])
        dist.ProcessGroupGloo.get_hccl_comm_name = _communicator_name
        # torch asks this of the ranks that a new group leaves out, if a device was bound.
        dist.ProcessGroupGloo.perform_nocolor_split = lambda self, device: None
        _serve_the_host_too()


def _serve_the_host_too() -> None:
    """Collectives reach gloo as the CPU's, so a group for "npu:hccl" needs that device too."""
    config = dist.distributed_c10d.BackendConfig
    plain = config.get_device_backend_map

    def get_device_backend_map(self: object) -> dict[str, Any]:
        backends = plain(self)
        return {"cpu": backends["npu"], **backends} if "npu" in backends else dict(backends)

    config.get_device_backend_map = get_device_backend_map


def _communicator_name(backend: Any, rank: int, init_comm: bool = True) -> str:
    """A name that the ranks of a group share, and no other group has."""
    groups = dist.distributed_c10d._world.pg_names
    named = (group for group in groups if backend is group._get_backend(torch.device("cpu")))
    return f"group_name_{groups[next(named)]}"


def is_available() -> bool:
    return bool(dist.is_available() and dist.is_gloo_available())


def _create(store: Any, rank: int, size: int, timeout: datetime.timedelta) -> Any:
    """The ranks share a machine, so they meet on loopback unless gloo is told of an interface."""
    gloo = dist.ProcessGroupGloo
    if "GLOO_SOCKET_IFNAME" in os.environ:
        return gloo(store, rank, size, timeout)
    options = gloo._Options()
    options._timeout = timeout
    options._devices = [gloo.create_device(hostname="127.0.0.1")]
    return gloo(store, rank, size, options)
