import copy
import itertools
import pickle

import ml_dtypes
import numpy as np
import onnxruntime
import pytest
import torch
from torch import nn
from torch.nn.utils import parametrizations, prune
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence
from torch.testing import assert_close

import foothill
import foothill.torch as ft

LENGTHS = [2, 5, 1, 5]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def pair(*arguments, dtype=torch.float32, **options):
    ours = ft.GRU(*arguments, **options).to(dtype)
    theirs = nn.GRU(*arguments, **options).double()
    theirs.load_state_dict(ours.state_dict())
    return ours, theirs


def run(module, x, hx, form):
    """The results and every gradient of a loss that weighs each element differently."""
    dtype = module.weight_ih_l0.dtype
    leaves = [tensor.to(dtype).requires_grad_() for tensor in (x, hx) if tensor is not None]
    x = leaves[0]
    if form == "packed":
        x = pack_padded_sequence(x, LENGTHS, module.batch_first, enforce_sorted=False)
    output, hy = module(x, *leaves[1:])
    if form == "packed":
        assert torch.equal(output.unsorted_indices, x.unsorted_indices)
        output = output.data
    weights = [
        torch.arange(y.numel()).cos().bfloat16().view(y.shape).to(dtype) for y in (output, hy)
    ]
    gradients = torch.autograd.grad([output, hy], [*leaves, *module.parameters()], weights)
    return [tensor.detach().double() for tensor in (output, hy, *gradients)]


def assert_near(got, wanted, dtype=torch.float32):
    share = max(2 * torch.finfo(dtype).eps, 5e-6)
    for a, b in zip(got, wanted, strict=True):
        assert_close(a, b, rtol=0, atol=share * max(1, b.abs().max()), check_dtype=False)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("form", ["batched", "unbatched", "packed"])
def test_the_whole_option_grid(dtype, form):
    for layers, *flags in itertools.product([1, 2, 3], *[[False, True]] * 4):
        bias, batch_first, bidirectional, has_state = flags
        ours, theirs = pair(
            7, 19, layers, bias, batch_first, dtype=dtype, bidirectional=bidirectional
        )
        batch = [] if form == "unbatched" else [4]
        x = torch.randn([*batch, 5, 7] if batch_first else [5, *batch, 7]).to(dtype).double()
        hx = torch.randn(layers * (1 + bidirectional), *batch, 19).tanh().to(dtype).double()
        hx = hx if has_state else None
        assert_near(run(ours, x, hx, form), run(theirs, x, hx, form), dtype)


@pytest.mark.parametrize("form", ["batched", "packed"])
@pytest.mark.parametrize("batch_first", [False, True])
def test_dropout_draws_the_masks_of_nn_gru(form, batch_first):
    ours, theirs = pair(3, 6, 3, batch_first=batch_first, dropout=0.4, bidirectional=True)
    x, hx = torch.randn((4, 5, 3) if batch_first else (5, 4, 3)), torch.randn(6, 4, 6)
    results = []
    for module in (ours, theirs.float()):
        torch.manual_seed(1)
        results.append(run(module, x, hx, form))
    assert_near(*results)
    assert not torch.allclose(run(ours.eval(), x, hx, form)[0], results[0][0])
    assert_near(run(ours, x, hx, form), run(theirs.eval(), x, hx, form))


def test_onnx_runtime_agrees():
    import onnx

    module = ft.GRU(5, 9, bidirectional=True).requires_grad_(False)
    x, hx = torch.randn(5, 4, 5), torch.randn(2, 4, 9)
    w, r, b_ih, b_hh = (
        torch.stack(each).unflatten(1, (3, 9))[:, [1, 0, 2]].flatten(1, 2)
        for each in zip(*module.all_weights, strict=True)
    )
    model = onnx.parser.parse_model(
        """<ir_version: 10, opset_import: ["" : 20]>
        gru (float[] x, float[] w, float[] r, float[] b, int32[] n, float[] hx) => (y, hy) {
          y, hy = GRU <hidden_size = 9, linear_before_reset = 1, direction = "bidirectional">
                      (x, w, r, b, n, hx) }"""
    )
    feed = {"x": x, "w": w, "r": r, "b": torch.cat([b_ih, b_hh], 1), "hx": hx}
    feed = {name: tensor.numpy() for name, tensor in feed.items()} | {"n": np.int32(LENGTHS)}
    y, hy = map(
        torch.tensor, onnxruntime.InferenceSession(model.SerializeToString()).run(None, feed)
    )
    output, state = module(pack_padded_sequence(x, LENGTHS, enforce_sorted=False), hx)
    padded = nn.utils.rnn.pad_packed_sequence(output)[0]
    assert_near([padded, state], [y.transpose(1, 2).flatten(2), hy])


