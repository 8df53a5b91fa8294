"""The rows of the hyper-connections."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

import foothill.torch as ft
from race.contestants import FOOTHILL, Call, Field, Heat, as_tensors, contestants
from race.rows import DTYPES, Redraw, redrawing
from race.tasks import Function

EPS = 1e-6
_PERMUTATIONS = torch.eye(4)[torch.tensor(list(itertools.permutations(range(4))))].flatten(1)


@dataclass(frozen=True)
class Row:
    operator: str
    tokens: int
    streams: int
    width: int
    dtype: str = "bf16"
    train: bool = False
    sliced: bool = False

    @property
    def name(self) -> str:
        shape = f"{self.tokens}x{self.streams}x{self.width}{'/sliced' * self.sliced}"
        return f"mhc_{self.operator}/{self.dtype}/{shape}/{'train' if self.train else 'forward'}"

    def inputs(self) -> list[Tensor]:
        tokens, n, width, dtype = self.tokens, self.streams, self.width, DTYPES[self.dtype]
        x = torch.randn(tokens, n, width + 3 * self.sliced, dtype=dtype)[..., -width:]
        rows = n * (n + 2)
        pre = [torch.randn(rows, n * width) / (n * width) ** 0.5, torch.rand(3), torch.randn(rows)]
        post = [
            torch.rand(tokens, n, n) / n,
            torch.randn(tokens, width, dtype=dtype),
            torch.rand(tokens, n),
        ]
        tensors = {
            "post": [x, *post],
            "post_pre": [x, *post, *pre],
            "pre_gamma": [x, *pre, torch.rand(n, width)],
            "premix": [x, *pre, torch.rand(tokens, n)],
            "sinkhorn": [torch.randn(tokens, n, n)],
            "permutations": [torch.randn(tokens, math.factorial(n))],
        }.get(self.operator, [x, *pre])
        return [tensor.requires_grad_(self.train) for tensor in tensors]


def redrawn_width(width: int, redraw: Redraw) -> int:
    return redraw(width // 128) * 128 + width % 128


def all_rows(seed: int | None) -> Iterator[Row]:
    redraw = redrawing(seed)
    for tokens, n, width, dtype, trains in (
        (1, 4, 4096, "bf16", False),  # DeepSeek-V4-Flash
        (16, 4, 7168, "bf16", True),  # DeepSeek-V4-Pro
        (333, 4, 4096, "f32", False),
        (512, 4, 1001, "f16", True),
        (8192, 4, 4096, "bf16", True),
        (2048, 4, 7168, "bf16", False),
        (1024, 6, 4096, "bf16", True),
        (4, 8, 4096, "bf16", False),
        (1024, 8, 4096, "bf16", False),
    ):
        shape = redraw(tokens), n, redrawn_width(width, redraw)
        for operator in ("pre_sinkhorn", "post"):
            yield Row(operator, *shape, dtype)
            if trains:
                yield Row(operator, *shape, dtype, True)
        if n == 4 and width == 4096 and dtype == "bf16":
            yield Row("post_pre", *shape, dtype)
    shape = redraw(256), 4, redrawn_width(2560, redraw)
    yield Row("premix", *shape)
    for trains in (False, True):
        yield Row("pre_gamma", *shape, "f16", trains)
        yield Row("pre_gamma", *shape, "f32", trains, sliced=True)
        yield Row("post", *shape, "f32", trains, sliced=True)
        yield Row("permutations", redraw(4096), 4, 1, "f32", trains)
        yield Row("sinkhorn", redraw(4096), 4, 1, "f32", trains)
    yield Row("sinkhorn", redraw(8), 4, 1, "f32")


def _pre(
    x: Tensor, phi: Tensor, alpha: Tensor, bias: Tensor, premix: Tensor | None = None
) -> tuple[Tensor, ...]:
    """As transformers has it, but scaling after the product, which saves a pass over x."""
    n, wide = x.shape[1], x.float()
    inv_rms = (wide.square().mean((1, 2)) + EPS).rsqrt()
    pre, post, res = (wide.flatten(1) @ phi.T * inv_rms[:, None]).split([n, n, n * n], 1)
    pre = torch.sigmoid(pre * alpha[0] + bias[:n]) + EPS
    post = 2 * torch.sigmoid(post * alpha[1] + bias[n : 2 * n])
    res = (res * alpha[2] + bias[2 * n :]).view(-1, n, n)
    mix, more = (pre, []) if premix is None else (premix, [pre])
    if torch.compiler.is_compiling():
        first, *others = (mix[:, i, None] * wide[:, i] for i in range(n))
        return sum(others, first).to(x.dtype), post, res, *more
    return (mix[:, None] @ wide)[:, 0].to(x.dtype), post, res, *more


def _sinkhorn(logits: Tensor) -> Tensor:
    matrix = torch.softmax(logits, -1) + EPS
    for step in range(1, 40):
        matrix = matrix / (matrix.sum(-1 - step % 2, keepdim=True) + EPS)
    return matrix


def _pre_sinkhorn(*inputs: Tensor) -> tuple[Tensor, ...]:
    h_in, h_post, logits, *more = _pre(*inputs)
    return h_in, h_post, _sinkhorn(logits), *more


def _pre_gamma(x: Tensor, phi: Tensor, alpha: Tensor, bias: Tensor, gamma: Tensor) -> Any:
    return _pre(x, phi * gamma.flatten(), alpha, bias)


def _post(x: Tensor, h_res: Tensor, h_out: Tensor, h_post: Tensor) -> Tensor:
    """In eager a product of matrices is faster, and compiled one fused loop is."""
    if not torch.compiler.is_compiling():
        added = h_post.to(x.dtype)[..., None] * h_out[:, None]
        return added.baddbmm_(h_res.to(x.dtype).mT, x)
    added = h_post[..., None] * h_out[:, None]
    return sum((h_res[:, i, :, None] * x[:, i, None] for i in range(x.shape[1])), added).to(x.dtype)


def _post_pre(*inputs: Tensor) -> tuple[Tensor, ...]:
    x = _post(*inputs[:4])
    return x, *_pre_sinkhorn(x, *inputs[4:])


def _block(pre_sinkhorn: Function, post: Function, x: Tensor, *parameters: Tensor) -> Any:
    """A whole connection, round a sublayer that does nothing."""
    h_in, h_post, h_res = pre_sinkhorn(x, *parameters)
    return post(x, h_res, h_in, h_post)


_FUNCTIONS: dict[str, tuple[Function, Function]] = {
    "pre_sinkhorn": (lambda front, *inputs: front.mhc_pre_sinkhorn(*inputs), _pre_sinkhorn),
    "pre_gamma": (lambda front, *inputs: front.mhc_pre(*inputs), _pre_gamma),
    "premix": (
        lambda front, *inputs: front.mhc_pre_sinkhorn(*inputs[:-1], premix=inputs[-1]),
        _pre_sinkhorn,
    ),
    "sinkhorn": (lambda front, logits: front.mhc_sinkhorn(logits), _sinkhorn),
    "permutations": (
        lambda front, logits: front.mhc_permutations(logits),
        lambda logits: (logits.softmax(-1) @ _PERMUTATIONS).view(-1, 4, 4),
    ),
    "post": (lambda front, *inputs: front.mhc_post(*inputs), _post),
    "post_pre": (lambda front, *inputs: front.mhc_post_pre(*inputs), _post_pre),
    "block": (
        lambda front, *inputs: _block(front.mhc_pre_sinkhorn, front.mhc_post, *inputs),
        lambda *inputs: _block(_pre_sinkhorn, _post, *inputs),
    ),
}

_FAMILIES = {
    "post": "mhc_post",
    "block": "mhc_block",
    "sinkhorn": "mhc_matrices",
    "permutations": "mhc_matrices",
}


def _check(row: Row, calls: dict[str, Call]) -> None:
    """Eager rounds its coefficients to the streams' dtype, so this is loose."""
    wanted = as_tensors(calls[FOOTHILL]())
    tolerance = max(4 * torch.finfo(DTYPES[row.dtype]).eps, 1e-4)
    for name in (name for name in calls if name != FOOTHILL):
        for i, (got, want) in enumerate(zip(as_tensors(calls[name]()), wanted, strict=True)):
            error = (got - want).abs().max()
            if not error <= tolerance * want.abs().max():
                share = error / want.abs().max()
                raise AssertionError(f"{name} and Foothill differ by {share:.1e} in result {i}")


def prepare(row: Row, field: Field) -> Heat:
    ours, theirs = _FUNCTIONS[row.operator]
    with torch.device(field.device):
        inputs = row.inputs()
    outputs = as_tensors(ours(ft, *inputs))
    grads = [torch.randn_like(tensor) for tensor in outputs] if row.train else None
    calls = contestants(field, ours, theirs, inputs, grads)

    read, written = (sum(tensor.nbytes for tensor in some) for some in (inputs, outputs))
    if row.train:
        read, written = 2 * read + written, written + read
    family = _FAMILIES.get(row.operator, "mhc_pre")
    # Each element of x meets every row of phi, its own square, and one weight of the mix.
    products = row.streams * (row.streams + 2) + 2 if family in ("mhc_pre", "mhc_block") else 0
    flops = (3 if row.train else 1) * 2 * products * inputs[0].numel()
    return Heat(family, calls, lambda: _check(row, calls), read, written, flops)
