from typing import Any

import torch
from torch import Tensor, nn
from torch.compiler import is_dynamo_compiling
from torch.fx import Proxy
from torch.jit._trace import is_tracing
from torch.nn.utils.rnn import PackedSequence

from foothill._binding import MAX_RANK, infer
from foothill._types import Approximate
from foothill.torch._functional import geglu, gru, leaky_relu
from foothill.torch._operator import KERNEL_DTYPES, autocasts, direct, fits_a_kernel, has_kernels


class LeakyReLU(nn.LeakyReLU):
    """A drop-in `torch.nn.LeakyReLU`."""

    def forward(self, input: Tensor) -> Tensor:
        if not fits_a_kernel(input):
            return super().forward(input)
        if not self.inplace:
            return leaky_relu(input, self.negative_slope)
        # Only PyTorch's own in-place operator can rewrite a tensor's history.
        if torch.is_grad_enabled() or not has_kernels(input):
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


class GRU(nn.GRU):
    """A drop-in `torch.nn.GRU`. PyTorch's own serves float64, and devices with no kernels."""

    def forward(self, input: Any, hx: Tensor | None = None) -> Any:
        # The cost of one frame is mostly that of Python.
        if (
            not (self.training or is_dynamo_compiling() or autocasts())
            and type(input) is Tensor
            and input.dtype in KERNEL_DTYPES
            and input.dim() == 3
        ):
            options = self.num_layers, self.bias, self.bidirectional, self.batch_first
            if result := direct.gru(input, self._weights(), hx, None, *options, None):
                return result
        packed = isinstance(input, PackedSequence)
        x = input.data if packed else input
        if (
            not (isinstance(x, Tensor) and has_kernels(x) and x.dtype in KERNEL_DTYPES)
            or is_tracing()
        ):
            if isinstance(x, Proxy):
                # fx cannot trace nn.GRU either, but knows not to try.
                tracer: Any = x.tracer
                return tracer.create_proxy("call_module", tracer.path_of_module(self), (x, hx), {})
            return super().forward(input, hx)
        if packed:
            if hx is not None and input.sorted_indices is not None:
                # Sorting would hide a state with too many samples.
                self.check_hidden_size(hx, self.get_expected_hidden_size(x, input.batch_sizes))
                hx = hx.index_select(1, input.sorted_indices)
            output, hy = self._run(x, hx, input.batch_sizes, False)
            return input._replace(data=output), self.permute_hidden(hy, input.unsorted_indices)
        if x.dim() != 2:
            return self._run(x, hx, None, self.batch_first)
        if hx is not None and hx.dim() != 2:
            raise ValueError(
                f"GRU: hx has shape {list(hx.shape)}, but must be [slots, hidden] "
                "when the input has no batch"
            )
        output, hy = self._run(x.unsqueeze(1), None if hx is None else hx.unsqueeze(1), None, False)
        return output.squeeze(1), hy.squeeze(1)

    def _weights(self) -> list[Tensor]:
        # getattr is slow, but finds a weight that pruning or a parametrisation computes.
        own: dict[str, Any] = self._parameters
        return [
            own[name] if name in own else getattr(self, name) for name in self._flat_weights_names
        ]

    def _run(
        self, x: Tensor, hx: Tensor | None, batch_sizes: Tensor | None, batch_first: bool
    ) -> tuple[Tensor, Tensor]:
        params = self._weights()
        if torch.is_grad_enabled() and (
            batch_first if params[0].requires_grad else x.requires_grad
        ):
            # Here nn.GRU keeps no hold on its input, so that `x += gru(x)[0]` works.
            x = x.clone()
        bias, bidirectional = bool(self.bias), bool(self.bidirectional)
        if not (self.training and self.dropout and self.num_layers > 1):
            return gru(
                x,
                params,
                hx,
                batch_sizes,
                num_layers=self.num_layers,
                bias=bias,
                bidirectional=bidirectional,
                batch_first=bool(batch_first),
            )

        # Time-major, so that the masks are those that nn.GRU draws from the same seed.
        x = x.transpose(0, 1) if batch_first else x
        per_layer, directions, finals = len(params) // self.num_layers, 1 + bidirectional, []
        if hx is not None and len(hx) != self.num_layers * directions:
            raise ValueError(
                f"GRU: hx has shape {list(hx.shape)}, "
                f"but must have {self.num_layers * directions} slots"
            )
        for layer in range(self.num_layers):
            x, hy = gru(
                nn.functional.dropout(x, self.dropout) if layer else x,
                params[layer * per_layer : (layer + 1) * per_layer],
                None if hx is None else hx[layer * directions : (layer + 1) * directions],
                batch_sizes,
                bias=bias,
                bidirectional=bidirectional,
            )
            finals.append(hy)
        return x.transpose(0, 1) if batch_first else x, torch.cat(finals)
