"""Where tensors lie, through operators, autograd and torch.compile."""

import copy
import io
import warnings

import numpy as np
import pypto_pro.language as pl
import pytest
import torch
import torch_npu

NPU, CPU = torch.device("npu", 0), torch.device("cpu")
Rows = pl.Tensor[[8, 64], pl.DT_FP32]


@pl.jit()
def double_rows(x: Rows, out: Rows):
    rows = pl.TileType(shape=[8, 64], dtype=pl.DT_FP32)
    t = pl.make_tile_group(type=rows, addrs=0, mutex_ids=[0]).next()
    with pl.section_vector():
        pl.load(t, x, [0, 0])
        pl.add(t, t, t)
        pl.store(out, t, [0, 0])


def double(x: torch.Tensor) -> torch.Tensor:
    out = torch.empty(8, 64, device="npu")
    double_rows(x.contiguous(), out)
    return out


class Double(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return double(x)

    @staticmethod
    def backward(context, gradient):
        assert gradient.device == NPU
        return double(gradient)


@pytest.fixture
def host():
    return torch.linspace(-2, 2, 512).reshape(8, 64)


def reloaded(x):
    torch.save(x, file := io.BytesIO())
    return torch.load(io.BytesIO(file.getvalue()))


@pytest.mark.parametrize(
    "compute",
    [
        lambda x: (x + 1).softmax(1) @ x.T,
        lambda x: x[x > 0],
        lambda x: x.T[1:].bfloat16(),
        lambda x: x.topk(2).indices,
        lambda x: torch.cat([x, x.new_ones(1, 64)]),
        lambda x: torch.add(x, x, out=x.new_empty(0)),
        lambda x: torch.nn.functional.rms_norm(x, (64,)),
        lambda x: torch.vmap(torch.sin)(x),
        copy.deepcopy,
        reloaded,
    ],
)
@pytest.mark.parametrize("device", [NPU, torch.device("npu", 2)])
def test_results_stay_on_their_device_and_equal_the_cpus(host, compute, device):
    result, expected = compute(host.to(device)), compute(host)

    assert (result.device, result.is_npu) == (device, True)
    assert (expected.device, expected.is_npu) == (CPU, False)
    assert torch.equal(result.cpu(), expected)


def test_host_tensors_mix_with_npu_tensors(host):
    x = host.npu()

    assert (host + x).device == torch.cat([host, x]).device == NPU
    torch.testing.assert_close(double(host), host * 2)
    np.testing.assert_array_equal(x, host)
    assert host.add_(x).device == CPU


@pytest.mark.parametrize("device", [NPU, CPU])
def test_gradient_of_a_kernel_lies_beside_its_argument(host, device):
    x = host.to(device).requires_grad_()

    Double.apply(x).backward(torch.ones(8, 64))

    assert x.grad.device == device
    assert x.grad.eq(2).all()


def test_gradients_reach_both_sides_of_a_mixed_operator(host):
    x, weight = host.npu().requires_grad_(), torch.ones(8, 64, requires_grad=True)

    (weight + x).sum().backward()
    [slope] = torch.autograd.grad((weight * x * x).sum(), weight, create_graph=True)
    slope.sum().backward()

    assert (weight.grad.device, slope.device, x.grad.device) == (CPU, CPU, NPU)
    assert type(weight.grad) is type(x.grad) is torch.Tensor
    assert weight.grad.eq(1).all()
    assert torch.equal(x.grad.cpu(), 1 + 2 * host)


def test_error_in_a_gradient_hook_is_raised(host):
    y = host.npu().requires_grad_() * 2
    y.register_hook(lambda gradient: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        y.sum().backward()


def test_npu_kernel_serves_host_tensors_until_they_have_their_own():
    library = torch.library.Library("npu_pair", "DEF")
    library.define("scale(Tensor x) -> Tensor")

    def results():
        return [torch.ops.npu_pair.scale(torch.ones(1, device=d)).item() for d in (CPU, NPU)]

    library.impl("scale", lambda x: x * 2, "NPU")
    assert results() == [2, 2]
    library.impl("scale", lambda x: x * 3, "CPU")
    assert results() == [3, 2]


def test_compiled_wrapper_sees_the_npu_and_launches(host):
    @torch.compile
    def wrapper(x, bias):
        assert x.device.type == "npu"
        return double(x + bias) + 1

    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Dynamo")  # It would warn of tilelab's own code.
        result = wrapper(host.npu(), torch.ones(64))

    assert result.device == NPU
    assert torch.equal(result.cpu(), (host + 1) * 2 + 1)


def test_custom_operator_compiles_whole_with_its_gradient(host):
    operator = torch.library.custom_op(
        "npu_ops::double", double, mutates_args=(), device_types="npu"
    )
    operator.register_fake(torch.empty_like)
    operator.register_autograd(lambda context, gradient: operator(gradient))
    x = host.npu().requires_grad_()

    torch.compile(lambda x: operator(x * 3).sum(), fullgraph=True)(x).backward()

    assert x.grad.device == NPU
    assert x.grad.eq(6).all()


def test_transfers_and_queries_compile_whole(host):
    @torch.compile(backend="eager", fullgraph=True)
    def moved(x):
        cores = torch.npu.get_device_properties(torch.npu.current_device()).vector_core_num
        torch.npu.synchronize()
        return x.npu() + cores

    assert moved(host).device == NPU
    assert torch.equal(moved(host).cpu(), host + 64)
    with torch.npu.device(1):
        assert moved(host).device == torch.device("npu", 1)


def test_a_subclass_is_handed_the_factory_that_torch_shows():
    class Marked(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, types, args=(), kwargs=None):
            if function is torch.zeros_like:
                return "handled"
            return super().__torch_function__(function, types, args, kwargs)

    x = torch.zeros(2, device="npu").as_subclass(Marked)

    assert torch.zeros_like(x) == "handled"
    with torch.device("npu"):
        ones = torch.ones_like(x)
    assert (type(ones), ones.device, ones.tolist()) == (Marked, NPU, [1, 1])


def test_device_count_is_a_setting(monkeypatch):
    monkeypatch.setenv("TILELAB_DEVICE_COUNT", "8")
    assert torch.npu.device_count() == torch.accelerator.device_count() == 8
    monkeypatch.setenv("TILELAB_DEVICE_COUNT", "0")
    with pytest.raises(ValueError, match="TILELAB_DEVICE_COUNT"):
        torch.npu.device_count()


def test_chip_gives_the_name_and_the_cores(monkeypatch):
    monkeypatch.setenv("TILELAB_DEVICE", "950DT_9572")
    chip = torch.npu.get_device_properties(NPU)

    assert (chip.name, chip.cube_core_num, chip.vector_core_num) == ("Ascend950DT_9572", 28, 56)
    assert torch_npu.npu.get_soc_version() == torch_npu.npu.utils.get_soc_version() == 260


def test_scripts_can_ask_what_torch_npu_has():
    assert torch_npu.version.__version__ == torch_npu.__version__
    assert torch_npu.distributed.is_hccl_available()
    assert [torch.npu.mstx.range_push("step"), torch.npu.mstx.range_pop()] == [0, 0]
    assert not hasattr(torch_npu, "contrib")


def test_uniform_fp16_draws_have_no_subnormals():
    smallest = torch.finfo(torch.float16).smallest_normal
    torch.manual_seed(0)
    on_host = torch.rand(1 << 18, dtype=torch.float16)
    torch.manual_seed(0)
    drawn = torch.rand(1 << 18, dtype=torch.float16, device=NPU)

    assert torch.equal(drawn.cpu(), torch.where(on_host < smallest, 0, on_host))
    again = torch.rand_like(drawn).cpu()
    assert not ((again > 0) & (again < smallest)).any()
