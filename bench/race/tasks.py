"""What is raced: each operator through Foothill, in PyTorch's own terms, and as a graph."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

import foothill.torch as ft
from foothill._types import Approximate, QuantDType, QuantMode
from foothill.torch import _composite

Function = Callable[..., Any]


@dataclass(frozen=True)
class Task:
    family: str
    name: str
    foothill: Function

    pytorch: Function
    # The body of an ONNX graph from x0, x1, ... to y0, y1, ..., for ONNX Runtime and OpenVINO.
    onnx: str | None = None
    # For an operator that OpenVINO has and ONNX lacks.
    openvino: Function | None = None
    # The shapes of any inputs after the first, given the first's.
    more_inputs: Callable[[Sequence[int]], list[Sequence[int]]] = field(default=lambda _: [])


LEAKY_RELU = Task(
    "leaky_relu",
    "leaky_relu",
    lambda x: ft.leaky_relu(x, 0.1),
    lambda x: functional.leaky_relu(x, 0.1),
    "y0 = LeakyRelu <alpha = 0.1> (x0)",
)


def geglu(approximate: Approximate) -> Task:
    def in_pytorch(x: Tensor) -> Tensor:
        linear, gate = x.chunk(2, -1)
        return linear * functional.gelu(gate, approximate=approximate)

    return Task(
        "geglu",
        "geglu_tanh" if approximate == "tanh" else "geglu_erf",
        lambda x: ft.geglu(x, -1, approximate),
        in_pytorch,
        f"""a, b = Split <axis = -1, num_outputs = 2> (x0)
            g = Gelu <approximate = "{approximate}"> (b)
            y0 = Mul(a, g)""",
    )


GATED_GELU = Task(
    "geglu",
    "gated_gelu_tanh",
    lambda gate, linear: ft.gated_gelu(gate, linear, "tanh"),
    lambda gate, linear: functional.gelu(gate, approximate="tanh") * linear,
    'g = Gelu <approximate = "tanh"> (x0)\n y0 = Mul(g, x1)',
    more_inputs=lambda shape: [shape],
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


def dynamic_quant(
    dtype: QuantDType = "int8",
    symmetric: bool = True,
    smooth: bool = False,
    mode: QuantMode = "per_token",
) -> Task:
    bottom, top = {"int8": (-128, 127), "int4": (-8, 7), "float8_e4m3fn": (-448, 448)}[dtype]
    axes = {"per_token": (-1,), "per_channel": (-2,), "per_tensor": (-2, -1)}[mode]

    def in_pytorch(x: Tensor, smooth_scales: Tensor | None = None) -> tuple[Tensor, ...]:
        v = x if smooth_scales is None else x.float() * smooth_scales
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
        if dtype == "float8_e4m3fn":
            return y.to(torch.float8_e4m3fn), *sets
        codes = y.round_().clamp_(bottom, top).to(torch.int8)
        if dtype == "int4":
            codes = (codes[..., ::2] & 15 | codes[..., 1::2] << 4).view(torch.uint8)
        return codes, *sets

    onnx = None
    if dtype == "int8" and not smooth and (symmetric, mode) == (True, "per_token"):
        onnx = _PER_TOKEN_ONNX
    elif dtype == "int8" and not smooth and (symmetric, mode) == (False, "per_tensor"):
        onnx = "wide = Cast <to = 1> (x0)\n y0, y1, y2 = DynamicQuantizeLinear(wide)"
    words = ["quant", dtype, *([] if symmetric else ["asym"]), *(["smooth"] if smooth else [])]
    return Task(
        "dynamic_quant",
        "_".join(words + ([] if mode == "per_token" else [mode])),
        lambda x, *scales: ft.dynamic_quant(
            x, *scales, dtype=dtype, symmetric=symmetric, mode=mode
        ),
        in_pytorch,
        onnx,
        more_inputs=lambda shape: [shape[-1:]] if smooth else [],
    )


def move_blocks(to_batch: bool, blocks: list[int], margins: list[int]) -> Task:
    ours = ft.space_to_batch if to_batch else ft.batch_to_space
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
        f"{ours.__name__}_{'x'.join(map(str, blocks))}",
        lambda x: ours(x, blocks, margins),
        lambda x: theirs(x, blocks, margins),
        openvino=in_openvino,
    )
