"""Core-limit scopes and graphs, as code written for an NPU uses them."""

from __future__ import annotations

import copy
import sys
from dataclasses import dataclass

import numpy as np
import pypto_pro.language as pl
import pytest
import torch
import torch_npu

import tilelab

CELL = pl.Tensor[[1], pl.DT_INT64]


def limit_core_num(*counts, **stream):
    return torch.npu.npugraph_ex.scope.limit_core_num(*counts, **stream)


def cell(value=0):
    return torch.full((1,), value, dtype=torch.int64, device="npu")


@pl.jit()
def count_vector(out: CELL):
    with pl.section_vector():
        if pl.get_block_idx() == 0:
            out[0] = pl.get_block_num()


@pl.jit()
def count_cube(out: CELL):
    with pl.section_cube():
        if pl.get_block_idx() == 0:
            out[0] = pl.get_block_num()


@pl.jit()
def count_mixed(out: CELL):
    with pl.section_vector():
        pass
    with pl.section_cube():
        if pl.get_block_idx() == 0:
            out[0] = pl.get_block_num()


@pl.jit()
def add(out: CELL, amount: pl.DT_INT64):
    with pl.section_vector():
        out[0] = out[0] + amount


@torch.library.custom_op("graph_cases::blocks", mutates_args=())
def blocks_op(x: torch.Tensor) -> torch.Tensor:
    out = torch.zeros_like(x)
    count_vector[64](out)
    return out + x


blocks_op.register_fake(torch.empty_like)


def blocks(launch):
    launch(out := cell())
    return out.item()


@pytest.mark.parametrize("kernel, most", [(count_vector, 7), (count_cube, 4), (count_mixed, 3)])
def test_a_call_without_brackets_takes_all_that_a_limit_allows(kernel, most):
    with limit_core_num(4, 7):
        assert [blocks(kernel), blocks(kernel[2]), blocks(kernel[20])] == [most, 2, most]
        with tilelab.options(api="2026-08"):
            assert blocks(kernel) == 1
    assert [blocks(kernel), blocks(kernel[20])] == [1, 20]


def test_scopes_nest_and_keep_to_their_stream():
    side = torch.npu.Stream()
    with limit_core_num(8, 8, stream=side):
        with pytest.raises(KeyError), limit_core_num(2, 2, stream=side):
            assert [blocks(count_vector[side, 9]), blocks(count_vector[9])] == [2, 9]
            raise KeyError
        assert torch.npu.get_stream_limit(side) == {"cube_core_num": 8, "vector_core_num": 8}
    assert torch.npu.get_stream_limit(side) == {"cube_core_num": 32, "vector_core_num": 64}


def test_limits_follow_the_chip():
    with tilelab.options(device="950PR_9579"):
        assert torch.npu.get_device_limit(0) == {"cube_core_num": 28, "vector_core_num": 56}
        with pytest.raises(ValueError, match=r"1\.\.28"), limit_core_num(32, 8):
            pass


def test_a_limit_below_one_block_fails_the_launch():
    with limit_core_num(4, 1), pytest.raises(RuntimeError, match="one block needs"):
        blocks(count_mixed[1])


@pytest.mark.parametrize("explicit", [False, True])
def test_scopes_hold_under_torch_compile(explicit):
    def model(x):
        stream = torch.npu.current_stream() if explicit else None
        with torch.npu.npugraph_ex.scope.limit_core_num(4, 6, stream=stream):
            first = blocks_op(x)
        return first, blocks_op(x) * 2

    options = {"super_kernel_optimize": True}
    compiled = torch.compile(model, backend="npugraph_ex", fullgraph=True, options=options)

    for start, stream in ((0, None), (100, torch.npu.Stream()), (200, None)):
        with torch.npu.stream(stream):
            results = compiled(cell(start))
        assert [each.item() for each in results] == [start + 6, 2 * (start + 64)]


@pytest.mark.parametrize("backend", ["npugraph_ex", "inductor"])
def test_a_compiled_function_can_be_captured(backend):
    x, compiled = (
        cell(1),
        torch.compile(lambda x: blocks_op(x * 2) + 1, backend=backend, fullgraph=True),
    )
    with torch.npu.graph(graph := torch.npu.NPUGraph()), limit_core_num(2, 5):
        result = compiled(x)
    x.fill_(10)
    graph.replay()

    assert result.item() == 26


def test_an_error_in_a_compiled_scope_lifts_the_limit():
    @torch.compile(backend="npugraph_ex", fullgraph=True)
    def pick(index):
        with torch.npu.npugraph_ex.scope.limit_core_num(1, 1):
            return index[index]

    with pytest.raises(IndexError):
        pick(cell(5))

    assert blocks(count_vector[9]) == 9


