"""Plain calls skip the dispatcher, and nothing that relies on it may notice."""

import contextlib

import pytest
import torch
from torch.autograd import forward_ad
from torch.overrides import TorchFunctionMode
from torch.testing._internal.two_tensor import TwoTensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint
from torch_cases import assert_same, every_case, with_gradients

import foothill
import foothill.torch as ft
from foothill.torch._operator import kernels, route

# Any mode sends a call through the dispatcher.
both_routes = pytest.mark.parametrize(
    "routing", [contextlib.nullcontext, lambda: torch.device("cpu")], ids=["direct", "dispatcher"]
)


@every_case
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("transposed", [False, True])
def test_results_and_gradients(case, dtype, transposed):
    inputs = [
        (x.mT.contiguous().mT if transposed else x).requires_grad_() for x in case.inputs(dtype)
    ]
    got = with_gradients(case.ours, inputs)
    wanted = with_gradients(case.theirs, [x.detach().double().requires_grad_() for x in inputs])
    assert {tensor.dtype for tensor in got} == {dtype}
    torch.testing.assert_close(
        got, wanted, rtol=max(torch.finfo(dtype).eps, 5e-7), atol=4e-6, check_dtype=False
    )
    with torch.inference_mode():
        assert torch.equal(case.ours(*inputs), got[0])


@every_case
def test_gradients_of_gradients(case):
    def second(function):
        inputs = case.inputs(requires_grad=True)
        first = torch.autograd.grad(function(*inputs).sin().sum(), inputs, create_graph=True)
        return torch.autograd.grad(sum(g.cos().sum() for g in first), inputs)

    torch.testing.assert_close(second(case.ours), second(case.theirs), rtol=1e-3, atol=1e-3)


@every_case
def test_function_transforms(case):
    def results(function):
        inputs = tuple(case.inputs())
        with forward_ad.dual_level():
            dual = function(*(forward_ad.make_dual(x, x.cos()) for x in inputs))
            tangent = forward_ad.unpack_dual(dual).tangent
        return [
            tangent,
            torch.func.jvp(function, inputs, inputs),
            torch.func.grad(lambda *xs: function(*xs).sum())(*inputs),
            torch.vmap(function, 1)(*(torch.stack([x, -x], 1) for x in inputs)),
            torch.func.functionalize(function)(*inputs),
        ]

    assert_same(results(case.ours), results(case.theirs))


@every_case
@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing(case, reentrant):
    inputs = case.inputs(requires_grad=True)
    checkpoint(case.ours, *inputs, use_reentrant=reentrant).sum().backward()
    assert_same(
        [x.grad for x in inputs], list(torch.autograd.grad(case.theirs(*inputs).sum(), inputs))
    )


@every_case
def test_subclasses_and_other_devices(case):
    class Tagged(torch.Tensor):
        pass

    inputs = case.inputs()
    wanted = case.theirs(*inputs)
    tagged = case.ours(*(x.as_subclass(Tagged) for x in inputs))
    assert type(tagged) is Tagged
    assert_same(tagged.as_subclass(torch.Tensor), wanted)
    pair = case.ours(*(TwoTensor(x, -x) for x in inputs))
    assert_same([pair.a, pair.b], [wanted, case.theirs(*(-x for x in inputs))])
    assert case.ours(*(x.to("meta") for x in inputs)).shape == wanted.shape


@every_case
@pytest.mark.parametrize("base", [TorchFunctionMode, TorchDispatchMode])
def test_modes_see_the_operator(case, base):
    seen = []

    def record(self, function, types, args=(), kwargs=None):
        seen.append(str(function))
        return function(*args, **(kwargs or {}))

    hook = "__torch_function__" if base is TorchFunctionMode else "__torch_dispatch__"
    inputs = case.inputs()
    with type("Recorder", (base,), {hook: record})():
        case.ours(*inputs)
    assert any(name.startswith("foothill.") for name in seen)


