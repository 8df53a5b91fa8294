"""The hyper-connections against float64 autograd of the model's own formulas."""

import itertools
import math
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from torch import nn

import foothill
import foothill.torch as ft
from foothill import reference
from foothill._case import read_case
from foothill._verify import verify

DTYPES = [torch.float32, torch.float16, torch.bfloat16]


def sinkhorn(logits, iters=20, eps=1e-6):
    matrix = logits.softmax(-1) + eps
    matrix = matrix / (matrix.sum(-2, keepdim=True) + eps)
    for _ in range(iters - 1):
        matrix = matrix / (matrix.sum(-1, keepdim=True) + eps)
        matrix = matrix / (matrix.sum(-2, keepdim=True) + eps)
    return matrix


def permutations(logits):
    n = next(n for n in range(1, 9) if math.factorial(n) == logits.shape[-1])
    total = logits.new_zeros(*logits.shape[:-1], n, n)
    for share, order in zip(
        logits.softmax(-1).unbind(-1), itertools.permutations(range(n)), strict=True
    ):
        total = total + share[..., None, None] * torch.eye(n)[list(order)]
    return total


def pre(x, phi, alpha, bias, gamma=None, premix=None, iters=None, norm_eps=1e-6):
    n = x.shape[-2]
    normal = x * (x.square().mean((-2, -1), keepdim=True) + norm_eps).rsqrt()
    mixes = (normal if gamma is None else normal * gamma).flatten(-2) @ phi.T
    u = [
        mixes[..., part] * scale + bias[part]
        for part, scale in zip((slice(n), slice(n, 2 * n), slice(2 * n, None)), alpha, strict=False)
    ]
    h_pre = u[0].sigmoid() + 1e-6
    results = [((h_pre if premix is None else premix)[..., None] * x).sum(-2)]
    results += [2 * u[1].sigmoid() + 1e-6 * (len(u) == 2)] if len(u) > 1 else []
    if len(u) > 2:
        logits = u[2].unflatten(-1, (n, n)) if u[2].shape[-1] == n * n else u[2]
        results.append(logits if iters is None else sinkhorn(logits, iters))
    return results + [h_pre] * (premix is not None)


def post(x, h_res, h_out, h_post):
    return h_post[..., None] * h_out[..., None, :] + (x if h_res is None else h_res.mT @ x)


def pre_inputs(tokens, n, width, dtype=torch.float32, form="standard"):
    rows, parts = {
        "standard": (n * n + 2 * n, 3),
        "factorial": (math.factorial(n) + 2 * n, 3),
        "no_res": (2 * n, 2),
        "head": (n, 1),
    }[form]
    x = torch.randn(*tokens, n, width).to(dtype)
    return [
        x,
        torch.randn(rows, n * width) / (n * width) ** 0.5,
        torch.rand(parts) + 0.5,
        torch.randn(rows),
    ]


def post_inputs(tokens, n, width, dtype=torch.float32):
    x, h_out = torch.randn(*tokens, n, width), torch.randn(*tokens, width)
    return [x.to(dtype), torch.randn(*tokens, n, n), h_out.to(dtype), torch.randn(*tokens, n)]


def as_list(results):
    return [results] if isinstance(results, torch.Tensor) else [y for y in results if y is not None]


def with_gradients(function, inputs):
    inputs = [None if x is None else x.detach().requires_grad_() for x in inputs]
    results = as_list(function(*inputs))
    # Every dtype holds these exactly.
    grads = [(torch.arange(y.numel()) ** 2 % 7 - 3).view(y.shape).to(y.dtype) / 4 for y in results]
    return results + list(torch.autograd.grad(results, as_list(inputs), grads))


def assert_near(got, wanted, slack=0.0):
    for a, b in zip(got, wanted, strict=True):
        largest = max(b.abs().max().item(), 1) if b.numel() else 1
        torch.testing.assert_close(
            a.double(), b.double(), rtol=torch.finfo(a.dtype).eps, atol=(1e-5 + slack) * largest
        )