def test_each_device_captures_on_a_stream_of_its_own():
    for index in (0, 1):
        with torch.npu.device(index):
            total = cell()
            with torch.npu.graph(graph := torch.npu.NPUGraph()):
                add(total, 4)
                assert torch.npu.current_device() == index
        assert total.item() == 0
        graph.replay()
        assert total.item() == 4


def test_work_takes_effect_only_at_each_replay():
    total, graph = cell(1), torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        assert torch.npu.is_current_stream_capturing()
        add(total, 2)
        total *= 10
        half = total / 2
    assert not torch.npu.is_current_stream_capturing()
    assert total.item() == 1 and half.isnan().all()

    graph.replay()
    assert (total.item(), half.item()) == (30, 15)
    total.fill_(5)
    graph.replay()
    assert (total.item(), half.item()) == (70, 35)


def test_launches_need_no_python_frame_again_after_a_capture():
    with torch.npu.graph(torch.npu.NPUGraph()), limit_core_num(1, 1):
        add(cell(), 1)
    out, calls = np.zeros(1, np.int64), []
    add(out, 1)
    sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code.co_name))
    add(out, 1)
    sys.setprofile(None)

    assert calls == []


@dataclass
class Amounts:
    first: int
    rest: int[2]


def test_scalars_tilings_limits_and_addresses_are_frozen():
    @pl.jit()
    def add_all(out: CELL, tiling: Amounts):
        with pl.section_vector():
            out[0] = out[0] + tiling.first + tiling.rest[1]

    total, count, graph = cell(), cell(), torch.npu.NPUGraph()
    tiling, factor, captured_total = Amounts(1, [0, 20]), torch.tensor(3), total.view(1)
    with torch.npu.graph(graph):
        add_all[1](total, tiling)
        total.mul_(factor)
        with limit_core_num(2, 5):
            count_vector[50](count)
            from_op = blocks_op(total)
    tiling.first = tiling.rest[1] = 1000
    factor.fill_(1000)
    total.data = cell(-1)
    with limit_core_num(1, 1):
        graph.replay()

    assert [each.item() for each in (captured_total, total, count, from_op)] == [63, -1, 5, 68]


def test_a_launch_is_checked_at_capture_and_reports_findings_at_replay():
    @pl.jit()
    def stray(out: CELL, index: pl.DT_INT64):
        with pl.section_vector():
            out[index] = 1

    graph = torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        with pytest.raises(TypeError, match="dtype"):
            stray(torch.zeros(1, device="npu"), 0)
        stray(cell(), 1)

    assert [finding.code for finding in tilelab.check(graph.replay)] == ["out-of-bounds"]


def test_a_breach_is_reported_at_the_capture_and_at_each_replay():
    out = cell()

    def capture():
        with torch.npu.graph(graph):
            count_vector[1000](out)

    graph = torch.npu.NPUGraph()
    for action in (capture, graph.replay, graph.replay):
        assert [(each.code, each.count) for each in tilelab.check(action)] == [
            ("will-not-build", 1)
        ]


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_a_replay_of_torch_operators_equals_running_them(mode):
    def model(x, order):
        functional = torch.nn.functional
        hidden = functional.rms_norm(functional.linear(x, weight), (8,)).T.reshape(2, 16)
        hidden[0, :4] = 2.0
        picked = torch.cat([hidden[order].softmax(-1), torch.ones(1, 16, device="npu")])
        return picked.to(torch.float16).contiguous().max(dim=0), torch.add(x, 1, out=grown)

    with mode():
        weight, x = torch.randn(8, 8, device="npu"), torch.zeros(4, 8, device="npu")
        order, grown = torch.tensor([1, 0], device="npu"), torch.empty(0, device="npu")
        with torch.npu.graph(graph := torch.npu.NPUGraph()):
            captured = model(x, order)
        x.normal_()
    graph.replay()

    with mode():
        torch.testing.assert_close(copy.deepcopy(captured), model(x, order), rtol=0, atol=0)


def test_each_replay_draws_new_random_numbers():
    with torch.npu.graph(graph := torch.npu.NPUGraph()):
        noise = torch.rand(16, device="npu")
    graph.replay()
    first = noise.clone()
    graph.replay()

    assert ((noise >= 0) & (noise < 1) & (noise != first)).all()