def test_only_some_gradients():
    ours, theirs = pair(3, 4, 2)
    x = torch.randn(5, 2, 3)
    for result in (0, 1):
        got, wanted = (
            torch.autograd.grad(
                module(x.to(module.bias_hh_l0.dtype))[result].sum(), list(module.parameters())
            )
            for module in (ours, theirs)
        )
        assert_near(got, wanted)


def test_results_may_change_in_place_but_weights_may_not():
    ours, theirs = pair(3, 4)
    x = torch.randn(5, 2, 3)
    ours(x)[0].relu_().sum().backward()
    theirs(x.double())[0].relu().sum().backward()
    assert_near([ours.weight_hh_l0.grad], [theirs.weight_hh_l0.grad])
    output, _ = ours(x)
    with torch.no_grad():
        ours.weight_hh_l0.mul_(2)
        assert not torch.allclose(ours(x)[0], output)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        output.sum().backward()


def penalty(module, x):
    x = x.requires_grad_()
    (slope,) = torch.autograd.grad(module(x)[0].sin().sum(), x, create_graph=True)
    return torch.autograd.grad(slope.square().sum(), list(module.parameters()))


@pytest.mark.parametrize(
    "use",
    [
        penalty,
        lambda module, x: torch.autograd.functional.jacobian(module, x, vectorize=True),
        lambda module, x: torch.func.jvp(module, (x,), (x.cos(),))[1],
        lambda module, x: [torch.func.grad(lambda x: module(x)[1].sum())(x)],
        lambda module, x: torch.autograd.grad(
            torch.utils.checkpoint.checkpoint(module, x, use_reentrant=False)[0].sum(),
            list(module.parameters()),
        ),
    ],
)
def test_other_kinds_of_gradient(use):
    ours, theirs = pair(3, 4, 2, batch_first=True, bidirectional=True)
    x = torch.randn(2, 3, 3)
    assert_near(use(ours, x.clone()), use(theirs, x.double()))


def test_vmap():
    ours, theirs = pair(3, 4)
    x = torch.randn(5, 2, 3)
    assert_near(torch.func.vmap(ours, 1, 1)(x), theirs(x.double()))


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("requires_grad", [False, True])
def test_opcheck(packed, requires_grad):
    params = [
        p.detach().requires_grad_(requires_grad)
        for p in nn.GRU(3, 4, 2, bidirectional=True).parameters()
    ]
    x = torch.randn((7, 3) if packed else (2, 5, 3), requires_grad=requires_grad)
    hx = torch.randn(4, 2, 4, requires_grad=requires_grad)
    sizes = torch.tensor([2, 2, 2, 1]) if packed else None
    torch.library.opcheck(torch.ops.foothill.gru, (x, params, hx, sizes, 2, True, True, True))


@torch._dynamo.config.patch(allow_rnn=True)
def test_compile_and_export_take_any_length():
    ours, theirs = pair(3, 4, 2, batch_first=True)
    compiled = torch.compile(ours, fullgraph=True, dynamic=True)
    free = {0: torch.export.Dim("batch"), 1: torch.export.Dim("steps")}
    exported = torch.export.export(ours, (torch.randn(2, 5, 3),), dynamic_shapes=[free])
    assert "foothill.gru" in str(exported.graph)
    for x in (torch.randn(2, 5, 3), torch.randn(6, 9, 3)):
        wanted = run(theirs, x, None, "batched")
        assert_near(run(compiled, x, None, "batched"), wanted)
        assert_near(exported.module()(x), wanted[:2])


