"""foothill.torch on a GPU, against its results on the CPU and PyTorch's in float64."""

import copy
from functools import partial

import pytest
import torch
from cuda_cases import BATCH, BATCH_SIZES, CALLS, FEATURES, HIDDEN, Call, tensors, weights_for
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence
from torch.testing import assert_close

import foothill
import foothill.torch as ft
from foothill.torch import _gru_ops, _mhc_ops, _ops
from foothill.torch._operator import Operator

pytestmark = pytest.mark.skipif(
    foothill.cuda_device_count() == 0
    or not torch.cuda.is_available()
    or torch.cuda.get_device_capability() < (8, 0),
    reason="needs the CUDA back end and a GPU",
)

GPU = "cuda"
NAMED = {call.name: call for call in CALLS}

every_call = pytest.mark.parametrize("call", CALLS, ids=lambda call: call.name)
every_dtype = pytest.mark.parametrize(
    "dtype", [torch.float32, torch.float16, torch.bfloat16], ids=["f32", "f16", "bf16"]
)


@pytest.fixture(autouse=True)
def no_stand_ins(monkeypatch):
    """A composite would give the right results too."""

    def fail(*_):
        raise AssertionError("PyTorch's own operators ran in place of a kernel")

    torch.manual_seed(0)
    for module in (_ops, _gru_ops, _mhc_ops):
        for operator in vars(module).values():
            if isinstance(operator, Operator) and operator.composite is not None:
                monkeypatch.setattr(operator, "composite", fail)


def on_gpu(inputs):
    return [x.to(GPU) for x in inputs]


def assert_near(got, wanted, dtype=torch.float32):
    """Codes must be equal, and numbers close in proportion to the largest."""
    share = max(2 * torch.finfo(dtype).eps, 2e-5)
    for i, (a, b) in enumerate(zip(got, wanted, strict=True)):
        assert a.device.type == GPU
        a, b, name = a.detach().cpu(), b.detach().cpu(), f"result {i}: {{}}".format
        if b.element_size() == 1 or not b.is_floating_point():
            assert_close(a.view(torch.uint8), b.view(torch.uint8), rtol=0, atol=0, msg=name)
        else:
            assert a.dtype == b.dtype or b.dtype == torch.float64
            assert_close(
                a.double(), b.double(), rtol=0, atol=share * b.abs().max().item(), msg=name
            )


@every_call
@every_dtype
def test_inference(call, dtype):
    inputs = call.inputs(dtype)
    assert_near(tensors(call.function(*on_gpu(inputs))), tensors(call.function(*inputs)), dtype)


@pytest.mark.parametrize("name", [call.name for call in CALLS if call.differentiable])
@every_dtype
def test_gradients(name, dtype):
    call = NAMED[name]
    inputs = call.inputs(dtype)
    assert_near(call.results(on_gpu(inputs)), call.results(inputs), dtype)


@every_call
@pytest.mark.parametrize("step", [1, 2], ids=["misaligned", "gaps"])
def test_strided_inputs(call, step):
    def strided(x):
        length = step * x.shape[-1]
        room = x.new_zeros(*x.shape[:-1], length + 3, device=GPU)
        return room[..., 1 : 1 + length : step].copy_(x)

    inputs = call.inputs()
    assert_near(call.results([strided(x) for x in inputs]), call.results(inputs))


@every_call
def test_out(call):
    inputs = call.inputs()
    wanted = call.function(*inputs)
    if isinstance(wanted, torch.Tensor):
        out = torch.zeros_like(wanted, device=GPU)
    else:
        out = tuple(None if y is None else torch.zeros_like(y, device=GPU) for y in wanted)
    got = tensors(call.function(*on_gpu(inputs), out=out))
    assert all(y is given and y._version > 0 for y, given in zip(got, tensors(out), strict=True))
    assert_near(got, tensors(wanted))


@every_call
def test_through_the_dispatcher(call):
    inputs = call.inputs()
    with torch.device("cpu"):  # A mode, which must see every operator.
        got = call.results(on_gpu(inputs))
    assert_near(got, call.results(inputs))


@every_call
def test_pytorch_only_allocates(call):
    inputs = on_gpu(call.inputs())
    with torch.autograd.profiler.profile() as profile:
        call.function(*inputs)
    names = {event.name for event in profile.function_events if event.name.startswith("aten::")}
    assert names <= {"aten::empty", "aten::empty_like", "aten::empty_strided"}


