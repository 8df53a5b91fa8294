"""Each operator in plain NumPy and float64, sharing no code with the kernels."""

from foothill.reference._gru import gru, gru_backward, gru_train
from foothill.reference._streaming import (
    Floats,
    batch_to_space,
    code_range,
    decode,
    dequantize,
    dynamic_quant,
    gated_gelu,
    gated_gelu_backward,
    geglu,
    geglu_backward,
    leaky_relu,
    leaky_relu_backward,
    levels,
    space_to_batch,
    spread,
)

__all__ = [
    "Floats",
    "batch_to_space",
    "code_range",
    "decode",
    "dequantize",
    "dynamic_quant",
    "gated_gelu",
    "gated_gelu_backward",
    "geglu",
    "geglu_backward",
    "gru",
    "gru_backward",
    "gru_train",
    "leaky_relu",
    "leaky_relu_backward",
    "levels",
    "space_to_batch",
    "spread",
]
