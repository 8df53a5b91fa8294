"""The operators that stream: activations, quantisation and blocks."""

import math
from collections.abc import Sequence
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import ArrayLike, NDArray

from foothill._types import Margins, Quantized

Floats = NDArray[np.float64]


def _wide(x: ArrayLike) -> Floats:
    return np.asarray(x).astype(np.float64)


def leaky_relu(x: ArrayLike, negative_slope: float = 0.01) -> Floats:
    return leaky_relu_backward(x, x, negative_slope)


def leaky_relu_backward(grad_out: ArrayLike, x: ArrayLike, negative_slope: float = 0.01) -> Floats:
    return np.where(_wide(x) > 0, _wide(grad_out), negative_slope * _wide(grad_out))


def _gelu_and_slope(gate: ArrayLike, approximate: str) -> tuple[Floats, Floats]:
    x = np.clip(_wide(gate), -100, 100)
    c = math.sqrt(2 / math.pi)
    if approximate == "tanh":
        t = np.tanh(c * (x + 0.044715 * x**3))
        below, density = (1 + t) / 2, (1 - t**2) * c * (1 + 3 * 0.044715 * x**2) / 2
    else:
        below = np.vectorize(math.erfc, otypes=[float])(-x / math.sqrt(2)) / 2
        density = c / 2 * np.exp(-(x**2) / 2)
    return np.maximum(x, _wide(gate)) * below, below + x * density


def gated_gelu(gate: ArrayLike, linear: ArrayLike, approximate: str = "none") -> Floats:
    return _gelu_and_slope(gate, approximate)[0] * _wide(linear)


def gated_gelu_backward(
    grad_out: ArrayLike, gate: ArrayLike, linear: ArrayLike, approximate: str = "none"
) -> tuple[Floats, Floats]:
    gelu, slope = _gelu_and_slope(gate, approximate)
    return _wide(grad_out) * _wide(linear) * slope, _wide(grad_out) * gelu


def _gate_first(halves: Sequence[Floats], activate_left: bool) -> tuple[Floats, Floats]:
    return (halves[0], halves[1]) if activate_left else (halves[1], halves[0])


def geglu(
    x: ArrayLike, dim: int = -1, approximate: str = "none", activate_left: bool = False
) -> Floats:
    return gated_gelu(*_gate_first(np.split(_wide(x), 2, dim), activate_left), approximate)


def geglu_backward(
    grad_out: ArrayLike,
    x: ArrayLike,
    dim: int = -1,
    approximate: str = "none",
    activate_left: bool = False,
) -> Floats:
    gate, linear = _gate_first(np.split(_wide(x), 2, dim), activate_left)
    gradients = gated_gelu_backward(grad_out, gate, linear, approximate)
    return np.concatenate(_gate_first(gradients, activate_left), dim)


def swiglu(x: ArrayLike, dim: int = -1) -> Floats:
    gate, linear = np.split(_wide(x), 2, dim)
    return np.where(gate < -200, 0, gate / (1 + np.exp(-gate.clip(-200)))) * linear


def swiglu_backward(grad_out: ArrayLike, x: ArrayLike, dim: int = -1) -> Floats:
    gate, linear = np.split(_wide(x), 2, dim)
    near = gate.clip(-200, 200)
    slope = (1 + near / (1 + np.exp(near))) / (1 + np.exp(-near))
    through_linear = swiglu(np.concatenate([gate, _wide(grad_out)], dim), dim)
    return np.concatenate([_wide(grad_out) * linear * slope, through_linear], dim)


def _hifloat8(code: int) -> float:
    sign, bits = (-1 if code & 0x80 else 1), f"{code & 0x7F:07b}"
    if bits == "1101111":
        return sign * math.inf
    if bits.startswith("0000"):
        return sign * 2.0 ** (code % 8 - 23) if code % 8 else (math.nan if code else 0.0)
    for prefix, width in {"11": 4, "10": 3, "01": 2, "001": 1, "0001": 0}.items():
        if bits.startswith(prefix):
            exponent, mantissa = bits[len(prefix) :][:width], bits[len(prefix) + width :]
    power = int("1" + exponent[1:], 2) * (-1 if exponent[0] == "1" else 1) if exponent else 0
    return sign * math.ldexp(1 + int(mantissa, 2) / 2 ** len(mantissa), power)


def levels(dtype: str) -> Floats:
    """Return the value of each code of a quantised dtype."""
    if dtype in ("int4", "int32"):
        return _wide((np.arange(16) ^ 8) - 8)
    if dtype == "hifloat8":
        return _wide([_hifloat8(code) for code in range(256)])
    return _wide(np.arange(256, dtype=np.uint8).view(getattr(ml_dtypes, dtype, dtype)))


