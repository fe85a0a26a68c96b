"""A script for two ranks, as it is written for two NPUs. With a path, it starts them itself."""

import os
import sys

import torch
import torch.distributed as dist
import torch.multiprocessing as mp
import torch_npu  # noqa: F401


def npu(*values):
    return torch.tensor(values, dtype=torch.float32, device="npu")


def check_collectives(rank):
    x = npu(rank + 1, 10)
    dist.all_reduce(x)
    assert (x.tolist(), x.device) == ([3, 20], torch.device("npu", rank))

    x = npu(rank, 4).bfloat16()
    dist.all_reduce(x, dist.ReduceOp.AVG, async_op=True).wait()
    assert x.tolist() == [0.5, 4]

    with torch.inference_mode():
        dist.broadcast(x := npu(rank), src=1)
    assert x.item() == 1

    dist.reduce(x := npu(rank + 2), dst=0, op=dist.ReduceOp.MAX)
    assert rank or x.item() == 3

    dist.all_gather(parts := [npu(9), npu(9)], npu(rank))
    dist.all_gather_into_tensor(whole := npu(9, 9), npu(rank))
    assert torch.cat(parts).tolist() == whole.tolist() == [0, 1]

    dist.reduce_scatter_tensor(x := npu(9), npu(1, 2))
    dist.reduce_scatter(y := npu(9), [npu(1), npu(2)])
    assert x.item() == y.item() == 2 * (rank + 1)

    dist.all_gather_into_tensor(stacked := torch.empty(2, 3, device="npu"), npu(rank, 4, 5))
    assert stacked.tolist() == [[0, 4, 5], [1, 4, 5]]
    dist.reduce_scatter_tensor(row := npu(9, 9, 9), stacked)
    assert row.tolist() == [2 * rank, 8, 10]

    dist.all_to_all_single(whole, npu(2 * rank, 2 * rank + 1))
    dist.all_to_all(parts, [npu(2 * rank), npu(2 * rank + 1)])
    assert torch.cat(parts).tolist() == whole.tolist() == [rank, rank + 2]

    for dtype in (torch.int16, torch.float8_e4m3fn):
        dist.all_gather_into_tensor(narrow := npu(9, 9).to(dtype), npu(rank).to(dtype))
        dist.broadcast(narrow, src=0)
        assert narrow.tolist() == [0, 1]

    dist.scatter(x, [npu(5), npu(6)] if rank == 0 else None)
    dist.gather(x, parts if rank == 1 else None, dst=1)
    assert rank == 0 or torch.cat(parts).tolist() == [5, 6]

    dist.all_gather_object(names := [None, None], f"rank {rank}")
    assert names == ["rank 0", "rank 1"]

    dist.barrier()
    dist.barrier(device_ids=[rank])


def check_messages_and_groups(rank):
    x = npu(rank + 7)
    dist.recv(x, src=0) if rank else dist.send(x, dst=1)
    assert x.item() == 7

    swap = [dist.P2POp(dist.isend, npu(rank), 1 - rank), dist.P2POp(dist.irecv, x, 1 - rank)]
    for work in dist.batch_isend_irecv(swap):
        work.wait()
    assert x.item() == 1 - rank

    alone = [dist.new_group([0], backend="hccl"), dist.new_group([1], backend="npu:hccl")][rank]
    dist.all_reduce(x := npu(rank + 1), group=alone)
    assert x.item() == rank + 1

    backends = [each._get_backend(torch.device("npu")) for each in (dist.group.WORLD, alone)]
    world_name, own_name = (backend.get_hccl_comm_name(rank) for backend in backends)
    dist.all_gather_object(names := [None, None], world_name)
    assert names[0] == names[1] != own_name

    mesh = dist.device_mesh.init_device_mesh("npu", (2,))
    dist.all_reduce(x, group=mesh.get_group())
    assert x.item() == 3


def check_functional(rank):
    import torch.distributed._functional_collectives as functional

    total = functional.all_reduce(npu(rank + 1), "sum", dist.group.WORLD) + 0
    assert (total.item(), total.device.type) == (3, "npu")


def check_data_parallel(rank, **options):
    layer = torch.nn.Linear(2, 1, bias=False).npu()
    model = torch.nn.parallel.DistributedDataParallel(layer, device_ids=[rank], **options)
    for _ in range(3):
        model.zero_grad()
        model(npu(rank, 4)).sum().backward()
        assert (layer.weight.grad.tolist(), layer.weight.grad.device.index) == ([[0.5, 4]], rank)


def main(rank, shared=None, /, **rendezvous):
    assert torch.npu.device_count() == 2
    torch.npu.set_device(rank)
    dist.init_process_group("hccl", **rendezvous)
    assert dist.get_backend() == "hccl"
    check_collectives(rank)
    check_messages_and_groups(rank)
    if shared is not None:  # Once is enough for what is slow to import.
        check_functional(rank)
        check_data_parallel(rank)
        check_data_parallel(rank, gradient_as_bucket_view=True)
        shared[rank] = rank + 1
    dist.destroy_process_group()
    print(f"rank {rank} is done", flush=True)


def spawned(rank, path, shared):
    main(rank, shared, init_method=f"file://{path}", rank=rank, world_size=2)


if __name__ == "__main__" and sys.argv[1:]:
    results = npu(0, 0)
    mp.spawn(spawned, (sys.argv[1], results), nprocs=2)
    assert results.tolist() == [1, 2]
elif __name__ == "__main__":
    local_rank = int(os.environ["LOCAL_RANK"])
    main(local_rank, device_id=torch.device("npu", local_rank))
