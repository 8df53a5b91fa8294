"""The GRU's operators of `torch.ops.foothill`."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from foothill.torch import _composite
from foothill.torch._operator import Operator, Spec, empty, has_kernels, quick_apply

_INPUTS = "Tensor x, Tensor[] params, Tensor? hx, Tensor? batch_sizes"
_OPTIONS = "int num_layers, bool bias, bool bidirectional, bool batch_first"


def _fake(
    specs: Sequence[Spec],
    x: Tensor,
    params: Sequence[Tensor],
    hx: Tensor | None,
    batch_sizes: Tensor | None,
    num_layers: int,
    _bias: bool,
    bidirectional: bool,
    batch_first: bool,
) -> tuple[Tensor, ...]:
    outer, hidden, directions = list(x.shape[:-1]), params[1].shape[1], 1 + bidirectional
    time_major = outer[::-1] if batch_first else outer
    batch: Any = time_major[-1]
    if batch_sizes is not None:
        batch = torch.library.get_ctx().new_dynamic_size() if hx is None else hx.shape[1]
    slots = num_layers * directions
    shapes = [
        [*outer, directions * hidden],
        [slots, batch, hidden],
        [5 * slots, *time_major, hidden],
    ]
    return tuple(empty(x, spec, shape) for spec, shape in zip(specs, shapes, strict=False))


def _fake_backward(
    specs: Sequence[Spec],
    _grad_output: object,
    _grad_hy: object,
    x: Tensor,
    params: Sequence[Tensor],
    hx: Tensor | None,
    *others: object,
) -> list[Tensor]:
    wanted = [*params, *([x] if others[-1] else []), *([] if hx is None else [hx])]
    return [empty(x, spec, tensor.shape) for spec, tensor in zip(specs, wanted, strict=True)]


class Gru(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        options: Sequence[Any],
        batch_sizes: Tensor | None,
        x: Tensor,
        hx: Tensor | None,
        *params: Tensor,
    ) -> tuple[Tensor, Tensor]:
        output, hy, saved = GRU_TRAIN(x, params, hx, batch_sizes, *options)
        context.save_for_backward(x, hx, batch_sizes, saved, *params)
        context.set_materialize_grads(False)
        context.options, context.output_shape = options, output.shape
        return output, hy

    @staticmethod
    def backward(context: Any, *grads: Tensor | None) -> tuple[Tensor | None, ...]:
        grad_output, grad_hy = grads
        x, hx, batch_sizes, saved, *params = context.saved_tensors
        if grad_output is None:
            grad_output = x.new_zeros(()).expand(context.output_shape)
        wants_x = context.needs_input_grad[2]
        gradients = GRU_BACKWARD(
            grad_output, grad_hy, x, params, hx, batch_sizes, saved, *context.options, wants_x
        )
        grad_hx = None if hx is None else gradients.pop()
        return None, None, gradients.pop() if wants_x else None, grad_hx, *gradients


_apply = quick_apply(Gru)


def _record(
    x: Tensor,
    params: Sequence[Tensor],
    hx: Tensor | None,
    batch_sizes: Tensor | None,
    *options: Any,
) -> Any:
    if isinstance(x, Tensor) and not has_kernels(x):
        return GRU.checked_composite(x, params, hx, batch_sizes, *options)
    return _apply(options, batch_sizes, x, hx, *params)


GRU: Operator = Operator(
    f"gru({_INPUTS}, {_OPTIONS}) -> (Tensor, Tensor)",
    fake=_fake,
    composite=_composite.gru,
    record=_record,
)
GRU_TRAIN = Operator(
    f"gru_train({_INPUTS}, {_OPTIONS}) -> (Tensor, Tensor, Tensor)",
    fake=_fake,
    refuses_gradients=True,
)
GRU_BACKWARD = Operator(
    f"gru_backward(Tensor grad_output, Tensor? grad_hy, {_INPUTS}, Tensor saved, {_OPTIONS},"
    " bool wants_grad_x) -> Tensor[]",
    fake=_fake_backward,
    composite=_composite.gru_backward,
)
