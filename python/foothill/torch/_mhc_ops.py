"""The hyper-connections' operators of `torch.ops.foothill`."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from foothill.torch import _mhc_composite as composite
from foothill.torch._operator import Operator, Spec, alone, empty, quick_apply

_PARAMETERS = "Tensor phi, Tensor alpha, Tensor bias, Tensor? gamma, Tensor? premix"
_OPTIONS = "int? iters, float norm_eps, float hc_eps"
_POST = "Tensor x, Tensor? h_res, Tensor h_out, Tensor h_post"
_RESULTS = "Tensor, Tensor?, Tensor?, Tensor?, Tensor?, Tensor?"

Specs = Sequence[Spec | None]


def _fakes(specs: Specs, model: Tensor, shapes: Sequence[Any]) -> tuple[Tensor | None, ...]:
    return tuple(
        None
        if spec is None or shape is None
        else model.new_empty(shape, dtype=getattr(torch, spec[0]))
        for spec, shape in zip(specs, shapes, strict=True)
    )


def _fake_gradients(specs: Specs, inputs: Sequence[Any]) -> tuple[Tensor | None, ...]:
    return _fakes(specs, inputs[0], [None if tensor is None else tensor.shape for tensor in inputs])


def _fake_pre(
    specs: Specs, x: Tensor, phi: Tensor, alpha: Tensor, *_: object
) -> tuple[Tensor | None, ...]:
    # The form may rest on symbolic lengths, which the core sees as unknown.
    *tokens, n, width = x.shape
    rows, parts = phi.shape[0], alpha.shape[0]
    h_post = [*tokens, n] if parts > 1 else None
    h_res = None
    if parts > 2:
        h_res = [*tokens, n, n] if rows == n * (n + 2) else [*tokens, rows - 2 * n]
    return _fakes(
        specs, x, [[*tokens, width], h_post, h_res, [*tokens, n], [*tokens, rows], tokens]
    )


def _fake_post_pre(specs: Specs, x: Tensor, *others: Any) -> tuple[Tensor | None, ...]:
    return x.new_empty(x.shape), *_fake_pre(specs[1:], x, *others[3:])


def _fake_permutations(spec: Spec, logits: Tensor) -> Tensor:
    n = composite.streams_of_permutations(logits.shape[-1])
    return empty(logits, spec, [*logits.shape[:-1], n, n])


def _save_pre(context: Any, tensors: Sequence[Any], options: Sequence[Any]) -> None:
    context.save_for_backward(*tensors)
    context.set_materialize_grads(False)
    context.options = options


def _pre_gradients(context: Any, saved: Sequence[Any], grads: Sequence[Any], first: int) -> Any:
    """`saved` is h_mix, inv_rms and the inputs. `first` is the position of the argument phi."""
    grad_h_in, *others = grads
    if grad_h_in is None:
        x = saved[2]
        grad_h_in = x.new_zeros(()).expand(*x.shape[:-2], x.shape[-1])
    needs = context.needs_input_grad
    wants_phi = needs[first] or needs[first + 3]
    return PRE_BACKWARD(grad_h_in, *others, *saved, *context.options, wants_phi)


class MhcPre(torch.autograd.Function):
    """With `passes_x`, x is a last result. Its gradient then joins the others inside the kernel."""

    @staticmethod
    def forward(context: Any, passes_x: bool, options: Sequence[Any], *inputs: Any) -> Any:
        *results, h_mix, inv_rms = PRE(*inputs, *options, True)
        _save_pre(context, (h_mix, inv_rms, *inputs), options)
        return *results, inputs[0] if passes_x else None

    @staticmethod
    def backward(context: Any, *grads: Tensor | None) -> Any:
        return None, None, *_pre_gradients(context, context.saved_tensors, grads, 3)


class MhcPostPre(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, options: Sequence[Any], *inputs: Any) -> Any:
        streams, *results, h_mix, inv_rms = POST_PRE(*inputs, *options, True)
        _save_pre(context, (*inputs[:4], h_mix, inv_rms, streams, *inputs[4:]), options)
        return streams, *results

    @staticmethod
    def backward(context: Any, *grads: Tensor | None) -> Any:
        saved = context.saved_tensors
        grad_streams, *of_pre = _pre_gradients(context, saved[4:], (*grads[1:], grads[0]), 5)
        return None, *POST_BACKWARD(grad_streams, *saved[:4]), *of_pre


apply_pre = quick_apply(MhcPre)
_apply_post_pre = quick_apply(MhcPostPre)


def _record_pre(*arguments: Any) -> Any:
    if arguments[-1]:
        return PRE.checked_composite(*arguments)
    return *apply_pre(False, arguments[6:9], *arguments[:6]), None


def _record_post_pre(*arguments: Any) -> Any:
    if arguments[-1]:
        return POST_PRE.checked_composite(*arguments)
    return *_apply_post_pre(arguments[9:12], *arguments[:9]), None, None


PRE_BACKWARD = Operator(
    "mhc_pre_backward(Tensor grad_h_in, Tensor? grad_h_post, Tensor? grad_h_res,"
    " Tensor? grad_h_pre, Tensor? grad_x_post, Tensor h_mix, Tensor inv_rms, Tensor x,"
    f" {_PARAMETERS}, {_OPTIONS}, bool wants_phi)"
    " -> (Tensor, Tensor?, Tensor, Tensor, Tensor?, Tensor?)",
    fake=lambda specs, *arguments: _fake_gradients(specs, arguments[7:13]),
    composite=composite.pre_backward,
)
PRE: Operator = Operator(
    f"mhc_pre(Tensor x, {_PARAMETERS}, {_OPTIONS}, bool saves) -> ({_RESULTS})",
    fake=_fake_pre,
    composite=composite.pre,
    record=_record_pre,
)
POST_BACKWARD = Operator(
    f"mhc_post_backward(Tensor grad_out, {_POST}) -> (Tensor, Tensor?, Tensor, Tensor)",
    fake=lambda specs, _, *inputs: _fake_gradients(specs, inputs),
    composite=composite.post_backward,
)
POST = Operator(
    f"mhc_post({_POST}) -> Tensor",
    fake=lambda spec, x, *_: empty(x, spec, x.shape),
    composite=composite.post,
    backward=POST_BACKWARD,
)
POST_PRE: Operator = Operator(
    f"mhc_post_pre({_POST}, {_PARAMETERS}, {_OPTIONS}, bool saves) -> (Tensor, {_RESULTS})",
    fake=_fake_post_pre,
    composite=composite.post_pre,
    record=_record_post_pre,
)

SINKHORN_BACKWARD = Operator(
    "mhc_sinkhorn_backward(Tensor grad_out, Tensor logits, int iters, float eps) -> Tensor",
    fake=lambda spec, _, logits, *attributes: empty(logits, spec, logits.shape),
    composite=composite.sinkhorn_backward,
)
SINKHORN = Operator(
    "mhc_sinkhorn(Tensor logits, int iters, float eps) -> Tensor",
    fake=lambda spec, logits, *_: empty(logits, spec, logits.shape),
    composite=composite.sinkhorn,
    backward=alone(SINKHORN_BACKWARD),
)
PERMUTATIONS_BACKWARD = Operator(
    "mhc_permutations_backward(Tensor grad_out, Tensor logits) -> Tensor",
    fake=lambda spec, _, logits: empty(logits, spec, logits.shape),
    composite=composite.permutations_backward,
)
PERMUTATIONS = Operator(
    "mhc_permutations(Tensor logits) -> Tensor",
    fake=_fake_permutations,
    composite=composite.permutations,
    backward=alone(PERMUTATIONS_BACKWARD),
)