def assert_follows(ours, theirs, inputs, slack=0.0):
    wide = [None if x is None else x.double() for x in inputs]
    wanted = with_gradients(theirs, wide)
    assert_near(with_gradients(ours, inputs), wanted, slack)
    results = as_list(ours(*inputs))
    assert_near(results, wanted[: len(results)], slack)


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("form", ["standard", "factorial", "no_res", "head"])
@pytest.mark.parametrize(
    ("tokens", "n", "width"), [((1,), 4, 1100), ((3,), 1, 7), ((1, 5), 6, 64), ((2, 61), 3, 401)]
)
def test_pre(dtype, form, tokens, n, width):
    inputs = pre_inputs(tokens, n, width, dtype, form)
    assert_follows(ft.mhc_pre, pre, inputs)
    assert_follows(ft.mhc_pre, pre, [*inputs, torch.randn(n, width)])


def premixed(x, phi, alpha, bias, premix):
    return ft.mhc_pre_sinkhorn(x, phi, alpha, bias, premix=premix, iters=3)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("n", range(1, 9))
def test_sinkhorn_post_and_their_fusions(dtype, n):
    tokens = (n % 3 * 2 + 1,) if n % 2 else (2, 10 * n)
    inputs = pre_inputs(tokens, n, 130, dtype)
    assert_follows(ft.mhc_pre_sinkhorn, lambda *t: pre(*t, iters=20), inputs)
    assert_follows(
        premixed, lambda *t: pre(*t[:4], None, t[4], 3), [*inputs, torch.randn(*tokens, n)]
    )
    assert_follows(ft.mhc_sinkhorn, sinkhorn, [torch.randn(*tokens, n, n)])
    mixed = post_inputs(tokens, n, 130, dtype)
    assert_follows(ft.mhc_post, post, mixed)
    assert_follows(ft.mhc_post, post, [mixed[0], None, *mixed[2:]])

    def apart(*t):
        x = ft.mhc_post(*t[:4])
        return x, *ft.mhc_pre_sinkhorn(x, *t[4:])

    both = mixed + inputs[1:]
    assert all(map(torch.equal, ft.mhc_post_pre(*both), apart(*both)))
    # Apart, the two gradients of the new streams are rounded before they are added.
    assert_near(
        with_gradients(ft.mhc_post_pre, both), with_gradients(apart, both), torch.finfo(dtype).eps
    )


@pytest.mark.parametrize("n", range(1, 7))
def test_permutations(n):
    assert_follows(ft.mhc_permutations, permutations, [3 * torch.randn(19, math.factorial(n))])


def test_logits_of_eighty():
    logits = 80.0 * torch.randint(-1, 2, (300, 4, 4))
    assert_follows(ft.mhc_sinkhorn, sinkhorn, [logits])
    assert_near(
        [ft.mhc_sinkhorn(torch.tensor([[[0.0, -80], [0, -80]]]), eps=0)],
        [torch.full((1, 2, 2), 0.5)],
    )
    x, phi, alpha, _ = pre_inputs((5,), 4, 32)
    bias = 80.0 * torch.randint(-1, 2, (24,))
    # An f32 near 80 is only that exact.
    assert_follows(ft.mhc_pre_sinkhorn, lambda *t: pre(*t, iters=20), [x, phi, alpha, bias], 4e-6)


