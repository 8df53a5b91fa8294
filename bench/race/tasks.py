"""What is raced: each operator through Foothill, in PyTorch's own terms, and as a graph."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

import foothill.torch as ft
from foothill._types import Approximate, FloatName, QuantDType, QuantMode
from foothill.torch import _composite

Function = Callable[..., Any]


@dataclass(frozen=True)
class Task:
    family: str
    name: str
    # It takes a front's module before the inputs.
    foothill: Function
    pytorch: Function
    # The body of an ONNX graph from x0, x1, ... to y0, y1, ..., for ONNX Runtime and OpenVINO.
    onnx: str | None = None
    # For an operator that OpenVINO has and ONNX lacks.
    openvino: Function | None = None
    # All of the inputs, from a row's random tensor.
    inputs: Callable[[Tensor], list[Tensor]] = field(default=lambda x: [x])


LEAKY_RELU = Task(
    "leaky_relu",
    "leaky_relu",
    lambda front, x: front.leaky_relu(x, 0.1),
    lambda x: functional.leaky_relu(x, 0.1),
    "y0 = LeakyRelu <alpha = 0.1> (x0)",
)


def geglu(approximate: Approximate, dim: int = -1, activate_left: bool = False) -> Task:
    def in_pytorch(x: Tensor) -> Tensor:
        linear, gate = x.chunk(2, dim)[:: -1 if activate_left else 1]
        return linear * functional.gelu(gate, approximate=approximate)

    words = ["geglu", "tanh" if approximate == "tanh" else "erf"]
    return Task(
        "geglu",
        "_".join(words + ["left"] * activate_left + [f"dim{dim}"] * (dim != -1)),
        lambda front, x: front.geglu(x, dim, approximate, activate_left),
        in_pytorch,
        f"""{"b, a" if activate_left else "a, b"} = Split <axis = {dim}, num_outputs = 2> (x0)
            g = Gelu <approximate = "{approximate}"> (b)
            y0 = Mul(a, g)""",
    )


def _swiglu(x: Tensor) -> Tensor:
    gate, linear = x.chunk(2, -1)
    return functional.silu(gate) * linear


SWIGLU = Task(
    "swiglu",
    "swiglu",
    lambda front, x: front.swiglu(x),
    _swiglu,
    """a, b = Split <axis = -1, num_outputs = 2> (x0)
       s = Sigmoid(a)
       g = Mul(a, s)
       y0 = Mul(g, b)""",
)

GATED_GELU = Task(
    "geglu",
    "gated_gelu_tanh",
    lambda front, gate, linear: front.gated_gelu(gate, linear, "tanh"),
    lambda gate, linear: functional.gelu(gate, approximate="tanh") * linear,
    'g = Gelu <approximate = "tanh"> (x0)\n y0 = Mul(g, x1)',
    inputs=lambda gate: [gate, 2 * torch.randn_like(gate)],
)

_PER_TOKEN_ONNX = """
    wide = Cast <to = 1> (x0)
    last = Constant <value_ints = [-1]> ()
    top = Constant <value_float = 127.0> ()
    zero = Constant <value = int8 {0}> ()
    one = Constant <value_float = 1.0> ()
    magnitudes = Abs(wide)
    most = ReduceMax(magnitudes, last)
    scale = Div(most, top)
    scaled = Div(wide, scale)
    y0 = QuantizeLinear(scaled, one, zero)
    y1 = Squeeze(scale, last)"""


_CODES = {
    "int8": (-128, 127),
    "int4": (-8, 7),
    "float8_e4m3fn": (-448, 448),
    "float8_e5m2": (-57344, 57344),
}


def dynamic_quant(
    dtype: QuantDType = "int8",
    symmetric: bool = True,
    smooth: bool = False,
    mode: QuantMode = "per_token",
    groups: int = 0,
) -> Task:
    bottom, top = _CODES[dtype]
    axes = {"per_token": (-1,), "per_channel": (-2,), "per_tensor": (-2, -1)}[mode]

    def inputs(x: Tensor) -> list[Tensor]:
        if not groups:
            return [x, *[torch.randn(x.shape[-1], dtype=x.dtype)] * smooth]
        ends = torch.arange(1, groups + 1) * len(x) // groups
        return [x, torch.randn(groups, x.shape[-1], dtype=x.dtype), ends]

    def in_pytorch(
        x: Tensor, scales: Tensor | None = None, ends: Tensor | None = None
    ) -> tuple[Tensor, ...]:
        if scales is not None and ends is not None:
            scales = scales[(torch.arange(len(x), device=x.device)[:, None] >= ends).sum(1)]
        v = x if scales is None else x.float() * scales
        if symmetric:
            scale = v.abs().amax(axes, keepdim=True).float() / top
            y, sets = v * scale.reciprocal(), [scale.flatten()]
        else:
            most = v.amax(axes, keepdim=True).float()
            scale = (most - v.amin(axes, keepdim=True)) / (top - bottom)
            offset = top - most / scale
            y, sets = (
                torch.addcmul(offset, v, scale.reciprocal()),
                [scale.flatten(), offset.flatten()],
            )
        if dtype.startswith("float8"):
            return y.to(getattr(torch, dtype)), *sets
        codes = y.round_().clamp_(bottom, top).to(torch.int8)
        if dtype == "int4":
            codes = (codes[..., ::2] & 15 | codes[..., 1::2] << 4).view(torch.uint8)
        return codes, *sets

    onnx = None
    if dtype == "int8" and not smooth and (symmetric, mode) == (True, "per_token"):
        onnx = _PER_TOKEN_ONNX
    elif dtype == "int8" and not smooth and (symmetric, mode) == (False, "per_tensor"):
        onnx = "wide = Cast <to = 1> (x0)\n y0, y1, y2 = DynamicQuantizeLinear(wide)"
    words = ["quant", dtype, *["asym"] * (not symmetric), *["smooth"] * smooth]
    words += [f"{groups}groups"] * (groups > 0)
    return Task(
        "dynamic_quant",
        "_".join(words + ([] if mode == "per_token" else [mode])),
        lambda front, x, *scales: front.dynamic_quant(
            x, *scales, dtype=dtype, symmetric=symmetric, mode=mode
        ),
        in_pytorch,
        onnx,
        inputs=inputs,
    )


def dequantize(out_dtype: FloatName) -> Task:
    wide = getattr(torch, out_dtype)
    return Task(
        "dynamic_quant",
        "dequantize_int8",
        lambda front, codes, scale: front.dequantize(codes, scale, out_dtype=out_dtype),
        lambda codes, scale: (codes * scale[:, None]).to(wide),
        "y0 = DequantizeLinear <axis = 0> (x0, x1)" if out_dtype == "float32" else None,
        inputs=lambda x: list(ft.dynamic_quant(x)[:2]),
    )


def move_blocks(to_batch: bool, blocks: list[int], margins: list[int]) -> Task:
    theirs = _composite.space_to_batch if to_batch else _composite.batch_to_space

    def in_openvino(x: Any) -> Any:
        import openvino.opset15 as ov_ops

        rest = len(x.get_output_shape(0)) - 1 - len(blocks)
        lists = ([1, *blocks, *[1] * rest], *([0, *margins[i::2], *[0] * rest] for i in (0, 1)))
        return (ov_ops.space_to_batch if to_batch else ov_ops.batch_to_space)(
            x, *map(np.array, lists)
        )

    return Task(
        "space_to_batch",
        f"{theirs.__name__}_{'x'.join(map(str, blocks))}",
        lambda front, x: (front.space_to_batch if to_batch else front.batch_to_space)(
            x, blocks, margins
        ),
        lambda x: theirs(x, blocks, margins),
        openvino=in_openvino,
    )