def test_host_work_and_other_streams_are_not_captured():
    on_host, outside, before = torch.zeros(1), cell(), torch.npu.current_stream()
    with pytest.warns(UserWarning, match="empty"), torch.npu.graph(graph := torch.npu.NPUGraph()):
        on_host += 1
        add[before, 1](outside, 1)
    graph.replay()

    assert (on_host.item(), outside.item()) == (1, 1)


def test_non_blocking_copies_are_part_of_the_graph():
    source, result = torch.ones(2).pin_memory(), torch.zeros(2).pin_memory()
    with torch.npu.graph(graph := torch.npu.NPUGraph()):
        result.copy_(source.to("npu", non_blocking=True) * 2, non_blocking=True)
    source.fill_(4)
    graph.replay()

    assert result.tolist() == [8, 8]


@pytest.mark.parametrize("joined", [True, False])
def test_a_stream_that_waits_for_the_capture_must_be_waited_for(joined):
    total, side, graph = cell(), torch.npu.Stream(), torch.npu.NPUGraph()

    def capture():
        with torch.npu.graph(graph):
            side.wait_stream(torch.npu.current_stream())
            add[side, 1](total, 7)
            if joined:
                torch.npu.current_stream().wait_stream(side)

    if joined:
        capture()
        assert total.item() == 0
        graph.replay()
        assert total.item() == 7
    else:
        with pytest.raises(RuntimeError, match="unjoined"):
            capture()


@pytest.mark.parametrize(
    "wait",
    [
        lambda x: x.item(),
        lambda x: bool(x > 0),
        lambda x: x.cpu(),
        lambda x: x.tolist(),
        lambda x: str(x),
        lambda x: x.nonzero(),
        lambda x: x[x > 0],
        lambda x: x.copy_(torch.ones(1)),
        lambda x: torch.ones(1).npu(),
        lambda x: torch.npu.synchronize(),
        lambda x: torch.npu.current_stream().synchronize(),
        lambda x: torch.npu.current_stream().record_event().synchronize(),
    ],
)
def test_waiting_for_the_device_fails_the_capture(wait):
    x, graph = cell(1), torch.npu.NPUGraph()
    with pytest.raises(RuntimeError, match="waits for the device"), torch.npu.graph(graph):
        wait(x)

    assert torch.npu.current_stream() is torch.npu.default_stream()
    assert (x + 1).item() == 2
    with pytest.raises(RuntimeError, match="without a preceding successful capture"):
        graph.replay()


def test_a_graph_holds_one_capture_from_a_side_stream_until_it_is_reset():
    total, graph = cell(), torch.npu.NPUGraph()
    with pytest.raises(RuntimeError, match="non-default stream"):
        graph.capture_begin()
    for amount in (1, 10):
        with torch.npu.stream(torch.npu.Stream()):
            graph.capture_begin(pool := torch.npu.graph_pool_handle())
            add(total, amount)
            graph.capture_end()
        with pytest.raises(RuntimeError, match="already owns"), torch.npu.graph(graph):
            pass
        graph.replay()
        assert graph.pool() == pool
        graph.reset()

    assert total.item() == 11


def test_an_nz_tensor_and_a_tensor_list_are_read_at_the_replay():
    @pl.jit()
    def gather(boxed: pl.Tensor[[16, 32], pl.DT_INT16, pl.NZ], listed: pl.Ptr[pl.DT_INT64]):
        with pl.section_vector():
            out = pl.make_tensor(pl.dynamic_input_ptr(listed, 0), [1])
            raw = pl.make_tensor(boxed, [512])
            out[0] = raw[256]
            raw[0] = 9

    plain, out = torch.zeros(16, 32, dtype=torch.int16, device="npu"), cell()
    boxed = torch_npu.npu_format_cast(plain, 29)
    listed = pl.make_list_tensor_desc([out.data_ptr()])
    with torch.npu.graph(graph := torch.npu.NPUGraph()):
        gather(boxed, listed)
    boxed[0, 16] = 5
    graph.replay()

    assert (out.item(), boxed[0, 0].item()) == (5, 9)


def test_a_graphed_module_has_the_gradients_of_the_plain_one():
    plain = torch.nn.Sequential(torch.nn.Linear(4, 3), torch.nn.Tanh()).npu()
    sample = torch.zeros(2, 4, device="npu", requires_grad=True)
    graphed = torch.npu.make_graphed_callables(copy.deepcopy(plain), (sample,))

    for _ in range(2):
        x = torch.randn(2, 4, device="npu", requires_grad=True)
        plain_grads, graphed_grads = (
            torch.autograd.grad(module(x).square().sum(), [x, *module.parameters()])
            for module in (plain, graphed)
        )
        torch.testing.assert_close(graphed_grads, plain_grads)
