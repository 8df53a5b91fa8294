"""The hyper-connections, made of PyTorch's own operators."""

import itertools
import math
from typing import Any

import torch
from torch import Tensor

from foothill.torch._composite import Tensors, gradients_of


def _softmax(logits: Tensor) -> Tensor:
    # As in the kernels, -inf gives NaN.
    return torch.softmax(logits + 0 * logits, -1)


def sinkhorn(logits: Tensor, iters: int, eps: float) -> Tensor:
    matrix = _softmax(logits) + eps
    for step in range(1, 2 * iters):
        matrix = matrix / (matrix.sum(-1 - step % 2, keepdim=True) + eps)
    return matrix


def streams_of_permutations(count: int) -> int:
    return next(n for n in itertools.count(1) if math.factorial(n) >= count)


def permutations(logits: Tensor) -> Tensor:
    n = streams_of_permutations(logits.shape[-1])
    columns = torch.tensor(list(itertools.permutations(range(n))), device=logits.device)
    matrices = torch.eye(n, dtype=logits.dtype, device=logits.device)[columns]
    with torch.autocast(logits.device.type, enabled=False):
        return (_softmax(logits) @ matrices.flatten(1)).view(*logits.shape[:-1], n, n)


def pre(
    x: Tensor,
    phi: Tensor,
    alpha: Tensor,
    bias: Tensor,
    gamma: Tensor | None,
    premix: Tensor | None,
    iters: int | None,
    norm_eps: float,
    hc_eps: float,
    saves: bool,
) -> tuple[Tensor | None, ...]:
    n, wide = x.shape[-2], x.float()
    inv_rms = (wide.square().sum((-2, -1)) / max(phi.shape[1], 1) + norm_eps).rsqrt()
    with torch.autocast(x.device.type, enabled=False):
        h_mix = (wide if gamma is None else wide * gamma).flatten(-2) @ phi.T
    part = (torch.arange(len(bias), device=x.device) // n).clamp(max=2)
    u = alpha[part] * (h_mix * inv_rms[..., None]) + bias
    h_pre = u[..., :n].sigmoid() + hc_eps
    h_in = ((h_pre if premix is None else premix)[..., None] * wide).sum(-2).to(x.dtype)
    h_post = h_res = None
    if len(alpha) > 1:
        h_post = 2 * u[..., n : 2 * n].sigmoid() + (hc_eps if len(alpha) == 2 else 0)
    if len(alpha) > 2:
        h_res = u[..., 2 * n :].contiguous()
        h_res = h_res.unflatten(-1, (n, n)) if len(bias) == n * (n + 2) else h_res
        h_res = h_res if iters is None else sinkhorn(h_res, iters, hc_eps)
    saved = (h_mix, inv_rms) if saves else (None, None)
    return h_in, h_post, h_res, None if premix is None else h_pre, *saved


def post(x: Tensor, h_res: Tensor | None, h_out: Tensor, h_post: Tensor) -> Tensor:
    # Autocast would narrow the gradients of a product of matrices.
    h_res = torch.eye(x.shape[-2], dtype=h_post.dtype, device=x.device) if h_res is None else h_res
    added = h_post[..., None] * h_out[..., None, :]
    mixed = (h_res[..., i, :, None] * x[..., i, None, :] for i in range(x.shape[-2]))
    return sum(mixed, added).to(x.dtype).contiguous()


def post_pre(
    x: Tensor, h_res: Tensor | None, h_out: Tensor, h_post: Tensor, *others: Any
) -> tuple[Tensor | None, ...]:
    streams = post(x, h_res, h_out, h_post)
    return streams, *pre(streams, *others)


def sinkhorn_backward(grad_out: Tensor, logits: Tensor, iters: int, eps: float) -> Any:
    return gradients_of(lambda x: [sinkhorn(x, iters, eps)], [logits], [grad_out])[0]


def permutations_backward(grad_out: Tensor, logits: Tensor) -> Any:
    return gradients_of(lambda x: [permutations(x)], [logits], [grad_out])[0]


def post_backward(grad_out: Tensor, *inputs: Tensor | None) -> tuple[Tensor | None, ...]:
    return tuple(gradients_of(lambda *tensors: [post(*tensors)], inputs, [grad_out]))


def pre_backward(*arguments: Any) -> tuple[Tensor | None, ...]:
    *grads, grad_x_post = arguments[:5]
    inputs, (iters, norm_eps, hc_eps, wants_phi) = arguments[7:13], arguments[13:]

    def forward(
        x: Tensor, phi: Tensor, alpha: Tensor, bias: Tensor, gamma: Any, premix: Any
    ) -> Tensors:
        return pre(x, phi, alpha, bias, gamma, premix, iters, norm_eps, hc_eps, False)

    x, phi, alpha, bias, gamma, premix = gradients_of(forward, inputs, grads)
    x = x if grad_x_post is None else x + grad_x_post
    return x, phi if wants_phi else None, alpha, bias, gamma if wants_phi else None, premix
