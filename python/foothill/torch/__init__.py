"""Foothill's operators for PyTorch, with autograd and torch.compile."""

from foothill._types import Quantized
from foothill.torch._accelerate import accelerate
from foothill.torch._functional import (
    batch_to_space,
    dequantize,
    dynamic_quant,
    gated_gelu,
    geglu,
    leaky_relu,
    space_to_batch,
)
from foothill.torch._modules import GeGLU, LeakyReLU

__all__ = [
    "GeGLU",
    "LeakyReLU",
    "Quantized",
    "accelerate",
    "batch_to_space",
    "dequantize",
    "dynamic_quant",
    "gated_gelu",
    "geglu",
    "leaky_relu",
    "space_to_batch",
]