@every_case
def test_out(case):
    inputs = case.inputs()
    wanted = case.theirs(*inputs)
    out = torch.zeros_like(wanted)
    product = (out * torch.ones((), requires_grad=True)).sum()
    assert case.ours(*inputs, out=out) is out
    assert_same(out, wanted)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.backward()

    with torch.device("cpu"):  # A mode, so that the call goes through the dispatcher.
        assert_same(case.ours(*inputs, out=torch.zeros_like(wanted)), wanted)
        with pytest.raises(ValueError, match="out has shape"):
            case.ours(*inputs, out=torch.zeros(2, *wanted.shape))
    with pytest.raises(ValueError, match="requires a gradient"):
        case.ours(*case.inputs(requires_grad=True), out=out)


def test_changing_a_saved_input_is_caught():
    x = torch.randn(4, 6, requires_grad=True) * 1
    result = ft.geglu(x)
    x.add_(1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        result.sum().backward()


def test_lazy_negation_and_conjugation():
    z = torch.randn(2, 4, dtype=torch.complex64)
    assert_same(ft.leaky_relu(z.conj().imag), torch.nn.functional.leaky_relu(-z.imag))
    assert_same(ft.space_to_batch(z.conj(), [1], [0, 0]), z.conj().resolve_conj())
    with pytest.raises(ValueError, match="negated"):
        ft.leaky_relu(z.real.clone(), out=z.conj().imag)


def test_results_are_ordinary_tensors():
    x = torch.randn(2, 3, 4, 5).contiguous(memory_format=torch.channels_last)
    assert ft.leaky_relu(x).stride() == x.stride()
    assert ft.geglu(x, 0).resize_(1000).numel() == 1000


def test_autocast_promotes_mixed_inputs():
    narrow, wide = torch.randn(3, 8).bfloat16(), torch.randn(3, 8)
    with pytest.raises(TypeError, match="its dtype must be bf16"):
        ft.gated_gelu(narrow, wide)
    with torch.autocast("cpu", torch.bfloat16):
        assert ft.geglu(narrow).dtype == torch.bfloat16
        assert ft.geglu(wide).dtype == torch.float32
        assert torch.equal(ft.gated_gelu(narrow, wide), ft.gated_gelu(narrow.float(), wide))
        assert torch.equal(
            ft.dynamic_quant(narrow, wide[0]).scale, ft.dynamic_quant(narrow.float(), wide[0]).scale
        )


@pytest.mark.parametrize(
    "dtype", ["int8", "int4", "int32", "float8_e4m3fn", "float8_e5m2", "hifloat8"]
)
def test_quantisation_agrees_with_the_numpy_front(dtype):
    x, smooth, groups = (
        torch.randn(5, 16, requires_grad=True),
        torch.randn(2, 16),
        torch.tensor([2, 5]),
    )
    got = ft.dynamic_quant(x, smooth, groups, dtype=dtype, symmetric=False)
    wanted = foothill.dynamic_quant(x.detach(), smooth, groups, dtype=dtype, symmetric=False)
    assert not any(tensor.requires_grad for tensor in got)
    assert got.values.view(torch.uint8).numpy().tobytes() == wanted.values.tobytes()
    assert_same(ft.dequantize(*got, dtype=dtype).numpy(), foothill.dequantize(*wanted, dtype=dtype))
    with pytest.raises(ValueError, match="scale requires a gradient"):
        ft.dequantize(got.values, got.scale.requires_grad_(), dtype=dtype)


def test_quantisation_under_vmap():
    x = torch.randn(3, 4, 8)
    got = torch.vmap(lambda rows: ft.dynamic_quant(rows, mode="per_tensor")[:2])(x)
    assert_same(got[1], x.abs().amax((1, 2))[:, None] / 127)


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (TypeError, "x has type list, but must be a torch.Tensor", lambda: ft.leaky_relu([1.0])),
        (
            ValueError,
            "linear is on device meta, but must be on cpu",
            lambda: ft.gated_gelu(torch.ones(2), torch.ones(2, device="meta")),
        ),
        (
            ValueError,
            "smooth_scales is on device meta",
            lambda: ft.dynamic_quant(torch.ones(2, 2), torch.ones(2, device="meta")),
        ),
        (
            ValueError,
            "out is on device meta, but must be on cpu",
            lambda: ft.leaky_relu(torch.ones(2), out=torch.ones(2, device="meta")),
        ),
        (ValueError, "geglu: approximate is 'erf'", lambda: ft.GeGLU(approximate="erf")),
        (TypeError, "geglu: dim is 1.5", lambda: ft.GeGLU(1.5)),
        (TypeError, "x is i64", lambda: ft.leaky_relu(torch.arange(3))),
        (TypeError, "sparse", lambda: ft.leaky_relu(torch.eye(2).to_sparse())),
        (
            TypeError,
            "float8_e8m0fnu",
            lambda: ft.leaky_relu(torch.ones(2, dtype=torch.float8_e8m0fnu)),
        ),
        (ValueError, "must be even", lambda: ft.geglu(torch.ones(3, requires_grad=True))),
        (ValueError, "must be even", lambda: ft.geglu(torch.ones(3, device="meta"))),
        (ValueError, "must be even", lambda: torch.vmap(ft.geglu)(torch.ones(2, 3))),
        (
            ValueError,
            "with itself",
            lambda: ft.leaky_relu(torch.ones(3), out=torch.ones(1).expand(3)),
        ),
    ],
)
def test_refusals(error, message, call):
    with pytest.raises(error, match=message):
        call()