def test_a_large_leaky_relu_records_its_own_gradient():
    x = torch.randn(1 << 24, device=GPU, requires_grad=True)
    y = ft.leaky_relu(x, 0.25)
    assert isinstance(y.grad_fn, torch.autograd.function.BackwardCFunction)
    assert torch.equal(torch.autograd.grad(y.sum(), x)[0], torch.where(x > 0, 1.0, 0.25))


def test_an_empty_tensor_and_a_memory_format():
    assert ft.geglu(torch.ones(0, 8, device=GPU)).shape == (0, 4)
    x = torch.randn(2, 8, 5, 3, device=GPU).contiguous(memory_format=torch.channels_last)
    assert_close(ft.leaky_relu(x), nn.functional.leaky_relu(x), check_stride=True)


@pytest.mark.parametrize("mode", ["per_token", "per_channel", "per_tensor"])
@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize(
    "codes", ["int8", "int4", "int32", "float8_e4m3fn", "float8_e5m2", "hifloat8"]
)
def test_quantisation(codes, symmetric, mode):
    def there_and_back(x):
        result = ft.dynamic_quant(x, dtype=codes, symmetric=symmetric, mode=mode)
        return [*tensors(result), ft.dequantize(*result, dtype=codes, mode=mode)]

    x = torch.randn(3, 33, 520).bfloat16()
    assert_near(there_and_back(x.to(GPU)), there_and_back(x))


def test_quantisation_in_groups():
    inputs = [torch.randn(9, 64), torch.randn(3, 64), torch.tensor([2, 2, 9])]
    assert_near(tensors(ft.dynamic_quant(*on_gpu(inputs))), tensors(ft.dynamic_quant(*inputs)))


def module_results(module, x, run):
    x = x.detach().requires_grad_()
    outputs = tensors(run(module, x))
    leaves = [x, *module.parameters()]
    return [*outputs, *torch.autograd.grad(outputs, leaves, [weights_for(y) for y in outputs])]


def run_packed(module, x):
    output, hy = module(pack_padded_sequence(x, [2, 6, 1, 6, 4], enforce_sorted=False))
    return output.data, hy


@every_dtype
@pytest.mark.parametrize("run", [nn.GRU.__call__, run_packed], ids=["padded", "packed"])
def test_the_gru_module(run, dtype):
    ours = ft.GRU(FEATURES, HIDDEN, 2, bidirectional=True).to(GPU, dtype)
    theirs = nn.GRU(FEATURES, HIDDEN, 2, bidirectional=True).double()
    theirs.load_state_dict(ours.state_dict())
    x = torch.randn(6, BATCH, FEATURES).to(dtype)
    got = module_results(ours, x.to(GPU), run)
    assert isinstance(got[0].grad_fn, torch.autograd.function.BackwardCFunction)
    assert_near(got, module_results(theirs, x.double(), run), dtype)


def test_batch_sizes_on_the_gpu():
    def packed(x, *params):
        return ft.gru(x, params, None, BATCH_SIZES.to(x.device), num_layers=2, bidirectional=True)

    x, _, *params = NAMED["gru_packed"].inputs()
    call = Call("packed", packed, lambda _: [x, *params])
    assert_near(call.results(on_gpu(call.inputs())), call.results(call.inputs()))


@every_dtype
def test_the_hyper_connection(dtype):
    def run(module, x):
        return module(x, torch.neg)

    module, x = ft.HyperConnection(200), torch.randn(3, 11, 4, 200).to(dtype)
    nn.init.normal_(module.bias)
    got = module_results(copy.deepcopy(module).to(GPU), x.to(GPU), run)
    assert_near(got, module_results(module, x, run), dtype)


@pytest.mark.parametrize(
    "module", [ft.GeGLU(), ft.LeakyReLU(0.3), ft.LeakyReLU(0.3, True)], ids=str
)
def test_the_activation_modules(module):
    x = torch.randn(7, 50)
    with torch.no_grad():
        assert_near([module(x.to(GPU, copy=True))], [module(x)])


def test_autocast_promotes():
    gate, linear = torch.randn(5, 64).half(), torch.randn(5, 64)
    with torch.autocast(GPU, torch.float16):
        got = ft.gated_gelu(*on_gpu([gate, linear]))
    assert_near([got], [ft.gated_gelu(gate.float(), linear)])


def test_autocast_gives_the_gru_the_dtype_of_its_input():
    module, x = ft.GRU(FEATURES, HIDDEN), torch.randn(6, BATCH, FEATURES).bfloat16()
    with torch.autocast(GPU, torch.bfloat16):
        got = copy.deepcopy(module).to(GPU)(x.to(GPU))
    assert_near(got, module.bfloat16()(x), torch.bfloat16)


