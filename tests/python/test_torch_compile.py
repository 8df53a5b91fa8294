import pytest
import torch
from torch_cases import assert_same, every_case, with_gradients

import foothill.torch as ft

ops = torch.ops.foothill


def randn(*shape, grad=True):
    return torch.randn(shape, generator=torch.Generator().manual_seed(0)).requires_grad_(grad)


def channels_last():
    return (
        randn(2, 3, 4, 6, grad=False).contiguous(memory_format=torch.channels_last).requires_grad_()
    )


CODES = torch.arange(24, dtype=torch.uint8).view(3, 8)
SAMPLES = [
    (ops.leaky_relu, (channels_last(), 0.1)),
    (ops.leaky_relu, (randn(4, 6, grad=False)[:, ::2].T, 0.1)),
    (ops.leaky_relu_backward, (randn(2, 3, 4, 6, grad=False), channels_last().detach(), 0.1)),
    (ops.leaky_relu_backward, (randn(3, 1), randn(4, grad=False), 0.1)),
    (ops.geglu, (channels_last(), -1, "tanh", False)),
    (ops.geglu, (randn(0, 6), 1, "none", True)),
    (ops.geglu_backward, (randn(2, 6, grad=False), randn(4, 6, grad=False), 0, "none", True)),
    (ops.swiglu, (channels_last(), -1)),
    (ops.swiglu_backward, (randn(2, 6, grad=False), randn(4, 6, grad=False), 0)),
    (ops.gated_gelu, (channels_last(), randn(2, 3, 4, 6), "none")),
    (ops.gated_gelu_backward, (*(channels_last().detach() for _ in range(3)), "tanh")),
    (ops.dynamic_quant, (randn(2, 3, 16, grad=False), None, None, "int8", True, "per_token", 0.0)),
    (
        ops.dynamic_quant,
        (
            randn(2, 3, 16, grad=False),
            randn(3, grad=False),
            None,
            "int4",
            False,
            "per_channel",
            0.0,
        ),
    ),
    (ops.dynamic_quant, (randn(3, 16, grad=False), None, None, "int32", False, "per_tensor", 0.0)),
    (ops.dequantize, (CODES, randn(3, grad=False), None, "int4", "per_token", "bfloat16")),
    (ops.space_to_batch, (randn(2, 5, 4, 3), [2, 2], [1, 0, 0, 2])),
    (ops.batch_to_space, (randn(8, 3, 2, 3), [2, 2], [1, 0, 0, 2])),
]


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()


@pytest.mark.parametrize(
    ("op", "arguments"), SAMPLES, ids=lambda value: getattr(value, "__name__", "")
)
def test_opcheck(op, arguments):
    assert set(torch.library.opcheck(op, arguments).values()) == {"SUCCESS"}


@every_case
def test_one_graph_serves_every_batch_size(case):
    compiled = torch.compile(case.ours, fullgraph=True, dynamic=True, backend="aot_eager")
    for batch in (14, 16):
        with torch.compiler.set_stance("default" if batch == 14 else "fail_on_recompile"):
            inputs = case.inputs(requires_grad=True, batch=batch)
            assert_same(with_gradients(compiled, inputs), with_gradients(case.theirs, inputs))


def test_inductor_with_every_operator():
    def model(x, linear):
        y = ft.gated_gelu(ft.leaky_relu(x.mT * 2), linear)
        y = ft.batch_to_space(ft.space_to_batch(y, [2], [[1, 1]]) + 1, [2], [[0, 2]])
        return ft.geglu(y) + ft.dequantize(*ft.dynamic_quant(ft.geglu(linear))).sum()

    inputs = [randn(2, 8, 6), randn(2, 6, 8)]
    assert_same(
        with_gradients(torch.compile(model, fullgraph=True), inputs), with_gradients(model, inputs)
    )


def test_out_under_compile():
    x, out = randn(3, 8, grad=False), torch.zeros(3, 4)
    torch.compile(lambda a, b: ft.geglu(a, out=b), fullgraph=True, backend="aot_eager")(x, out)
    assert torch.equal(out, ft.geglu(x))


@every_case
@pytest.mark.parametrize("strict", [False, True])
def test_export(case, strict):
    class Model(torch.nn.Module):
        def forward(self, inputs):
            return case.ours(*inputs)

    batch = {0: 2 * torch.export.Dim("pairs", min=2, max=99)}
    program = torch.export.export(
        Model(), (case.inputs(),), dynamic_shapes=([batch] * len(case.shapes),), strict=strict
    )
    assert "torch.ops.foothill." in program.graph_module.code
    assert_same(program.module()(case.inputs(batch=10)), case.theirs(*case.inputs(batch=10)))


def test_fx_records_the_call():
    x = randn(3, 8)
    assert_same(
        torch.fx.symbolic_trace(ft.GeGLU(0))(x.T), x.T[:4] * torch.nn.functional.gelu(x.T[4:])
    )


def test_tracing_a_small_leaky_relu_that_trains():
    model = torch.nn.Sequential(torch.nn.Linear(8, 8), ft.LeakyReLU())
    batch = {0: torch.export.Dim("batch")}
    program = torch.export.export(model, (randn(3, 8),), dynamic_shapes=(batch,), strict=False)
    x = randn(1 << 17, 8)
    assert_same(program.module()(x), model(x))
    assert_same(torch.fx.symbolic_trace(model)(x), model(x))
    assert_same(torch.fx.symbolic_trace(lambda a: ft.leaky_relu(a))(x), ft.leaky_relu(x))


def test_dtype_objects_compile():
    def round_trip(x):
        return ft.dequantize(*ft.dynamic_quant(x, dtype=torch.int8), out_dtype=torch.half)

    x = randn(3, 8, grad=False)
    assert_same(torch.compile(round_trip, fullgraph=True, backend="aot_eager")(x), round_trip(x))
