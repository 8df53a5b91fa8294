"""The rows of the hyper-connections."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

import foothill.torch as ft
from race.contestants import FOOTHILL, Call, Field, Heat, through_torch
from race.rows import DTYPES, Redraw, redrawing
from race.tasks import Function

EPS = 1e-6


@dataclass(frozen=True)
class Row:
    operator: str
    tokens: int
    streams: int
    width: int
    dtype: str = "bf16"
    train: bool = False

    @property
    def name(self) -> str:
        shape = f"{self.tokens}x{self.streams}x{self.width}"
        return f"mhc_{self.operator}/{self.dtype}/{shape}/{'train' if self.train else 'forward'}"

    def inputs(self) -> list[Tensor]:
        tokens, n, width, dtype = self.tokens, self.streams, self.width, DTYPES[self.dtype]
        x, rows = torch.randn(tokens, n, width, dtype=dtype), n * (n + 2)
        pre = [torch.randn(rows, n * width) / (n * width) ** 0.5, torch.rand(3), torch.randn(rows)]
        post = [
            torch.rand(tokens, n, n) / n,
            torch.randn(tokens, width, dtype=dtype),
            torch.rand(tokens, n),
        ]
        others = {"post": post, "post_pre": post + pre}.get(self.operator, pre)
        return [tensor.requires_grad_(self.train) for tensor in (x, *others)]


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


def _pre_sinkhorn(x: Tensor, phi: Tensor, alpha: Tensor, bias: Tensor) -> tuple[Tensor, ...]:
    """As transformers has it, but scaling after the product, which saves a pass over x."""
    n, wide = x.shape[1], x.float()
    inv_rms = (wide.square().mean((1, 2)) + EPS).rsqrt()
    pre, post, res = (wide.flatten(1) @ phi.T * inv_rms[:, None]).split([n, n, n * n], 1)
    pre = torch.sigmoid(pre * alpha[0] + bias[:n]) + EPS
    post = 2 * torch.sigmoid(post * alpha[1] + bias[n : 2 * n])
    res = torch.softmax((res * alpha[2] + bias[2 * n :]).view(-1, n, n), -1) + EPS
    for step in range(1, 40):
        res = res / (res.sum(-1 - step % 2, keepdim=True) + EPS)
    if torch.compiler.is_compiling():
        first, *others = (pre[:, i, None] * wide[:, i] for i in range(n))
        return sum(others, first).to(x.dtype), post, res
    return (pre[:, None] @ wide)[:, 0].to(x.dtype), post, res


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


def _block(pre_sinkhorn: Function, post: Function) -> Function:
    """A whole connection, round a sublayer that does nothing."""

    def block(x: Tensor, *parameters: Tensor) -> Any:
        h_in, h_post, h_res = pre_sinkhorn(x, *parameters)
        return post(x, h_res, h_in, h_post)

    return block


_FUNCTIONS: dict[str, tuple[Function, Function]] = {
    "pre_sinkhorn": (ft.mhc_pre_sinkhorn, _pre_sinkhorn),
    "post": (ft.mhc_post, _post),
    "post_pre": (ft.mhc_post_pre, _post_pre),
    "block": (_block(ft.mhc_pre_sinkhorn, ft.mhc_post), _block(_pre_sinkhorn, _post)),
}


def _tensors(results: Any) -> list[Tensor]:
    return [results] if isinstance(results, Tensor) else list(results)


def _check(row: Row, calls: dict[str, Call]) -> None:
    """Eager rounds its coefficients to the streams' dtype, so this is loose."""
    wanted = _tensors(calls[FOOTHILL]())
    tolerance = max(4 * torch.finfo(DTYPES[row.dtype]).eps, 1e-4)
    for name in (name for name in calls if name != FOOTHILL):
        for i, (got, want) in enumerate(zip(_tensors(calls[name]()), wanted, strict=True)):
            error = (got - want).abs().max()
            if not error <= tolerance * want.abs().max():
                share = error / want.abs().max()
                raise AssertionError(f"{name} and Foothill differ by {share:.1e} in result {i}")


def prepare(row: Row, field: Field) -> Heat:
    ours, theirs = _FUNCTIONS[row.operator]
    with torch.device(field.device):
        inputs = row.inputs()
    outputs = [tensor.detach() for tensor in _tensors(ours(*inputs))]
    grads = [torch.randn_like(tensor) for tensor in outputs] if row.train else None
    calls = through_torch(field, ours, theirs, inputs, grads)

    read, written = (sum(tensor.nbytes for tensor in some) for some in (inputs, outputs))
    if row.train:
        read, written = 2 * read + written, written + read
    # Each element of x meets every row of phi, its own square, and one weight of the mix.
    products = 0 if row.operator == "post" else row.streams * (row.streams + 2) + 2
    flops = (3 if row.train else 1) * 2 * products * inputs[0].numel()
    family = {"post": "mhc_post", "block": "mhc_block"}.get(row.operator, "mhc_pre")
    return Heat(family, calls, lambda: _check(row, calls), read, written, flops)