@pytest.mark.parametrize("norm_eps", [1e-6, 1e-20])
def test_all_zero_tokens(norm_eps):
    inputs = pre_inputs((3,), 4, 64, torch.bfloat16)
    inputs[0][1] = 0
    got = with_gradients(lambda *t: ft.mhc_pre_sinkhorn(*t, norm_eps=norm_eps), inputs)
    wide = [x.double() for x in inputs]
    wanted = with_gradients(lambda *t: pre(*t, iters=20, norm_eps=norm_eps), wide)
    assert_near(got, wanted)
    # The zero token's gradient is so large that it would hide the others'.
    assert_near(got[3], wanted[3])


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_token_does_not_depend_on_its_batch(dtype):
    inputs = post_inputs((150,), 4, 2100, dtype) + pre_inputs((1,), 4, 2100)[1:]
    inputs[0][7, 2, 5], inputs[0][9, 0, 0] = math.nan, math.inf
    whole = ft.mhc_post_pre(*inputs)
    assert all(y[7].isnan().any() for y in whole)
    for some in (slice(0, 1), slice(8, 9), slice(10, 13), slice(100, 150)):
        part = ft.mhc_post_pre(*(x[some] for x in inputs[:4]), *inputs[4:])
        assert all(torch.equal(a, b[some]) for a, b in zip(part, whole, strict=True))


CALLS = {
    "pre": (ft.mhc_pre, lambda t: [*pre_inputs(t, 3, 10), torch.randn(3, 10)]),
    "factorial": (ft.mhc_pre, lambda t: pre_inputs(t, 3, 10, form="factorial")),
    "head": (ft.mhc_pre, lambda t: pre_inputs(t, 2, 10, form="head")),
    "premixed": (premixed, lambda t: [*pre_inputs(t, 3, 10), torch.randn(*t, 3)]),
    "post": (ft.mhc_post, lambda t: post_inputs(t, 3, 10)),
    "post_pre": (
        lambda *t: ft.mhc_post_pre(*t, iters=2),
        lambda t: post_inputs(t, 3, 10) + pre_inputs(t, 3, 10)[1:],
    ),
    "sinkhorn": (lambda x: ft.mhc_sinkhorn(x, 3), lambda t: [torch.randn(*t, 3, 3)]),
    "permutations": (ft.mhc_permutations, lambda t: [torch.randn(*t, 6)]),
}
every_call = pytest.mark.parametrize(("function", "make"), CALLS.values(), ids=CALLS)


@every_call
def test_compile_with_dynamic_shapes(function, make):
    torch.compiler.reset()
    compiled = torch.compile(function, fullgraph=True, dynamic=True, backend="aot_eager")
    for tokens in ((2, 5), (4, 7)):
        inputs = make(tokens)
        assert_near(with_gradients(compiled, inputs), with_gradients(function, inputs))


@every_call
def test_gradients_of_gradients_and_transforms(function, make):
    inputs = make((5,))

    def loss(*tensors):
        return sum(y.sin().sum() for y in as_list(function(*tensors)))

    def size_of_gradient(first):
        return torch.func.grad(loss)(first, *inputs[1:]).square().sum()

    first = inputs[0].clone().requires_grad_()
    (gradient,) = torch.autograd.grad(loss(first, *inputs[1:]), first, create_graph=True)
    plain = torch.autograd.grad(loss(first, *inputs[1:]), first)
    assert_near([gradient, torch.func.grad(loss)(*inputs)], 2 * plain)
    second = torch.autograd.grad(gradient.square().sum(), first)
    # The slope of the kernels' own gradient, along itself.
    step = 1e-2 / plain[0].abs().max()
    ends = [(inputs[0] + sign * step * plain[0]).requires_grad_() for sign in (1, -1)]
    after, before = (torch.autograd.grad(loss(end, *inputs[1:]), end)[0] for end in ends)
    assert_near(second, [(after - before) / step], 1e-2)
    assert_near(second, [torch.func.grad(size_of_gradient)(inputs[0])])
    mapped = torch.vmap(lambda x: as_list(function(x, *inputs[1:])))(torch.stack([inputs[0]] * 2))
    assert_near([y[1] for y in mapped], as_list(function(*inputs)))


@every_call
def test_batched_gradients(function, make):
    inputs = tuple(make((2,)))
    jacobians = (
        torch.autograd.functional.jacobian(
            lambda *t: as_list(function(*t))[0], inputs, vectorize=vectorize
        )
        for vectorize in (True, False)
    )
    assert_near(*jacobians)