def decode(values: NDArray[Any], dtype: str) -> Floats:
    """Return the numbers that stored quantised values stand for."""
    codes = np.ascontiguousarray(values).view(np.uint8)
    if dtype in ("int4", "int32"):
        codes = np.stack([codes & 15, codes >> 4], -1).reshape(
            *codes.shape[:-1], 2 * codes.shape[-1]
        )
    return levels(dtype)[codes]


def _set_axes(mode: str) -> int | None:
    return {"per_token": -1, "per_channel": -2, "per_tensor": None}[mode]


def spread(per_set: ArrayLike, mode: str) -> Floats:
    """Return a scale or an offset in the shape that broadcasts against the values."""
    return np.expand_dims(_wide(per_set), _set_axes(mode) or 0)


def code_range(dtype: str, hifloat8_max: float = 0.0) -> tuple[float, float]:
    """Return QMIN and QMAX."""
    if dtype == "hifloat8" and hifloat8_max:
        return -hifloat8_max, hifloat8_max
    finite_levels = levels(dtype)[np.isfinite(levels(dtype))]
    return finite_levels.min(), finite_levels.max()


def dynamic_quant(
    x: ArrayLike,
    smooth_scales: ArrayLike | None = None,
    group_index: ArrayLike | None = None,
    *,
    dtype: str = "int8",
    symmetric: bool = True,
    mode: str = "per_token",
    hifloat8_max: float = 0.0,
) -> Quantized[Floats]:
    """The values come unpacked and not yet rounded to a level."""
    v = _wide(x)
    if smooth_scales is not None:
        smooth = _wide(smooth_scales)
        if group_index is not None:
            smooth = np.repeat(smooth, np.diff(np.asarray(group_index), prepend=0), 0).reshape(
                v.shape
            )
        v = v * (smooth[:, None] if mode == "per_channel" else smooth)

    bottom, top = code_range(dtype, hifloat8_max)
    axis = _set_axes(mode)
    scale = np.abs(v).max(axis, keepdims=True, initial=0) / top
    offset = np.zeros_like(scale)
    with np.errstate(all="ignore"):
        if not symmetric and v.size:
            most = v.max(axis, keepdims=True)
            step = (most - v.min(axis, keepdims=True)) / (top - bottom)
            scale = np.where(step == 0, scale, step)
            offset = np.where(np.isfinite(step) & (step > 0), top - most / step, 0)
        scale = np.where(np.isfinite(scale), scale, np.nan)
        values = np.where(scale > 0, np.clip(v / scale + offset, bottom, top), 0)
    scale, offset = (a.reshape(1) if axis is None else a.squeeze(axis) for a in (scale, offset))
    return Quantized(values, scale, None if symmetric else offset)


def dequantize(
    values: NDArray[Any],
    scale: ArrayLike,
    offset: ArrayLike | None = None,
    *,
    dtype: str | None = None,
    mode: str = "per_token",
    out_dtype: str = "float32",
) -> Floats:
    """The result is float64 whatever `out_dtype` is."""
    numbers = decode(values, dtype or values.dtype.name)
    return (numbers - (0 if offset is None else spread(offset, mode))) * spread(scale, mode)


def _block_slices(block_shape: Sequence[int]) -> list[tuple[slice, ...]]:
    return [
        (slice(None), *(slice(k, None, b) for k, b in zip(offsets, block_shape, strict=True)))
        for offsets in np.ndindex(*block_shape)
    ]


def space_to_batch(x: ArrayLike, block_shape: Sequence[int], paddings: Margins) -> NDArray[Any]:
    """The result keeps the dtype of `x`, as that of `batch_to_space` does."""
    space = np.asarray(x)
    rest = space.ndim - 1 - len(block_shape)
    padded = np.pad(space, [(0, 0), *np.reshape(paddings, (-1, 2)), *[(0, 0)] * rest])
    return np.concatenate([padded[where] for where in _block_slices(block_shape)])


def batch_to_space(x: ArrayLike, block_shape: Sequence[int], crops: Margins) -> NDArray[Any]:
    parts = np.split(np.asarray(x), math.prod(block_shape))
    shape = list(parts[0].shape)
    for axis, block in enumerate(block_shape, 1):
        shape[axis] *= block
    whole = np.empty(shape, parts[0].dtype)
    for where, part in zip(_block_slices(block_shape), parts, strict=True):
        whole[where] = part
    kept = [
        slice(a, n - b) for (a, b), n in zip(np.reshape(crops, (-1, 2)), shape[1:], strict=False)
    ]
    return whole[(slice(None), *kept)]