@every_case
def test_gradients_that_autograd_knows_to_be_zero(case):
    def gradients(function):
        inputs = case.inputs(requires_grad=True)
        # The second operand of `cat` gets a view with an offset.
        signs = torch.cat([torch.ones(3), function(*inputs).flatten()]).sgn()
        first = torch.autograd.grad(function(*inputs).abs().sum(), inputs, create_graph=True)
        return torch.autograd.grad(signs.sum() + first[0].pow(2).sum(), inputs)

    torch.testing.assert_close(gradients(case.ours), gradients(case.theirs), rtol=1e-3, atol=1e-3)


def test_a_view_of_a_tensor_with_no_memory():
    assert ft.geglu(torch._efficientzerotensor(8)[4:]).tolist() == [0, 0]
    freed = torch.ones(8)[4:]
    freed.untyped_storage().resize_(0)
    with pytest.raises(TypeError, match="its address is null"):
        ft.geglu(freed)


@every_case
@pytest.mark.parametrize("create_graph", [False, True])
def test_batched_gradients(case, create_graph):
    def gradients(function):
        inputs = case.inputs(requires_grad=True)
        result = function(*inputs)
        weights = torch.stack([result.detach().cos(), torch.ones_like(result)])
        return torch.autograd.grad(
            result, inputs, weights, is_grads_batched=True, create_graph=create_graph
        )

    assert_same(gradients(case.ours), gradients(case.theirs))


def test_a_tensor_with_no_storage_reaches_the_dispatcher():
    x = torch.randn(3, 4)
    batched = torch._add_batch_dim(x, 0, 1)
    assert_same(torch._remove_batch_dim(ft.geglu(batched), 1, 3, 0), ft.geglu(x))
    with pytest.raises(TypeError, match=r"leaky_relu: x has layout .* and no storage"):
        kernels.leaky_relu(batched, 0.1, None)


def test_autocast_promotes_in_training():
    narrow, wide = torch.randn(3, 8).bfloat16().requires_grad_(), torch.randn(3, 8)
    with torch.autocast("cpu", torch.bfloat16):
        result = ft.gated_gelu(narrow, wide)
    wanted = ft.gated_gelu(narrow.float(), wide)
    assert_same(*(torch.autograd.grad(y.sum(), narrow) for y in (result, wanted)))


def test_dequantize_refuses_every_kind_of_gradient():
    values, scale, _ = ft.dynamic_quant(torch.randn(2, 4))

    class Model(torch.nn.Module):
        def forward(self, scale):
            return ft.dequantize(values, scale).sum()

    model = Model()
    exported = torch.export.export(model, (scale,)).module()
    with forward_ad.dual_level():
        assert_same(model(scale), exported(scale))
    for call in (
        lambda: torch.func.jacfwd(model)(scale),
        lambda: torch.func.jvp(model, (scale,), (scale,)),
        lambda: torch.func.grad(lambda s: torch.vmap(model)(s).sum())(scale[None]),
        lambda: exported(scale.clone().requires_grad_()),
    ):
        with pytest.raises(
            ValueError, match=r"dequantize: scale (requires a gradient|has a tangent)"
        ):
            call()
    assert_same(torch.func.jacfwd(lambda w: w * model(scale))(torch.ones(())), model(scale))