def test_autocast_widens_coefficients_and_keeps_gradients_wide():
    x, h_res, h_out, h_post = post_inputs((5,), 4, 8)
    gradient = torch.func.grad(lambda x: ft.mhc_post(x, h_res, h_out, h_post).square().sum())
    plain = gradient(x)
    with torch.autocast("cpu"):
        assert torch.equal(gradient(x), plain)
        assert ft.mhc_sinkhorn(h_res.bfloat16()).dtype == torch.float32


def test_the_example_case_verifies():
    assert verify(read_case(Path(__file__).parents[2] / "examples/mhc.json"))


@every_call
def test_no_tokens(function, make):
    for y in with_gradients(function, make((0,))):
        assert not y.any()


def test_opcheck():
    ops, options = torch.ops.foothill, (None, None, 2, 1e-6, 1e-6, False)
    mixed, inputs = (
        [x.requires_grad_() for x in some]
        for some in (post_inputs((5,), 2, 8), pre_inputs((5,), 2, 8))
    )
    torch.library.opcheck(ops.mhc_pre, (*inputs, *options))
    torch.library.opcheck(ops.mhc_post, mixed)
    torch.library.opcheck(ops.mhc_post_pre, (*mixed, *inputs[1:], *options))
    torch.library.opcheck(ops.mhc_sinkhorn, (mixed[1], 2, 1e-6))
    torch.library.opcheck(ops.mhc_permutations, (mixed[3],))


def test_out_and_frozen_parameters():
    inputs, mixed = pre_inputs((5,), 4, 8), post_inputs((5,), 4, 8)
    wanted = ft.mhc_pre(*inputs)
    out = tuple(torch.full_like(y, math.nan) for y in wanted)
    assert all(a is b for a, b in zip(ft.mhc_pre(*inputs, out=out), out, strict=True))
    assert all(map(torch.equal, out, wanted))
    wanted = ft.mhc_post(*mixed)
    assert torch.equal(ft.mhc_post(*mixed, out=mixed[0]), wanted)
    assert_follows(
        lambda x: ft.mhc_pre(x, *inputs[1:])[1],
        lambda x: pre(x, *(t.double() for t in inputs[1:]))[1],
        inputs[:1],
    )


@pytest.mark.parametrize("compiles", [False, True])
def test_the_module_trains_and_saves_no_steps(compiles):
    module, sublayer = ft.HyperConnection(16), nn.Linear(16, 16)
    nn.init.ones_(module.alpha)
    x, parameters = torch.randn(2, 50, 4, 16), [*module.parameters(), *sublayer.parameters()]

    def theirs(x, *p):
        h_in, h_post, h_res = pre(x, *p[:3], iters=20)
        return post(x, h_res, nn.functional.linear(h_in, *p[3:]), h_post)

    def ours(x, phi, alpha, bias, *linear):
        own = {"phi": phi, "alpha": alpha, "bias": bias}
        return torch.func.functional_call(
            module, own, (x, lambda h: nn.functional.linear(h, *linear))
        )

    assert_follows(
        torch.compile(ours, fullgraph=True) if compiles else ours, theirs, [x, *parameters]
    )
    sizes = []
    with torch.autograd.graph.saved_tensors_hooks(
        lambda t: sizes.append(t.numel()) or t, lambda t: t
    ):
        module(x, sublayer)
    assert sum(sizes) < 4 * x.numel() + module.phi.numel()
    with torch.autocast("cpu"):
        assert module(x, sublayer).dtype == torch.float32


