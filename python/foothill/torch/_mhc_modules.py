"""A trainable hyper-connection, and what `accelerate` puts into DeepSeek-V4."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.compiler import is_dynamo_compiling

from foothill._binding import MHC_MAX_STREAMS, infer
from foothill.torch._mhc_functional import mhc_post, mhc_pre, mhc_pre_sinkhorn
from foothill.torch._mhc_ops import apply_pre
from foothill.torch._operator import AUTOGRAD, KERNEL_DTYPES, fits_a_kernel, has_kernels, route


class HyperConnection(nn.Module):
    """Takes the place of the residual connection `x + sublayer(x)`, for streams `x[..., n, D]`.

    The backward recomputes Sinkhorn, and so keeps none of its steps. The parameters are used as
    float32, whatever they are cast to.
    """

    def __init__(
        self,
        hidden_size: int,
        streams: int = 4,
        *,
        iters: int = 20,
        norm_eps: float = 1e-6,
        hc_eps: float = 1e-6,
        device: torch.device | str | None = None,
    ) -> None:
        super().__init__()
        if (
            not isinstance(hidden_size, int)
            or hidden_size < 1
            or streams not in range(1, MHC_MAX_STREAMS + 1)
        ):
            raise ValueError(
                f"HyperConnection: hidden_size is {hidden_size} and streams is {streams}, "
                f"but they must be integers: 1 or more, and 1 to {MHC_MAX_STREAMS}"
            )
        # Inferring for the most general input checks the attributes.
        specs = [("float32", [-1] * rank) for rank in (3, 2, 1, 1)]
        infer.mhc_pre_sinkhorn(*specs, None, None, iters, norm_eps, hc_eps, False, None)
        self.hidden_size, self.streams = hidden_size, streams
        self.iters, self.norm_eps, self.hc_eps = iters, norm_eps, hc_eps
        rows = streams * (streams + 2)
        self.phi, self.alpha, self.bias = (
            nn.Parameter(torch.empty(shape, dtype=torch.float32, device=device))
            for shape in ((rows, streams * hidden_size), (3,), (rows,))
        )
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Start near an even mix of the streams."""
        nn.init.normal_(self.phi, std=self.phi.shape[1] ** -0.5)
        nn.init.constant_(self.alpha, 0.01)
        nn.init.zeros_(self.bias)

    def forward(self, x: Tensor, sublayer: Callable[[Tensor], Tensor]) -> Tensor:
        """`sublayer` maps `[..., D]` to the same shape. Returns the new streams."""
        if isinstance(x, Tensor) and x.shape[-2:] != (self.streams, self.hidden_size):
            raise ValueError(
                f"HyperConnection: x has shape {list(x.shape)}, "
                f"but must end in streams and width: {self.streams} and {self.hidden_size}"
            )
        inputs = x, self.phi.float(), self.alpha.float(), self.bias.float()
        if not is_dynamo_compiling() and route(*inputs) == AUTOGRAD:
            options = self.iters, self.norm_eps, self.hc_eps
            h_in, h_post, h_res, _, x = apply_pre(True, options, *inputs, None, None)
        else:
            h_in, h_post, h_res = mhc_pre_sinkhorn(
                *inputs, iters=self.iters, norm_eps=self.norm_eps, hc_eps=self.hc_eps
            )
        return mhc_post(x, h_res, sublayer(h_in), h_post)

    def extra_repr(self) -> str:
        return f"{self.hidden_size}, streams={self.streams}, iters={self.iters}"


_MODELS_KEYWORDS = {"input_ids", "attention_mask", "position_ids", "cache", "position_embeddings"}


def _fits(streams: Any) -> bool:
    return (
        fits_a_kernel(streams)
        and has_kernels(streams)
        and streams.dtype in KERNEL_DTYPES
        and streams.dim() == 4
        and 1 <= streams.shape[2] <= MHC_MAX_STREAMS
    )


def deepseek_connection(block: Any, hidden_streams: Tensor) -> Any:
    if not _fits(hidden_streams):
        return type(block).forward(block, hidden_streams)
    h_in, h_post, h_res = mhc_pre_sinkhorn(
        hidden_streams,
        block.fn.float(),
        block.scale.float(),
        block.base.float(),
        iters=max(block.hc_sinkhorn_iters, 1),
        norm_eps=block.input_norm.variance_epsilon,
        hc_eps=block.hc_eps,
    )
    return h_post, h_res, h_in


def deepseek_head(block: Any, x: Tensor) -> Any:
    if not _fits(x):
        return type(block).forward(block, x)
    return mhc_pre(
        x,
        block.hc_fn.float(),
        block.hc_scale.float(),
        block.hc_base.float(),
        norm_eps=block.input_norm.variance_epsilon,
        hc_eps=block.eps,
    )[0]


def deepseek_layer(layer: Any, hidden_states: Tensor, *arguments: Any, **keywords: Any) -> Any:
    # The model passes everything else by keyword.
    if arguments or not _fits(hidden_states) or not _MODELS_KEYWORDS.issubset(keywords):
        return type(layer).forward(layer, hidden_states, *arguments, **keywords)
    input_ids, x = keywords.pop("input_ids"), hidden_states
    h_post, h_res, h_in = layer.attn_hc(x)
    h_out, _ = layer.self_attn(hidden_states=layer.input_layernorm(h_in), **keywords)
    x = mhc_post(x, h_res, h_out.to(x.dtype), h_post)
    h_post, h_res, h_in = layer.ffn_hc(x)
    h_out = layer.mlp(layer.post_attention_layernorm(h_in), input_ids=input_ids)
    return mhc_post(x, h_res, h_out.to(x.dtype), h_post)