def test_autocast_keeps_the_dtype_of_the_streams():
    x, h_res, h_out, h_post = NAMED["mhc_post"].inputs()
    with torch.autocast(GPU, torch.bfloat16):
        got = ft.mhc_post(*on_gpu([x, h_res, h_out.bfloat16(), h_post]))
    assert_near([got], [ft.mhc_post(x, h_res, h_out.bfloat16().float(), h_post)])


@pytest.mark.parametrize(
    ("setting", "on", "off"), [("allow_tf32", True, False), ("fp32_precision", "tf32", "ieee")]
)
def test_tf32_is_used_only_when_pytorch_allows_it(setting, on, off):
    module, x = ft.GRU(256, 256).requires_grad_(False), torch.randn(8, 128, 256)
    wanted = module(x)
    module, x = module.to(GPU), x.to(GPU)
    exact = module(x)
    assert_near(exact, wanted)
    setattr(torch.backends.cuda.matmul, setting, on)
    try:
        rounded = module(x)
    finally:
        setattr(torch.backends.cuda.matmul, setting, off)
    assert_near(rounded, wanted, torch.float16)  # TF32 has the mantissa of float16.
    assert not torch.equal(rounded[0], exact[0])
    assert torch.equal(module(x)[0], exact[0])


@pytest.mark.parametrize("other", ["cpu", "cuda:1"])
@pytest.mark.parametrize("route", ["direct", "autograd", "dispatcher", "autocast"])
def test_two_devices_are_refused(other, route):
    if other != "cpu" and torch.cuda.device_count() < 2:
        pytest.skip("needs two GPUs")
    gate = torch.ones(4, device=other, requires_grad=route == "autograd")
    direct = route in ("direct", "autograd")
    function = ft.gated_gelu if direct else torch.ops.foothill.gated_gelu
    with (
        torch.autocast(GPU, enabled=route == "autocast"),
        pytest.raises(ValueError, match=f"linear is on device cuda:0, but must be on {other}"),
    ):
        function(gate, torch.ones(4, device=GPU), "none")


def test_a_refusal_names_the_tensor_on_the_wrong_device():
    with pytest.raises(ValueError, match="geglu: out is on device cpu, but must be on cuda:0"):
        ft.geglu(torch.ones(4, device=GPU), out=torch.ones(2))
    with pytest.raises(ValueError, match=r"gru: params\[0\] is on device cpu"):
        ft.GRU(3, 4)(torch.ones(2, 1, 3, device=GPU))
    with pytest.raises(ValueError, match="gru: batch_sizes is on device cuda:0"):
        NAMED["gru"].function(*NAMED["gru_packed"].inputs(), batch_sizes=BATCH_SIZES.to(GPU))


def test_a_gpu_that_is_not_the_current_one():
    if torch.cuda.device_count() < 2:
        pytest.skip("needs two GPUs")
    x = torch.randn(5, 64)
    got = ft.geglu(x.to("cuda:1"))
    assert (got.device.index, torch.cuda.current_device()) == (1, 0)
    assert_near([got], [ft.geglu(x)])


def test_compile():
    def block(x, phi, alpha, bias):
        h_in, h_post, h_res = ft.mhc_pre_sinkhorn(x, phi, alpha, bias)
        return ft.mhc_post(x, h_res, ft.gated_gelu(h_in, -h_in), h_post)

    make = NAMED["mhc_pre_sinkhorn"].make
    eager, compiled = (
        Call("block", f, make) for f in (block, torch.compile(block, fullgraph=True))
    )
    assert_near(compiled.results(on_gpu(eager.inputs())), eager.results(eager.inputs()))


@every_call
def test_a_side_stream(call):
    inputs = call.inputs()
    sources = on_gpu(inputs)
    late = [torch.zeros_like(x) for x in sources]
    call.results(late)  # Loading a kernel waits for every stream.
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        # A kernel on any other stream would overtake these copies.
        torch.cuda._sleep(20_000_000)
        for x, source in zip(late, sources, strict=True):
            x.copy_(source)
        got = call.results(late)
    torch.cuda.synchronize()
    assert_near(got, call.results(inputs))


# Last, since a capture that fails can spoil the calls after it.
@every_call
def test_a_cuda_graph(call):
    static = on_gpu(call.inputs())
    run = partial(call.results, static)
    run()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        got = run()
    for seed in (1, 2):
        inputs = call.inputs(seed=seed)
        for x, fresh in zip(static, inputs, strict=True):
            x.copy_(fresh)
        graph.replay()
        assert_near(got, call.results(inputs))
