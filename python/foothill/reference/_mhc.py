"""The hyper-connections."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from foothill._types import MhcPostGradients, MhcPreGradients
from foothill.reference._gru import _sigmoid
from foothill.reference._streaming import Floats, _wide


def _softmax(logits: ArrayLike) -> Floats:
    x = _wide(logits)
    powers: Floats = np.exp(x - x.max(-1, keepdims=True) + 0 * x)
    shares: Floats = powers / powers.sum(-1, keepdims=True)
    return shares


def _softmax_backward(grad: Floats, logits: ArrayLike) -> Floats:
    shares = _softmax(logits)
    result: Floats = (grad - (grad * shares).sum(-1, keepdims=True)) * shares
    return result


def _sinkhorn_steps(logits: ArrayLike, iters: int, eps: float) -> list[tuple[int, Floats, Floats]]:
    """The axis, the sums and the result of each division."""
    matrix, steps = _softmax(logits) + eps, []
    for axis in [-2, *[-1, -2] * (iters - 1)]:
        sums = matrix.sum(axis, keepdims=True) + eps
        matrix = matrix / sums
        steps.append((axis, sums, matrix))
    return steps


def mhc_sinkhorn(logits: ArrayLike, iters: int = 20, eps: float = 1e-6) -> Floats:
    return _sinkhorn_steps(logits, iters, eps)[-1][2]


def mhc_sinkhorn_backward(
    grad_out: ArrayLike, logits: ArrayLike, iters: int = 20, eps: float = 1e-6
) -> Floats:
    grad = _wide(grad_out)
    for axis, sums, matrix in reversed(_sinkhorn_steps(logits, iters, eps)):
        grad = (grad - (grad * matrix).sum(axis, keepdims=True)) / sums
    return _softmax_backward(grad, logits)


def _permutation_matrices(logits: ArrayLike) -> Floats:
    n = next(n for n in itertools.count(1) if math.factorial(n) >= np.shape(logits)[-1])
    matrices: Floats = np.eye(n)[list(itertools.permutations(range(n)))]
    return matrices


def mhc_permutations(logits: ArrayLike) -> Floats:
    return np.tensordot(_softmax(logits), _permutation_matrices(logits), 1)


def mhc_permutations_backward(grad_out: ArrayLike, logits: ArrayLike) -> Floats:
    grad = np.einsum("...ij,pij->...p", _wide(grad_out), _permutation_matrices(logits))
    return _softmax_backward(grad, logits)


class _Pre:
    def __init__(
        self,
        x: ArrayLike,
        phi: ArrayLike,
        alpha: ArrayLike,
        bias: ArrayLike,
        gamma: ArrayLike | None,
        norm_eps: float,
    ) -> None:
        self.x = _wide(x)
        self.n = n = self.x.shape[-2]
        self.size = max(n * self.x.shape[-1], 1)
        self.phi = _wide(phi).reshape(len(_wide(bias)), *self.x.shape[-2:])
        self.gamma = np.ones(self.x.shape[-2:]) if gamma is None else _wide(gamma)
        self.parts = len(_wide(alpha))
        self.part = np.minimum(np.arange(len(self.phi)) // n, 2)
        self.alpha = _wide(alpha)[self.part]
        self.inv_rms = ((self.x**2).sum((-2, -1))[..., None] / self.size + norm_eps) ** -0.5
        self.normalized = np.einsum("...id,fid->...f", self.x * self.gamma, self.phi) * self.inv_rms
        u = self.alpha * self.normalized + _wide(bias)
        self.sigmoids, self.logits = _sigmoid(u[..., : 2 * n]), u[..., 2 * n :]
        if self.parts == 3 and len(self.phi) == n * (n + 2):
            self.logits = self.logits.reshape(*u.shape[:-1], n, n)


def mhc_pre_sinkhorn(
    x: ArrayLike,
    phi: ArrayLike,
    alpha: ArrayLike,
    bias: ArrayLike,
    gamma: ArrayLike | None = None,
    *,
    premix: ArrayLike | None = None,
    iters: int | None = 20,
    norm_eps: float = 1e-6,
    hc_eps: float = 1e-6,
) -> tuple[Any, ...]:
    p = _Pre(x, phi, alpha, bias, gamma, norm_eps)
    h_pre = p.sigmoids[..., : p.n] + hc_eps
    h_in = np.einsum("...i,...id->...d", h_pre if premix is None else _wide(premix), p.x)
    h_post = 2 * p.sigmoids[..., p.n :] + (hc_eps if p.parts == 2 else 0)
    h_res = p.logits if iters is None else mhc_sinkhorn(p.logits, iters, hc_eps)
    results = h_in, h_post if p.parts > 1 else None, h_res if p.parts > 2 else None
    return results if premix is None else (*results, h_pre)


def mhc_pre(*tensors: Any, **others: Any) -> tuple[Any, ...]:
    return mhc_pre_sinkhorn(*tensors, iters=None, **others)


def mhc_pre_backward(
    grad_h_in: ArrayLike,
    grad_h_post: ArrayLike | None,
    grad_h_res: ArrayLike | None,
    x: ArrayLike,
    phi: ArrayLike,
    alpha: ArrayLike,
    bias: ArrayLike,
    gamma: ArrayLike | None = None,
    *,
    premix: ArrayLike | None = None,
    grad_h_pre: ArrayLike | None = None,
    iters: int | None = None,
    norm_eps: float = 1e-6,
    hc_eps: float = 1e-6,
) -> MhcPreGradients[Floats]:
    p = _Pre(x, phi, alpha, bias, gamma, norm_eps)
    n, of_mixing = p.n, np.einsum("...d,...id->...i", _wide(grad_h_in), p.x)
    du = np.zeros_like(p.normalized)
    du[..., :n] = of_mixing if premix is None else 0
    if grad_h_pre is not None:
        du[..., :n] += _wide(grad_h_pre)
    if grad_h_post is not None:
        du[..., n : 2 * n] = 2 * _wide(grad_h_post)
    du[..., : 2 * n] *= p.sigmoids * (1 - p.sigmoids)
    if grad_h_res is not None:
        of_logits = _wide(grad_h_res).reshape(p.logits.shape)
        if iters is not None:
            of_logits = mhc_sinkhorn_backward(of_logits, p.logits, iters, hc_eps)
        du[..., 2 * n :] = of_logits.reshape(du[..., 2 * n :].shape)

    of_mix = p.alpha * du * p.inv_rms
    through_phi = np.tensordot(of_mix, p.phi, 1)
    of_norm = (of_mix * p.normalized).sum(-1, keepdims=True) * p.inv_rms / p.size
    mixing = p.sigmoids[..., :n] + hc_eps if premix is None else _wide(premix)
    grad_x = through_phi * p.gamma - of_norm[..., None] * p.x
    tokens = tuple(range(du.ndim - 1))
    return MhcPreGradients(
        grad_x + mixing[..., None] * _wide(grad_h_in)[..., None, :],
        np.tensordot(of_mix, p.x * p.gamma, (tokens, tokens)).reshape(np.shape(phi)),
        np.bincount(p.part, (du * p.normalized).sum(tokens)).astype(np.float64),
        du.sum(tokens),
        None if gamma is None else (p.x * through_phi).sum(tokens),
        None if premix is None else of_mixing,
    )


def _or_identity(h_res: ArrayLike | None, h_post: ArrayLike) -> Floats:
    return np.eye(np.shape(h_post)[-1]) if h_res is None else _wide(h_res)


def mhc_post(x: ArrayLike, h_res: ArrayLike | None, h_out: ArrayLike, h_post: ArrayLike) -> Floats:
    mixed: Floats = np.einsum("...ij,...id->...jd", _or_identity(h_res, h_post), _wide(x))
    return mixed + _wide(h_post)[..., None] * _wide(h_out)[..., None, :]


def mhc_post_backward(
    grad_out: ArrayLike, x: ArrayLike, h_res: ArrayLike | None, h_out: ArrayLike, h_post: ArrayLike
) -> MhcPostGradients[Floats]:
    grad = _wide(grad_out)
    return MhcPostGradients(
        np.einsum("...ij,...jd->...id", _or_identity(h_res, h_post), grad),
        None if h_res is None else np.einsum("...id,...jd->...ij", _wide(x), grad),
        np.einsum("...j,...jd->...d", _wide(h_post), grad),
        np.einsum("...d,...jd->...j", _wide(h_out), grad),
    )


def mhc_post_pre(
    x: ArrayLike,
    h_res: ArrayLike | None,
    h_out: ArrayLike,
    h_post: ArrayLike,
    *tensors: Any,
    **others: Any,
) -> tuple[Any, ...]:
    """The second call sees the streams rounded to the dtype of `x`, as it would on its own."""
    streams = mhc_post(x, h_res, h_out, h_post)
    return streams, *mhc_pre_sinkhorn(streams.astype(np.asarray(x).dtype), *tensors, **others)
