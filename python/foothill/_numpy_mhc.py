"""The NumPy front of the hyper-connections."""

from numpy.typing import ArrayLike

from foothill._binding import numpy as kernels
from foothill._numpy import Array
from foothill._types import MhcPostGradients, MhcPreGradients


def mhc_pre(
    x: ArrayLike,
    phi: ArrayLike,
    alpha: ArrayLike,
    bias: ArrayLike,
    gamma: ArrayLike | None = None,
    *,
    norm_eps: float = 1e-6,
    hc_eps: float = 1e-6,
    out: tuple[Array | None, ...] | None = None,
) -> tuple[Array, ...]:
    """Collapse the streams `x[..., n, D]`, and return `(h_in, h_post, h_res)`.

    `h_res` holds logits, for `mhc_sinkhorn` or, if `phi` has n! + 2n rows, `mhc_permutations`.
    It is None if `alpha` has length 2, and so is `h_post` for length 1.
    """
    results: tuple[Array, ...] = kernels.mhc_pre(
        x, phi, alpha, bias, gamma, None, None, norm_eps, hc_eps, False, out
    )
    return results[:3]


def mhc_pre_sinkhorn(
    x: ArrayLike,
    phi: ArrayLike,
    alpha: ArrayLike,
    bias: ArrayLike,
    gamma: ArrayLike | None = None,
    *,
    premix: ArrayLike | None = None,
    iters: int = 20,
    norm_eps: float = 1e-6,
    hc_eps: float = 1e-6,
    out: tuple[Array | None, ...] | None = None,
) -> tuple[Array, ...]:
    """`mhc_pre`, with `mhc_sinkhorn` applied to its `h_res`.

    A `premix[..., n]` mixes `h_in` in place of `h_pre`, which is then a fourth result.
    """
    results: tuple[Array, ...] = kernels.mhc_pre_sinkhorn(
        x, phi, alpha, bias, gamma, premix, iters, norm_eps, hc_eps, False, out
    )
    return results[: 3 if premix is None else 4]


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
) -> MhcPreGradients[Array]:
    """Return the gradients of `mhc_pre`, or with `iters` those of `mhc_pre_sinkhorn`.

    It runs the forward again. A gradient of None is zero.
    """
    forward = x, phi, alpha, bias, gamma, premix, iters, norm_eps, hc_eps
    saved = kernels.mhc_pre(*forward, True, None)[4:]
    grads = grad_h_in, grad_h_post, grad_h_res, grad_h_pre, None
    return MhcPreGradients(*kernels.mhc_pre_backward(*grads, *saved, *forward, True, None))


def mhc_post(
    x: ArrayLike,
    h_res: ArrayLike | None,
    h_out: ArrayLike,
    h_post: ArrayLike,
    *,
    out: Array | None = None,
) -> Array:
    """Return the new streams: `h_post[j] * h_out` plus the sum over i of `h_res[i, j] * x[i]`.

    An `h_res` of None is the identity. `out` may be `x`.
    """
    result: Array = kernels.mhc_post(x, h_res, h_out, h_post, out)
    return result


def mhc_post_backward(
    grad_out: ArrayLike, x: ArrayLike, h_res: ArrayLike | None, h_out: ArrayLike, h_post: ArrayLike
) -> MhcPostGradients[Array]:
    """Return the gradients of `mhc_post`."""
    return MhcPostGradients(*kernels.mhc_post_backward(grad_out, x, h_res, h_out, h_post, None))


def mhc_post_pre(
    x: ArrayLike,
    h_res: ArrayLike | None,
    h_out: ArrayLike,
    h_post: ArrayLike,
    phi: ArrayLike,
    alpha: ArrayLike,
    bias: ArrayLike,
    gamma: ArrayLike | None = None,
    *,
    premix: ArrayLike | None = None,
    iters: int | None = 20,
    norm_eps: float = 1e-6,
    hc_eps: float = 1e-6,
    out: tuple[Array | None, ...] | None = None,
) -> tuple[Array, ...]:
    """`mhc_post` and then `mhc_pre_sinkhorn` of its result, while that is in the cache.

    Returns the new streams, then the second call's results. With `iters=None` that is `mhc_pre`.
    """
    results: tuple[Array, ...] = kernels.mhc_post_pre(
        x,
        h_res,
        h_out,
        h_post,
        phi,
        alpha,
        bias,
        gamma,
        premix,
        iters,
        norm_eps,
        hc_eps,
        False,
        out,
    )
    return results[: 4 if premix is None else 5]


def mhc_sinkhorn(
    logits: ArrayLike, iters: int = 20, eps: float = 1e-6, *, out: Array | None = None
) -> Array:
    """Make each matrix of `logits[..., n, n]` nearly doubly stochastic."""
    result: Array = kernels.mhc_sinkhorn(logits, iters, eps, out)
    return result


def mhc_sinkhorn_backward(
    grad_out: ArrayLike,
    logits: ArrayLike,
    iters: int = 20,
    eps: float = 1e-6,
    *,
    out: Array | None = None,
) -> Array:
    """Return the gradient of `mhc_sinkhorn`."""
    result: Array = kernels.mhc_sinkhorn_backward(grad_out, logits, iters, eps, out)
    return result


def mhc_permutations(logits: ArrayLike, *, out: Array | None = None) -> Array:
    """Mix the n! permutation matrices by the softmax of `logits[..., n!]`, into `[..., n, n]`."""
    result: Array = kernels.mhc_permutations(logits, out)
    return result


def mhc_permutations_backward(
    grad_out: ArrayLike, logits: ArrayLike, *, out: Array | None = None
) -> Array:
    """Return the gradient of `mhc_permutations`."""
    result: Array = kernels.mhc_permutations_backward(grad_out, logits, out)
    return result