def test_deepseek_v4_keeps_its_logits_and_gradients():
    config = transformers.AutoConfig.for_model(
        "deepseek_v4",
        vocab_size=32,
        hidden_size=32,
        moe_intermediate_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        head_dim=16,
        q_lora_rank=8,
        o_groups=2,
        o_lora_rank=8,
        n_routed_experts=4,
        num_experts_per_tok=2,
        index_n_heads=2,
        index_head_dim=16,
        initializer_range=0.2,
    )
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    tokens = torch.arange(3, 17).view(2, 7)

    def run():
        result = model(input_ids=tokens, labels=tokens)
        gradients = torch.autograd.grad(result.loss, list(model.parameters()), allow_unused=True)
        return [result.logits, *as_list(gradients)]

    keys, wanted = list(model.state_dict()), run()
    text = model.generate(tokens, max_new_tokens=4, do_sample=False)
    assert (
        sorted(ft.accelerate(model).values())
        == ["mhc_post"] * 2 + ["mhc_pre"] + ["mhc_pre_sinkhorn"] * 4
    )
    assert list(model.state_dict()) == keys
    with torch.profiler.profile() as profile:
        assert_near(run(), wanted)
    calls = {event.key: event.count for event in profile.key_averages()}
    assert (calls["MhcPre"], calls["MhcPost"]) == (5, 4)
    assert torch.equal(model.generate(tokens, max_new_tokens=4, do_sample=False), text)


def test_numpy_follows_the_shipped_reference():
    def check(name, *arrays, **attributes):
        got, wanted = (
            getattr(front, name)(*arrays, **attributes) for front in (foothill, reference)
        )
        got, wanted = ((y,) if isinstance(y, np.ndarray) else y for y in (got, wanted))
        assert [y is None for y in got] == [y is None for y in wanted]
        assert_near(
            *([torch.from_numpy(y) for y in some if y is not None] for some in (got, wanted))
        )
        return got

    mixed = [x.numpy() for x in post_inputs((2, 3), 3, 20)]
    for form in ("factorial", "no_res", "head", "standard"):
        inputs = [x.numpy() for x in (*pre_inputs((2, 3), 3, 20, form=form), torch.randn(3, 20))]
        check("mhc_pre_backward", *check("mhc_pre", *inputs), *inputs)
    extra = {"premix": mixed[3], "iters": 4}
    *grads, h_pre = check("mhc_pre_sinkhorn", *inputs, **extra)
    check("mhc_pre_backward", *grads, *inputs, grad_h_pre=h_pre, **extra)
    check("mhc_post_backward", *check("mhc_post", *mixed), *mixed)
    check("mhc_post_pre", *mixed, *inputs[1:])
    check("mhc_sinkhorn_backward", *check("mhc_sinkhorn", mixed[1]), mixed[1])
    logits = mixed[2][..., :6]
    check("mhc_permutations_backward", *check("mhc_permutations", logits), logits)


@pytest.mark.parametrize("needs_gradient", [False, True])
def test_refusals(needs_gradient):
    x, phi, alpha, bias = pre_inputs((5,), 4, 8)
    x.requires_grad_(needs_gradient)
    for call, kind, message in [
        (lambda: ft.mhc_pre(x, phi[:23], alpha, bias), ValueError, r"24 \(n \* n \+ 2n\) or 32"),
        (lambda: ft.mhc_pre(x, phi.half(), alpha, bias), TypeError, "mhc_pre: phi is f16"),
        (
            lambda: ft.mhc_pre_sinkhorn(x, phi, alpha, bias, iters=0),
            ValueError,
            "mhc_pre_sinkhorn: iters is 0",
        ),
        (lambda: ft.mhc_pre_sinkhorn(x, phi, alpha, bias, iters=None), TypeError, "iters is None"),
        (lambda: ft.mhc_sinkhorn(x), ValueError, r"its shape must be \[5, 4, 4\]"),
        (lambda: ft.mhc_permutations(x), ValueError, "must be n! for an n of 1 to 8"),
        (lambda: ft.HyperConnection(9)(x, torch.tanh), ValueError, r"x has shape \[5, 4, 8\]"),
        (lambda: ft.HyperConnection(8, 9), ValueError, "streams is 9"),
        (lambda: ft.HyperConnection(8, hc_eps=-1), ValueError, "hc_eps is -1"),
    ]:
        with pytest.raises(kind, match=message):
            call()
