"""The NumPy front. Inputs are read where they lie, and results are NumPy arrays or `out`."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike, NDArray

from foothill._binding import numpy as kernels
from foothill._types import (
    Approximate,
    FloatName,
    GruGradients,
    Margins,
    NumpyDType,
    QuantDType,
    Quantized,
    QuantMode,
)

Array = NDArray[Any]


def leaky_relu(x: ArrayLike, negative_slope: float = 0.01, *, out: Array | None = None) -> Array:
    """Return `x` where it is positive, and `negative_slope * x` elsewhere. `out` may be `x`."""
    result: Array = kernels.leaky_relu(x, negative_slope, out)
    return result


def leaky_relu_backward(
    grad_out: ArrayLike, x: ArrayLike, negative_slope: float = 0.01, *, out: Array | None = None
) -> Array:
    """Return the gradient of `leaky_relu` with respect to `x`. The inputs broadcast."""
    result: Array = kernels.leaky_relu_backward(grad_out, x, negative_slope, out)
    return result


def geglu(
    x: ArrayLike,
    dim: int = -1,
    approximate: Approximate = "none",
    activate_left: bool = False,
    *,
    out: Array | None = None,
) -> Array:
    """Halve axis `dim` and return `left * GELU(right)`, or the reverse if `activate_left`."""
    result: Array = kernels.geglu(x, dim, approximate, activate_left, out)
    return result


def geglu_backward(
    grad_out: ArrayLike,
    x: ArrayLike,
    dim: int = -1,
    approximate: Approximate = "none",
    activate_left: bool = False,
    *,
    out: Array | None = None,
) -> Array:
    """Return the gradient of `geglu` with respect to `x`."""
    result: Array = kernels.geglu_backward(grad_out, x, dim, approximate, activate_left, out)
    return result


def gated_gelu(
    gate: ArrayLike,
    linear: ArrayLike,
    approximate: Approximate = "none",
    *,
    out: Array | None = None,
) -> Array:
    """Return `GELU(gate) * linear`: GeGLU for two separate projections of one shape."""
    result: Array = kernels.gated_gelu(gate, linear, approximate, out)
    return result


def gated_gelu_backward(
    grad_out: ArrayLike,
    gate: ArrayLike,
    linear: ArrayLike,
    approximate: Approximate = "none",
    *,
    out: tuple[Array, Array] | None = None,
) -> tuple[Array, Array]:
    """Return the gradients of `gated_gelu` with respect to `gate` and `linear`."""
    result: tuple[Array, Array] = kernels.gated_gelu_backward(
        grad_out, gate, linear, approximate, out
    )
    return result


def swiglu(x: ArrayLike, dim: int = -1, *, out: Array | None = None) -> Array:
    """Halve axis `dim` and return `SiLU(left) * right`."""
    result: Array = kernels.swiglu(x, dim, out)
    return result


def swiglu_backward(
    grad_out: ArrayLike, x: ArrayLike, dim: int = -1, *, out: Array | None = None
) -> Array:
    """Return the gradient of `swiglu` with respect to `x`."""
    result: Array = kernels.swiglu_backward(grad_out, x, dim, out)
    return result


def dynamic_quant(
    x: ArrayLike,
    smooth_scales: ArrayLike | None = None,
    group_index: ArrayLike | None = None,
    *,
    dtype: QuantDType | NumpyDType = "int8",
    symmetric: bool = True,
    mode: QuantMode = "per_token",
    hifloat8_max: float = 0.0,
    out: tuple[Array | None, ...] | None = None,
) -> Quantized[Array]:
    """Quantise `x * smooth_scales`, so that it is about `(values - offset) * scale`.

    `mode` gives each row, each column or the whole tensor a scale. `group_index` holds the
    cumulative row ends of groups that each have a row of `smooth_scales`. "int4" values are packed
    two to a uint8, "int32" ones are eight int4 to a word, and "hifloat8" ones are held as uint8.
    """
    return Quantized(
        *kernels.dynamic_quant(
            x, smooth_scales, group_index, dtype, symmetric, mode, hifloat8_max, out
        )
    )


def dequantize(
    values: ArrayLike,
    scale: ArrayLike,
    offset: ArrayLike | None = None,
    *,
    dtype: QuantDType | NumpyDType | None = None,
    mode: QuantMode = "per_token",
    out_dtype: FloatName | NumpyDType = "float32",
    out: Array | None = None,
) -> Array:
    """Return `(values - offset) * scale`. Only uint8 `values` need the `dtype` that made them."""
    result: Array = kernels.dequantize(values, scale, offset, dtype, mode, out_dtype, out)
    return result


def space_to_batch(
    x: ArrayLike, block_shape: Sequence[int], paddings: Margins, *, out: Array | None = None
) -> Array:
    """Pad `x[batch, spatial..., rest...]`, and move each position within a block to its own batch.

    `paddings` holds `(before, after)` for each spatial axis.
    """
    result: Array = kernels.space_to_batch(x, block_shape, paddings, out)
    return result


def batch_to_space(
    x: ArrayLike, block_shape: Sequence[int], crops: Margins, *, out: Array | None = None
) -> Array:
    """Undo `space_to_batch`: interleave the batches, and cut `(before, after)` from each axis."""
    result: Array = kernels.batch_to_space(x, block_shape, crops, out)
    return result


def gru(
    x: ArrayLike,
    params: Sequence[ArrayLike],
    hx: ArrayLike | None = None,
    batch_sizes: ArrayLike | None = None,
    *,
    num_layers: int = 1,
    bias: bool = True,
    bidirectional: bool = False,
    batch_first: bool = False,
    out: tuple[Array, Array] | None = None,
) -> tuple[Array, Array]:
    """Run PyTorch's GRU over `x[steps, batch, input]`, and return `(output, hy)`.

    `params` holds `w_ih, w_hh, b_ih, b_hh` for each layer and direction, in the order of
    `nn.GRU.parameters()`. With `batch_sizes`, `x` is the data of a packed sequence.
    """
    result: tuple[Array, Array] = kernels.gru(
        x, params, hx, batch_sizes, num_layers, bias, bidirectional, batch_first, out
    )
    return result


def gru_train(
    x: ArrayLike,
    params: Sequence[ArrayLike],
    hx: ArrayLike | None = None,
    batch_sizes: ArrayLike | None = None,
    *,
    num_layers: int = 1,
    bias: bool = True,
    bidirectional: bool = False,
    batch_first: bool = False,
) -> tuple[Array, Array, Array]:
    """As `gru`, but return `(output, hy, saved)`, where `saved` is for `gru_backward`."""
    result: tuple[Array, Array, Array] = kernels.gru_train(
        x, params, hx, batch_sizes, num_layers, bias, bidirectional, batch_first, None
    )
    return result


def gru_backward(
    grad_output: ArrayLike,
    x: ArrayLike,
    params: Sequence[ArrayLike],
    hx: ArrayLike | None = None,
    batch_sizes: ArrayLike | None = None,
    *,
    grad_hy: ArrayLike | None = None,
    saved: Array | None = None,
    num_layers: int = 1,
    bias: bool = True,
    bidirectional: bool = False,
    batch_first: bool = False,
) -> GruGradients[Array]:
    """Return the gradients of `gru`. Without `saved` from `gru_train`, the forward is run again."""
    inputs, options = (x, params, hx, batch_sizes), (num_layers, bias, bidirectional, batch_first)
    if saved is None:
        saved = kernels.gru_train(*inputs, *options, None)[2]
    gradients = kernels.gru_backward(grad_output, grad_hy, *inputs, saved, *options, True, None)
    grad_hx = None if hx is None else gradients.pop()
    return GruGradients(gradients.pop(), grad_hx, gradients)