def test_autocast_follows_the_input():
    ours, theirs = pair(3, 4)
    x = torch.randn(5, 2, 3).bfloat16()
    with torch.autocast("cpu"):
        output, hy = ours(x)
    assert output.dtype == torch.bfloat16
    assert_near([output, hy], theirs(x.double()), torch.bfloat16)
    output.sum().backward()
    assert ours.weight_hh_l0.grad.dtype == torch.float32


def test_accelerate_keeps_what_a_module_has():
    plain = nn.GRU(3, 4, 2)
    prune.l1_unstructured(plain, "weight_hh_l0", 0.5)
    model = nn.ModuleDict(
        {"rnn": plain, "normed": parametrizations.weight_norm(nn.GRU(3, 4), "weight_hh_l0")}
    )
    x, keys = torch.randn(5, 2, 3), list(model.state_dict())
    before = plain(x)
    assert ft.accelerate(model) == {"rnn": "gru"}
    assert list(model.state_dict()) == keys
    assert_near(plain(x), before)
    assert plain(x)[0].grad_fn.name() == "GruBackward"


def test_copies_parametrisations_and_other_dtypes():
    ours, theirs = pair(3, 4)
    x = torch.randn(5, 2, 3)
    wanted = theirs(x.double())
    assert_near(pickle.loads(pickle.dumps(ours))(x), wanted)
    assert_close(copy.deepcopy(ours).double()(x.double()), wanted)
    assert copy.deepcopy(ours).to("meta")(x.to("meta"))[0].shape == (5, 2, 4)
    assert_near(parametrizations.weight_norm(ours, "weight_hh_l0")(x), wanted)


@pytest.mark.parametrize("dropout", [0, 0.5])
def test_a_wrong_state_is_refused(dropout):
    module, x = ft.GRU(3, 4, 2, dropout=dropout), torch.randn(5, 4, 3)
    packed = pack_padded_sequence(x, LENGTHS, enforce_sorted=False)
    for sequence, shape in [
        (x, (3, 4, 4)),
        (x, (2, 5, 4)),
        (packed, (2, 5, 4)),
        (x[:, 0], (2, 1, 4)),
    ]:
        with pytest.raises((ValueError, RuntimeError), match=r"hx|hidden size"):
            module(sequence, torch.zeros(shape))
    with pytest.raises(ValueError, match=r"batch_sizes\[1\] is 3, but must be at most the 2"):
        module(PackedSequence(torch.zeros(5, 3), torch.tensor([2, 3])))


def numpy_case(packed):
    module = nn.GRU(3, 10, 2, batch_first=True, bidirectional=True).double()
    x, hx = torch.randn(4, 5, 3).double(), torch.randn(4, 4, 10).double()
    sequence = pack_padded_sequence(x, [5, 5, 2, 1], True) if packed else x
    data = (sequence.data if packed else x).requires_grad_()
    output, hy = module(sequence, hx.requires_grad_())
    output = output.data if packed else output
    grads = torch.randn_like(output), torch.randn_like(hy)
    wanted = [
        output,
        hy,
        *torch.autograd.grad([output, hy], [data, hx, *module.parameters()], grads),
    ]
    x, hx, *arrays = (
        tensor.detach().float().numpy() for tensor in (data, hx, *grads, *module.parameters())
    )
    return (x, arrays[2:], hx, [4, 3, 2, 2, 2] if packed else None), arrays[:2], wanted


@pytest.mark.parametrize("front", [foothill, foothill.reference])
@pytest.mark.parametrize("packed", [False, True])
def test_numpy_and_its_reference(front, packed):
    inputs, (grad_output, grad_hy), wanted = numpy_case(packed)
    options = {"num_layers": 2, "bidirectional": True, "batch_first": True}
    gradients = front.gru_backward(grad_output, *inputs, grad_hy=grad_hy, **options)
    got = [*front.gru(*inputs, **options), gradients.x, gradients.hx, *gradients.params]
    assert_near(map(torch.tensor, got), [tensor.detach() for tensor in wanted])


