"""The public functions of the hyper-connections."""

from typing import Any

from torch import Tensor
from torch.compiler import is_dynamo_compiling

from foothill.torch import _mhc_ops
from foothill.torch._delivery import deliver, deliver_all
from foothill.torch._operator import Operator, autocasts, direct


def _several(
    op: Operator, name: str, arguments: tuple[Any, ...], count: int, out: Any
) -> tuple[Tensor, ...]:
    """Call an operator whose first `count` results are wanted."""
    if not is_dynamo_compiling():
        results: tuple[Tensor, ...] | None = getattr(direct, name)(*arguments, False, out)
        if results is not None:
            return results[:count]
    return tuple(deliver_all(name, op(*arguments, False)[:count], out))


def _wide(coefficients: Any) -> Any:
    """Under autocast, whatever computed them may have narrowed them."""
    return (
        coefficients.float() if autocasts() and isinstance(coefficients, Tensor) else coefficients
    )


def _post_inputs(x: Tensor, h_res: Tensor | None, h_out: Tensor, h_post: Tensor) -> tuple[Any, ...]:
    if autocasts():
        return x, _wide(h_res), h_out.to(x.dtype), _wide(h_post)
    return x, h_res, h_out, h_post


def mhc_pre(
    x: Tensor,
    phi: Tensor,
    alpha: Tensor,
    bias: Tensor,
    gamma: Tensor | None = None,
    *,
    norm_eps: float = 1e-6,
    hc_eps: float = 1e-6,
    out: tuple[Tensor | None, ...] | None = None,
) -> tuple[Tensor, ...]:
    """Collapse the streams `x[..., n, D]`, and return `(h_in, h_post, h_res)`.

    `h_res` holds logits, for `mhc_sinkhorn` or, if `phi` has n! + 2n rows, `mhc_permutations`.
    It is None if `alpha` has length 2, and so is `h_post` for length 1.
    """
    arguments = x, phi, alpha, bias, gamma, None, None, norm_eps, hc_eps
    return _several(_mhc_ops.PRE, "mhc_pre", arguments, 3, out)


def mhc_pre_sinkhorn(
    x: Tensor,
    phi: Tensor,
    alpha: Tensor,
    bias: Tensor,
    gamma: Tensor | None = None,
    *,
    premix: Tensor | None = None,
    iters: int = 20,
    norm_eps: float = 1e-6,
    hc_eps: float = 1e-6,
    out: tuple[Tensor | None, ...] | None = None,
) -> tuple[Tensor, ...]:
    """`mhc_pre`, with `mhc_sinkhorn` applied to its `h_res`.

    A `premix[..., n]` mixes `h_in` in place of `h_pre`, which is then a fourth result.
    """
    if iters is None:
        raise TypeError("mhc_pre_sinkhorn: iters is None, but must be an integer")
    arguments = x, phi, alpha, bias, gamma, _wide(premix), iters, norm_eps, hc_eps
    return _several(_mhc_ops.PRE, "mhc_pre_sinkhorn", arguments, 3 if premix is None else 4, out)


def mhc_post(
    x: Tensor, h_res: Tensor | None, h_out: Tensor, h_post: Tensor, *, out: Tensor | None = None
) -> Tensor:
    """Return the new streams: `h_post[j] * h_out` plus the sum over i of `h_res[i, j] * x[i]`.

    An `h_res` of None is the identity. `out` may be `x`.
    """
    inputs = _post_inputs(x, h_res, h_out, h_post)
    if not is_dynamo_compiling():
        result: Tensor | None = direct.mhc_post(*inputs, out)
        if result is not None:
            return result
    return deliver("mhc_post", _mhc_ops.POST(*inputs), out)


def mhc_post_pre(
    x: Tensor,
    h_res: Tensor | None,
    h_out: Tensor,
    h_post: Tensor,
    phi: Tensor,
    alpha: Tensor,
    bias: Tensor,
    gamma: Tensor | None = None,
    *,
    premix: Tensor | None = None,
    iters: int | None = 20,
    norm_eps: float = 1e-6,
    hc_eps: float = 1e-6,
    out: tuple[Tensor | None, ...] | None = None,
) -> tuple[Tensor, ...]:
    """`mhc_post` and then `mhc_pre_sinkhorn` of its result, while that is in the cache.

    Returns the new streams, then the second call's results. With `iters=None` that is `mhc_pre`.
    """
    post = _post_inputs(x, h_res, h_out, h_post)
    arguments = *post, phi, alpha, bias, gamma, _wide(premix), iters, norm_eps, hc_eps
    return _several(_mhc_ops.POST_PRE, "mhc_post_pre", arguments, 4 if premix is None else 5, out)


def mhc_sinkhorn(
    logits: Tensor, iters: int = 20, eps: float = 1e-6, *, out: Tensor | None = None
) -> Tensor:
    """Make each matrix of `logits[..., n, n]` nearly doubly stochastic."""
    logits = _wide(logits)
    if not is_dynamo_compiling():
        result: Tensor | None = direct.mhc_sinkhorn(logits, iters, eps, out)
        if result is not None:
            return result
    return deliver("mhc_sinkhorn", _mhc_ops.SINKHORN(logits, iters, eps), out)


def mhc_permutations(logits: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Mix the n! permutation matrices by the softmax of `logits[..., n!]`, into `[..., n, n]`."""
    logits = _wide(logits)
    if not is_dynamo_compiling():
        result: Tensor | None = direct.mhc_permutations(logits, out)
        if result is not None:
            return result
    return deliver("mhc_permutations", _mhc_ops.PERMUTATIONS(logits), out)