@both_routes
def test_an_inference_tensor_as_out(routing):
    with torch.inference_mode():
        out = torch.zeros(3)
    with routing(), pytest.raises(ValueError, match="out is an inference tensor"):
        ft.leaky_relu(torch.ones(3), out=out)
    assert not out.any()
    with routing(), torch.inference_mode():
        assert ft.leaky_relu(torch.ones(3), out=out).all()


@both_routes
@pytest.mark.parametrize("scale", [torch.zeros(3), torch.zeros(1).expand(2)])
def test_quantisation_checks_every_output_before_writing(routing, scale):
    values = torch.zeros(2, 4, dtype=torch.int8)
    with routing():
        with pytest.raises(ValueError, match="dynamic_quant: "):
            ft.dynamic_quant(torch.ones(2, 4), out=(values, scale))
        assert not values.any()
        assert ft.dynamic_quant(torch.ones(2, 4), out=(values, None)).values is values
    assert values.all()


@both_routes
@pytest.mark.parametrize("grad", [False, True])
def test_a_slope_that_requires_a_gradient(routing, grad):
    x, slope = -torch.ones(2, requires_grad=grad), torch.tensor(0.5, requires_grad=True)
    with routing():
        assert ft.leaky_relu(x, slope.detach()).tolist() == [-0.5, -0.5]
        with pytest.raises(TypeError, match="leaky_relu"):
            ft.leaky_relu(x, slope)


@both_routes
def test_out_has_the_same_rules_on_each_route(routing):
    x = torch.tensor([[127.0, -3.0]])
    values, scale, _ = ft.dynamic_quant(x)
    with routing():
        assert ft.dequantize(values, scale, out=torch.zeros(1, 2).half()).tolist() == x.tolist()
        for out in ([values, scale], (values,)):
            with pytest.raises(TypeError, match="must be a tuple of the 3 results"):
                ft.dynamic_quant(x, out=out)


@both_routes
def test_dtypes_may_be_objects(routing):
    with routing():
        q = ft.dynamic_quant(torch.ones(2, 4), dtype=torch.float8_e5m2)
        assert q.values.dtype == torch.float8_e5m2
        assert ft.dequantize(*q, dtype=q.values.dtype, out_dtype=torch.half).dtype == torch.half


def test_the_numpy_front_refuses_what_dlpack_would_lose():
    plain = torch.ones(2)
    negated = torch.ones(2, dtype=torch.complex64).conj().imag
    for x, out in [(plain.clone().requires_grad_(), None), (negated, None), (-plain, plain)]:
        with pytest.raises(TypeError, match=r"use foothill\.torch"):
            foothill.leaky_relu(x, out=out)
    assert plain.tolist() == [1, 1]


@pytest.mark.parametrize("approximate", ["none", "tanh"])
def test_the_composite_gelu_is_like_the_kernel(approximate):
    def geglu(x):
        return ft.geglu(x, approximate=approximate)

    edges = torch.tensor([[1, -torch.inf], [1, torch.inf], [1, torch.nan]])
    gradient = with_gradients(geglu, [edges.clone().requires_grad_()])[1]
    composite = with_gradients(torch.vmap(geglu), [edges.clone().requires_grad_()])
    torch.testing.assert_close(composite, [geglu(edges), gradient], equal_nan=True)
    x = torch.randn(64, 64).bfloat16()
    assert torch.equal(torch.vmap(geglu)(x), torch.vmap(geglu)(x.float()).bfloat16())


def test_route_turns_a_cpp_exception_into_a_python_one(monkeypatch):
    monkeypatch.setattr(forward_ad, "_current_level", None)
    with pytest.raises(RuntimeError):
        route()