@pytest.mark.parametrize("packed", [False, True])
def test_numpy_saved_out_and_no_state(packed):
    (x, params, _, sizes), (grad_output, _), _ = numpy_case(packed)
    options = {"batch_sizes": sizes, "num_layers": 2, "bidirectional": True, "batch_first": True}
    *results, saved = foothill.gru_train(x, params, **options)
    np.testing.assert_allclose(
        saved, foothill.reference.gru_train(x, params, **options)[2], atol=5e-6
    )
    out = tuple(np.full(result.shape[::-1], np.nan, np.float32).T for result in results)
    assert foothill.gru(x, params, out=out, **options)[1] is out[1]
    np.testing.assert_equal(out, results)
    gradients = foothill.gru_backward(grad_output, x, params, saved=saved, **options)
    assert gradients.hx is None
    np.testing.assert_equal(gradients, foothill.gru_backward(grad_output, x, params, **options))
    with pytest.raises(ValueError, match="saved has 19 tensors, but must have 20"):
        foothill.gru_backward(grad_output, x, params, saved=saved[1:], **options)


def test_numpy_refusals():
    x, params = np.zeros((3, 2), np.float32), [np.zeros((3, n), np.float32) for n in (2, 1)]
    for sizes, message in [
        ([-5], "is -5, but must be positive"),
        ([2**60], "only 3 of the 3"),
        ([], "must be i32 or i64"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            foothill.gru(x, params, None, sizes, bias=False)
    with pytest.raises(TypeError, match=r"params has type ndarray, but must be a list"):
        foothill.gru(x[None], x)
    with pytest.raises(TypeError, match=r"params\[1\] is left out"):
        foothill.gru(x[None], [params[0], None], bias=False)


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16])
def test_stream(dtype):
    params = [p.detach().numpy().astype(dtype) for p in nn.GRU(3, 10, 2).parameters()]
    x, hx = (torch.randn(shape).tanh().numpy().astype(dtype) for shape in [(6, 2, 3), (2, 2, 10)])
    wanted = foothill.reference.gru(x, params, hx, num_layers=2)
    stream = foothill.GruStream(params, 2, num_layers=2)
    assert stream.step(x[0]).dtype == dtype
    stream.reset(hx)
    output = np.empty((6, 2, 10), dtype)
    for frame, out in zip(x, output, strict=True):
        assert stream.step(frame, out) is out
    for got, want in zip((output, stream.state()), wanted, strict=True):
        np.testing.assert_allclose(
            got.astype(float), want, atol=max(float(ml_dtypes.finfo(dtype).eps), 5e-6)
        )
    with pytest.raises(ValueError, match=r"GruStream: x is .*, but its shape must be \[2, 3\]"):
        stream.step(x)


def test_fx_keeps_the_module_whole():
    model, x = nn.Sequential(ft.GRU(3, 4)), torch.randn(5, 2, 3)
    assert torch.equal(torch.fx.symbolic_trace(model)(x)[0], model(x)[0])


def test_onnx_export_sees_pytorchs_own_operators(tmp_path):
    model = nn.Sequential(ft.LeakyReLU(), ft.GRU(3, 4)).eval().requires_grad_(False)
    path, x = str(tmp_path / "gru.onnx"), torch.randn(5, 2, 3)
    torch.onnx.export(model, (torch.zeros_like(x),), path, input_names=["x"], dynamo=False)
    got = onnxruntime.InferenceSession(path).run(None, {"x": x.numpy()})[0]
    torch.testing.assert_close(torch.from_numpy(got), model(x)[0])

    class Direct(nn.Module):
        def forward(self, x):
            return ft.geglu(x, 1)

    with pytest.raises(RuntimeError, match="foothill::geglu"):
        torch.onnx.export(Direct(), (x,), path, dynamo=False)


@pytest.mark.parametrize("frozen", [False, True])
def test_a_residual_may_be_added_in_place(frozen):
    gradients = []
    for gru in pair(4, 4, batch_first=not frozen):
        leaf = torch.linspace(-1, 1, 24).view(3, 2, 4).to(gru.weight_ih_l0.dtype).requires_grad_()
        x = 2 * leaf
        x += gru.requires_grad_(not frozen)(x)[0]
        gradients.append(torch.autograd.grad(x.sum(), leaf))
    assert_near(*gradients)
