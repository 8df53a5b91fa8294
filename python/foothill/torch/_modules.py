import torch
from torch import Tensor, nn

from foothill._types import Approximate
from foothill.torch._functional import geglu, leaky_relu


class LeakyReLU(nn.LeakyReLU):
    """A drop-in `torch.nn.LeakyReLU`."""

    def forward(self, input: Tensor) -> Tensor:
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
        self.dim = dim
        self.approximate = approximate
        self.activate_left = activate_left

    def forward(self, x: Tensor) -> Tensor:
        return geglu(x, self.dim, self.approximate, self.activate_left)

    def extra_repr(self) -> str:
        return (
            f"dim={self.dim}, approximate={self.approximate!r}, activate_left={self.activate_left}"
        )
