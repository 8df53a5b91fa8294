"""Fused neural-network operators for NumPy and other DLPack arrays.

The PyTorch front is `foothill.torch`.
"""

from foothill import reference
from foothill._binding import (
    GruStream,
    cuda_device_count,
    cuda_is_built,
    num_threads,
    set_num_threads,
    set_simd_target,
    simd_target,
    simd_targets,
)
from foothill._kit.operator import CustomOperator, load_op
from foothill._numpy import (
    batch_to_space,
    dequantize,
    dynamic_quant,
    gated_gelu,
    gated_gelu_backward,
    geglu,
    geglu_backward,
    gru,
    gru_backward,
    gru_train,
    leaky_relu,
    leaky_relu_backward,
    space_to_batch,
    swiglu,
    swiglu_backward,
)
from foothill._numpy_mhc import (
    mhc_permutations,
    mhc_permutations_backward,
    mhc_post,
    mhc_post_backward,
    mhc_post_pre,
    mhc_pre,
    mhc_pre_backward,
    mhc_pre_sinkhorn,
    mhc_sinkhorn,
    mhc_sinkhorn_backward,
)
from foothill._types import GruGradients, MhcPostGradients, MhcPreGradients, Quantized

__all__ = [
    "CustomOperator",
    "GruGradients",
    "GruStream",
    "MhcPostGradients",
    "MhcPreGradients",
    "Quantized",
    "batch_to_space",
    "cuda_device_count",
    "cuda_is_built",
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
    "load_op",
    "mhc_permutations",
    "mhc_permutations_backward",
    "mhc_post",
    "mhc_post_backward",
    "mhc_post_pre",
    "mhc_pre",
    "mhc_pre_backward",
    "mhc_pre_sinkhorn",
    "mhc_sinkhorn",
    "mhc_sinkhorn_backward",
    "num_threads",
    "reference",
    "set_num_threads",
    "set_simd_target",
    "simd_target",
    "simd_targets",
    "space_to_batch",
    "swiglu",
    "swiglu_backward",
]


def __getattr__(name: str) -> str:
    if name != "__version__":
        raise AttributeError(f"module 'foothill' has no attribute {name!r}")
    from importlib.metadata import version  # Too slow for every import to pay for.

    return version("foothill")
