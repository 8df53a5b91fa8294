"""The operators of `torch.ops.foothill`."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from foothill._types import dtype_name
from foothill.torch import _composite
from foothill.torch._operator import Operator, Spec, alone, empty


def _fake_like(spec: Spec, x: Tensor, *_: object) -> Tensor:
    return torch.empty_like(x)


def _fake_leaky_relu_backward(spec: Spec, grad_out: Tensor, x: Tensor, _: float) -> Tensor:
    result = empty(x, spec, torch.broadcast_shapes(grad_out.shape, x.shape))
    return torch.empty_like(x) if (result.shape, result.dtype) == (x.shape, x.dtype) else result


def _fake_half(spec: Spec, x: Tensor, dim: int, *_: object) -> Tensor:
    shape = list(x.shape)
    shape[dim] //= 2
    return empty(x, spec, shape)


def _with_backward(
    schema: str, fake: Callable[..., Any], composite: Callable[..., Tensor]
) -> tuple[Operator, Operator]:
    """An operator of one tensor, and its `_backward`, which takes `grad_out` and its arguments."""

    def gradient(grad_out: Tensor, x: Tensor, *attributes: object) -> Any:
        return _composite.gradients_of(lambda x: [composite(x, *attributes)], [x], [grad_out])[0]

    backward = Operator(
        schema.replace("(", "_backward(Tensor grad_out, ", 1),
        fake=lambda spec, _, x, *attributes: empty(x, spec, x.shape),
        composite=gradient,
    )
    forward = Operator(schema, fake=fake, composite=composite, backward=alone(backward))
    return forward, backward


_PACKED = {"int4": 2, "int32": 8}


def _fake_dynamic_quant(
    specs: Sequence[Spec | None],
    x: Tensor,
    _smooth: object,
    _groups: object,
    dtype: str,
    _symmetric: bool,
    mode: str,
    _max: float,
) -> tuple[Tensor | None, ...]:
    *outer, rows, columns = x.shape
    sets = {"per_token": [*outer, rows], "per_channel": [*outer, columns], "per_tensor": [1]}[mode]
    shapes = [[*outer, rows, columns // _PACKED.get(dtype, 1)], sets, sets]
    return tuple(spec and empty(x, spec, shape) for spec, shape in zip(specs, shapes, strict=True))


def _fake_dequantize(
    spec: Spec, values: Tensor, _scale: object, _offset: object, dtype: str | None, *_: object
) -> Tensor:
    packed = _PACKED.get(dtype or str(dtype_name(values.dtype)), 1)
    return empty(values, spec, [*values.shape[:-1], values.shape[-1] * packed])


def _fake_space_to_batch(
    spec: Spec, x: Tensor, blocks: Sequence[int], paddings: Sequence[int]
) -> Tensor:
    shape: list[Any] = [x.shape[0] * math.prod(blocks), *x.shape[1:]]
    for i, block in enumerate(blocks):
        shape[1 + i] = (shape[1 + i] + paddings[2 * i] + paddings[2 * i + 1]) // block
    return empty(x, spec, shape)


def _fake_batch_to_space(
    spec: Spec, x: Tensor, blocks: Sequence[int], crops: Sequence[int]
) -> Tensor:
    shape: list[Any] = [x.shape[0] // math.prod(blocks), *x.shape[1:]]
    for i, block in enumerate(blocks):
        shape[1 + i] = shape[1 + i] * block - crops[2 * i] - crops[2 * i + 1]
    return empty(x, spec, shape)


LEAKY_RELU_BACKWARD = Operator(
    "leaky_relu_backward(Tensor grad_out, Tensor x, float negative_slope) -> Tensor",
    fake=_fake_leaky_relu_backward,
    composite=_composite.leaky_relu_backward,
)
LEAKY_RELU = Operator(
    "leaky_relu(Tensor x, float negative_slope) -> Tensor",
    fake=_fake_like,
    composite=functional.leaky_relu,
    backward=alone(LEAKY_RELU_BACKWARD),
)

GEGLU, GEGLU_BACKWARD = _with_backward(
    "geglu(Tensor x, int dim, str approximate, bool activate_left) -> Tensor",
    _fake_half,
    _composite.geglu,
)

GATED_GELU_BACKWARD = Operator(
    "gated_gelu_backward(Tensor grad_out, Tensor gate, Tensor linear, str approximate)"
    " -> (Tensor, Tensor)",
    fake=lambda specs, _, gate, *others: tuple(_fake_like(spec, gate) for spec in specs),
    composite=_composite.gated_gelu_backward,
)
GATED_GELU = Operator(
    "gated_gelu(Tensor gate, Tensor linear, str approximate) -> Tensor",
    fake=_fake_like,
    composite=_composite.gated_gelu,
    backward=GATED_GELU_BACKWARD,
    promotes=True,
)

SWIGLU, SWIGLU_BACKWARD = _with_backward(
    "swiglu(Tensor x, int dim) -> Tensor", _fake_half, _composite.swiglu
)

DYNAMIC_QUANT = Operator(
    "dynamic_quant(Tensor x, Tensor? smooth_scales, Tensor? group_index, str dtype, bool symmetric,"
    " str mode, float hifloat8_max) -> (Tensor, Tensor, Tensor?)",
    fake=_fake_dynamic_quant,
    promotes=True,
)
DEQUANTIZE = Operator(
    "dequantize(Tensor values, Tensor scale, Tensor? offset, str? dtype, str mode, str out_dtype)"
    " -> Tensor",
    fake=_fake_dequantize,
    refuses_gradients=True,
)

SPACE_TO_BATCH: Operator = Operator(
    "space_to_batch(Tensor x, int[] block_shape, int[] paddings) -> Tensor",
    fake=_fake_space_to_batch,
    composite=_composite.space_to_batch,
    backward=lambda grad, _, *blocks: (BATCH_TO_SPACE(grad, *blocks),),
    saves_inputs=False,
)
BATCH_TO_SPACE: Operator = Operator(
    "batch_to_space(Tensor x, int[] block_shape, int[] crops) -> Tensor",
    fake=_fake_batch_to_space,
    composite=_composite.batch_to_space,
    backward=lambda grad, _, *blocks: (SPACE_TO_BATCH(grad, *blocks),),
    saves_inputs=False,
)
