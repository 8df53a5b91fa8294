"""One record per call of foothill.torch, with a reference made of PyTorch's own operators."""

from collections.abc import Callable
from dataclasses import dataclass

import pytest
import torch
from torch.nn import functional

import foothill.torch as ft


@dataclass
class Case:
    name: str
    ours: Callable
    theirs: Callable
    shapes: list

    def inputs(self, dtype=torch.float32, requires_grad=False, batch=4):
        generator = torch.Generator().manual_seed(batch)
        return [
            (2 * torch.randn(batch, *shape, generator=generator))
            .to(dtype)
            .requires_grad_(requires_grad)
            for shape in self.shapes
        ]


def slices_to_batch(x):
    padded = functional.pad(x, (0, 0, 0, 1, 1, 0))
    return torch.cat([padded[:, i::2, j::3] for i in range(2) for j in range(3)])


CASES = [
    Case(
        "leaky_relu",
        lambda x, **k: ft.leaky_relu(x, 0.2, **k),
        lambda x: functional.leaky_relu(x, 0.2),
        [(3, 10)],
    ),
    Case(
        "large_leaky_relu",
        lambda x, **k: ft.leaky_relu(x, -2, **k),
        lambda x: functional.leaky_relu(x, -2),
        [(2, 40_000)],
    ),
    Case("geglu", ft.geglu, lambda x: x[..., :5] * functional.gelu(x[..., 5:]), [(3, 10)]),
    Case(
        "geglu_left",
        lambda x, **k: ft.geglu(x, 1, "tanh", True, **k),
        lambda x: functional.gelu(x[:, :3], approximate="tanh") * x[:, 3:],
        [(6, 5)],
    ),
    Case(
        "gated_gelu",
        ft.gated_gelu,
        lambda gate, linear: functional.gelu(gate) * linear,
        [(3, 7), (3, 7)],
    ),
    Case("swiglu", ft.swiglu, lambda x: functional.silu(x[..., :5]) * x[..., 5:], [(3, 10)]),
    Case(
        "space_to_batch",
        lambda x, **k: ft.space_to_batch(x, [2, 3], [(1, 0), (0, 1)], **k),
        slices_to_batch,
        [(3, 5, 2)],
    ),
    Case(
        "batch_to_space",
        lambda x, **k: ft.batch_to_space(x, (2,), [[1, 2]], **k),
        lambda x: torch.stack(x.chunk(2), 2).flatten(1, 2)[:, 1:-2],
        [(5, 3)],
    ),
]

every_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)


def with_gradients(function, inputs):
    result = function(*inputs)
    weights = torch.arange(result.numel()).remainder(5).sub(2).view(result.shape).to(result.dtype)
    return [result, *torch.autograd.grad(result, inputs, weights)]


def assert_same(got, wanted):
    torch.testing.assert_close(got, wanted, rtol=1e-5, atol=2e-5)
