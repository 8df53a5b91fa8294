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
    swiglu,
)
from foothill.torch._mhc_functional import (
    mhc_permutations,
    mhc_post,
    mhc_post_pre,
    mhc_pre,
    mhc_pre_sinkhorn,
    mhc_sinkhorn,
)
from foothill.torch._mhc_modules import HyperConnection
from foothill.torch._modules import GRU, GeGLU, LeakyReLU

__all__ = [
    "GRU",
    "GeGLU",
    "HyperConnection",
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
    "mhc_permutations",
    "mhc_post",
    "mhc_post_pre",
    "mhc_pre",
    "mhc_pre_sinkhorn",
    "mhc_sinkhorn",
    "space_to_batch",
    "swiglu",
]
