"""Foothill's operators for PyTorch, with autograd and torch.compile."""

from foothill._types import Quantized
from foothill.torch._accelerate import accelerate
from foothill.torch._functional import (
    batch_to_space,
    dequantize,
    dynamic_quant,
    gated_gelu,
    geglu,
    gru,
    leaky_relu,
    space_to_batch,
)
from foothill.torch._modules import GRU, GeGLU, LeakyReLU

__all__ = [
    "GRU",
    "GeGLU",
    "LeakyReLU",
    "Quantized",
    "accelerate",
    "batch_to_space",
    "dequantize",
    "dynamic_quant",
    "gated_gelu",
    "geglu",
    "gru",
    "leaky_relu",
    "space_to_batch",
]
