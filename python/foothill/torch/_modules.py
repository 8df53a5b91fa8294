import torch
from torch import Tensor, nn

from foothill._binding import MAX_RANK, infer
from foothill._types import Approximate
from foothill.torch._functional import geglu, leaky_relu


def fits_a_kernel(x: object) -> bool:
    """Whether the kernels take a tensor of this make. A tracer's proxy cannot promise it."""
    return (
        isinstance(x, Tensor)
        and not x.is_nested
        and x.layout == torch.strided
        and x.dim() <= MAX_RANK
    )


class LeakyReLU(nn.LeakyReLU):
    """A drop-in `torch.nn.LeakyReLU`."""

    def forward(self, input: Tensor) -> Tensor:
        if not fits_a_kernel(input):
            return super().forward(input)
        if not self.inplace:
            return leaky_relu(input, self.negative_slope)
        # Only PyTorch's own in-place operator can rewrite a tensor's history.
        if torch.is_grad_enabled() or not input.is_cpu:
            return super().forward(input)
        return leaky_relu(input, self.negative_slope, out=input)


class GeGLU(nn.Module):
    """`foothill.torch.geglu` as a module."""

    def __init__(
        self, dim: int = -1, approximate: Approximate = "none", activate_left: bool = False
    ) -> None:
        super().__init__()
        # Inferring for the most general input checks the attributes.
        infer.geglu(("float32", [-1] * MAX_RANK), dim, approximate, activate_left, None)
        self.dim = dim
        self.approximate = approximate
        self.activate_left = activate_left

    def forward(self, x: Tensor) -> Tensor:
        return geglu(x, self.dim, self.approximate, self.activate_left)

    def extra_repr(self) -> str:
        return (
            f"dim={self.dim}, approximate={self.approximate!r}, activate_left={self.activate_left}"
        )
