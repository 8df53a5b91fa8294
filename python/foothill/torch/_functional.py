"""The public functions. Each first tries the kernel directly, since a tiny call is all overhead."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling

from foothill._types import (
    Approximate,
    FloatName,
    Margins,
    NumpyDType,
    QuantDType,
    Quantized,
    QuantMode,
    dtype_name,
)
from foothill.torch import _gru_ops, _ops
from foothill.torch._delivery import deliver, deliver_all
from foothill.torch._operator import KERNEL_DTYPES, autocasts, direct

# Below this many elements, PyTorch's own autograd node saves more than a faster kernel does.
# In float32 both kernels run at the speed of the cache for as long as they fit it.
_SMALL_FOR_AUTOGRAD = {torch.float32: 1 << 22, torch.float16: 1 << 17, torch.bfloat16: 1 << 16}
# On a GPU the node's time hides that of the kernels, until they outlast it.
_SMALL_ON_GPU = dict.fromkeys(_SMALL_FOR_AUTOGRAD, 1 << 24)
_PLAIN_TYPES = (Tensor, torch.nn.Parameter)
_own_leaky_relu = torch._C._nn.leaky_relu


def _integers(values: Any) -> list[int]:
    """Flatten a sequence or array of integers or pairs."""
    items = values.tolist() if hasattr(values, "tolist") else values
    return [n for item in items for n in (item if isinstance(item, (list, tuple)) else [item])]


def leaky_relu(x: Tensor, negative_slope: float = 0.01, *, out: Tensor | None = None) -> Tensor:
    """Return `x` where it is positive, and `negative_slope * x` elsewhere. `out` may be `x`."""
    if not is_dynamo_compiling():
        # Comparing a tracer's size would fail, or leave a guard on it.
        if (
            out is None
            and type(x) in _PLAIN_TYPES
            and x.requires_grad
            and type(size := x.numel()) is int
            and size < (_SMALL_ON_GPU if x.is_cuda else _SMALL_FOR_AUTOGRAD).get(x.dtype, 0)
        ):
            return _own_leaky_relu(x, negative_slope)
        result: Tensor | None = direct.leaky_relu(x, negative_slope, out)
        if result is not None:
            return result
    return deliver("leaky_relu", _ops.LEAKY_RELU(x, negative_slope), out)


def geglu(
    x: Tensor,
    dim: int = -1,
    approximate: Approximate = "none",
    activate_left: bool = False,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """Halve axis `dim` and return `left * GELU(right)`, or the reverse if `activate_left`."""
    if not is_dynamo_compiling():
        result: Tensor | None = direct.geglu(x, dim, approximate, activate_left, out)
        if result is not None:
            return result
    return deliver("geglu", _ops.GEGLU(x, dim, approximate, activate_left), out)


def gated_gelu(
    gate: Tensor, linear: Tensor, approximate: Approximate = "none", *, out: Tensor | None = None
) -> Tensor:
    """Return `GELU(gate) * linear`: GeGLU for two separate projections of one shape."""
    if not is_dynamo_compiling():
        result: Tensor | None = direct.gated_gelu(gate, linear, approximate, out)
        if result is not None:
            return result
    return deliver("gated_gelu", _ops.GATED_GELU(gate, linear, approximate), out)


def swiglu(x: Tensor, dim: int = -1, *, out: Tensor | None = None) -> Tensor:
    """Halve axis `dim` and return `SiLU(left) * right`."""
    if not is_dynamo_compiling():
        result: Tensor | None = direct.swiglu(x, dim, out)
        if result is not None:
            return result
    return deliver("swiglu", _ops.SWIGLU(x, dim), out)


def dynamic_quant(
    x: Tensor,
    smooth_scales: Tensor | None = None,
    group_index: Tensor | None = None,
    *,
    dtype: QuantDType | torch.dtype | NumpyDType = "int8",
    symmetric: bool = True,
    mode: QuantMode = "per_token",
    hifloat8_max: float = 0.0,
    out: tuple[Tensor | None, ...] | None = None,
) -> Quantized[Tensor]:
    """Quantise `x * smooth_scales`, so that it is about `(values - offset) * scale`.

    See `foothill.dynamic_quant` for the arguments. No gradient flows through the results.
    """
    if not is_dynamo_compiling():
        result = direct.dynamic_quant(
            x, smooth_scales, group_index, dtype, symmetric, mode, hifloat8_max, out
        )
        if result is not None:
            return tuple.__new__(Quantized, result)
    results = _ops.DYNAMIC_QUANT(
        x, smooth_scales, group_index, dtype_name(dtype), symmetric, mode, hifloat8_max
    )
    return Quantized(*deliver_all("dynamic_quant", results, out, least=2))


def dequantize(
    values: Tensor,
    scale: Tensor,
    offset: Tensor | None = None,
    *,
    dtype: QuantDType | torch.dtype | NumpyDType | None = None,
    mode: QuantMode = "per_token",
    out_dtype: FloatName | torch.dtype | NumpyDType = "float32",
    out: Tensor | None = None,
) -> Tensor:
    """Return `(values - offset) * scale`. Only uint8 `values` need the `dtype` that made them."""
    if not is_dynamo_compiling():
        result: Tensor | None = direct.dequantize(
            values, scale, offset, dtype, mode, out_dtype, out
        )
        if result is not None:
            return result
    if isinstance(out, Tensor) and out.dtype in KERNEL_DTYPES:
        out_dtype = out.dtype
    return deliver(
        "dequantize",
        _ops.DEQUANTIZE(values, scale, offset, dtype_name(dtype), mode, dtype_name(out_dtype)),
        out,
    )


def space_to_batch(
    x: Tensor, block_shape: Sequence[int], paddings: Margins, *, out: Tensor | None = None
) -> Tensor:
    """Pad `x[batch, spatial..., rest...]`, and move each position within a block to its own batch.

    `paddings` holds `(before, after)` for each spatial axis.
    """
    if not is_dynamo_compiling():
        result: Tensor | None = direct.space_to_batch(x, block_shape, paddings, out)
        if result is not None:
            return result
    return deliver(
        "space_to_batch", _ops.SPACE_TO_BATCH(x, _integers(block_shape), _integers(paddings)), out
    )


def batch_to_space(
    x: Tensor, block_shape: Sequence[int], crops: Margins, *, out: Tensor | None = None
) -> Tensor:
    """Undo `space_to_batch`: interleave the batches, and cut `(before, after)` from each axis."""
    if not is_dynamo_compiling():
        result: Tensor | None = direct.batch_to_space(x, block_shape, crops, out)
        if result is not None:
            return result
    return deliver(
        "batch_to_space", _ops.BATCH_TO_SPACE(x, _integers(block_shape), _integers(crops)), out
    )


def gru(
    x: Tensor,
    params: Sequence[Tensor],
    hx: Tensor | None = None,
    batch_sizes: Tensor | None = None,
    *,
    num_layers: int = 1,
    bias: bool = True,
    bidirectional: bool = False,
    batch_first: bool = False,
    out: tuple[Tensor, Tensor] | None = None,
) -> tuple[Tensor, Tensor]:
    """Run a GRU over `x[steps, batch, input]`, and return `(output, hy)`.

    `params` are those of an `nn.GRU`, in order. With `batch_sizes`, `x` is a PackedSequence's data.
    """
    if autocasts():
        params = [param.to(x.dtype) for param in params]
        hx = None if hx is None else hx.to(x.dtype)
    arguments = x, params, hx, batch_sizes, num_layers, bias, bidirectional, batch_first
    if not is_dynamo_compiling():
        result: tuple[Tensor, Tensor] | None = direct.gru(*arguments, out)
        if result is not None:
            return result
    output, hy = deliver_all("gru", _gru_ops.GRU(*arguments), out)
    return output, hy
