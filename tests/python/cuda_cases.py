"""One record per call that the tests repeat on a GPU."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch_cases import CASES

import foothill.torch as ft

TOKENS, STREAMS, WIDTH = 37, 4, 200
STEPS, BATCH, FEATURES, HIDDEN = 6, 5, 24, 40
BATCH_SIZES = torch.tensor([5, 5, 3, 2, 2, 1])


@dataclass
class Call:
    name: str
    function: Callable
    make: Callable  # From a dtype to the inputs, on the CPU.
    differentiable: bool = True

    def inputs(self, dtype=torch.float32, seed=0):
        torch.manual_seed(seed)
        return self.make(dtype)

    def results(self, inputs):
        """The outputs, then the gradients of a loss that weighs neighbours differently."""
        if not self.differentiable:
            return tensors(self.function(*inputs))
        leaves = [x.detach().requires_grad_() for x in inputs]
        outputs = tensors(self.function(*leaves))
        gradients = torch.autograd.grad(outputs, leaves, [weights_for(y) for y in outputs])
        return [y.detach() for y in (*outputs, *gradients)]


def tensors(results):
    return [results] if isinstance(results, Tensor) else [y for y in results if y is not None]


def weights_for(y):
    return torch.arange(y.numel(), device=y.device).remainder(7).sub(3).view(y.shape).to(y.dtype)


def normal(*shapes):
    return lambda dtype: [(2 * torch.randn(shape)).to(dtype) for shape in shapes]


def streams(dtype):
    return torch.randn(TOKENS, STREAMS, WIDTH).to(dtype)


def pre_parameters(rows=STREAMS * (STREAMS + 2), parts=3):
    columns = STREAMS * WIDTH
    return [torch.randn(rows, columns) / columns**0.5, torch.rand(parts) + 0.5, torch.randn(rows)]


def post_inputs(dtype):
    h_res, h_post = torch.rand(TOKENS, STREAMS, STREAMS) / STREAMS, torch.rand(TOKENS, STREAMS)
    return [streams(dtype), h_res, torch.randn(TOKENS, WIDTH).to(dtype), h_post]


def gru_inputs(*outer):
    def make(dtype):
        params = torch.nn.GRU(FEATURES, HIDDEN, 2, bidirectional=True).parameters()
        x, hx = torch.randn(*outer, FEATURES), torch.randn(4, BATCH, HIDDEN).tanh()
        return [tensor.detach().to(dtype) for tensor in (x, hx, *params)]

    return make


def gru(x, hx, *params, batch_sizes=None, **options):
    return ft.gru(x, params, hx, batch_sizes, num_layers=2, bidirectional=True, **options)


def quantised(dtype):
    return list(ft.dynamic_quant(torch.randn(33, 520).to(dtype), symmetric=False))


CALLS = [
    *(
        Call(case.name, case.ours, normal(*((4, *shape) for shape in case.shapes)))
        for case in CASES
    ),
    # The function leaves the gradient of a tensor this small to PyTorch.
    Call(
        "leaky_relu_operator",
        lambda x, out=None: (
            torch.ops.foothill.leaky_relu(x, 0.2) if out is None else ft.leaky_relu(x, 0.2, out=out)
        ),
        normal((33, 1001)),
    ),
    Call("wide_geglu", ft.geglu, normal((33, 2048))),
    Call("dynamic_quant", ft.dynamic_quant, normal((33, 520), (520,)), False),
    Call(
        "dynamic_quant_per_tensor",
        partial(ft.dynamic_quant, symmetric=False, mode="per_tensor"),
        normal((333, 520)),
        False,
    ),
    Call("dequantize", ft.dequantize, quantised, False),
    Call("gru", gru, gru_inputs(STEPS, BATCH)),
    Call("gru_batch_first", partial(gru, batch_first=True), gru_inputs(BATCH, STEPS)),
    Call("gru_packed", partial(gru, batch_sizes=BATCH_SIZES), gru_inputs(int(BATCH_SIZES.sum()))),
    Call(
        "mhc_pre",
        ft.mhc_pre,
        lambda dtype: [streams(dtype), *pre_parameters(), torch.rand(STREAMS, WIDTH) + 0.5],
    ),
    Call("mhc_head", ft.mhc_pre, lambda dtype: [streams(dtype), *pre_parameters(STREAMS, 1)]),
    Call(
        "mhc_pre_sinkhorn", ft.mhc_pre_sinkhorn, lambda dtype: [streams(dtype), *pre_parameters()]
    ),
    Call(
        "mhc_premix",
        lambda *inputs, **out: ft.mhc_pre_sinkhorn(*inputs[:-1], premix=inputs[-1], **out),
        lambda dtype: [streams(dtype), *pre_parameters(), torch.rand(TOKENS, STREAMS)],
    ),
    Call("mhc_post", ft.mhc_post, post_inputs),
    Call("mhc_post_pre", ft.mhc_post_pre, lambda dtype: post_inputs(dtype) + pre_parameters()),
    Call("mhc_sinkhorn", ft.mhc_sinkhorn, lambda _: [torch.randn(TOKENS, STREAMS, STREAMS)]),
    Call("mhc_permutations", ft.mhc_permutations, lambda _: [torch.randn(TOKENS, 24)]),
]
