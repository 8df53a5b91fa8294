"""The differentiable operators, made of PyTorch's own."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

# Beyond this GELU is ReLU in float32. PyTorch's own gives NaN at the infinities.
_GELU_REACH = 20.0


def leaky_relu_backward(grad_out: Tensor, x: Tensor, negative_slope: float) -> Tensor:
    return torch.where(x > 0, grad_out, grad_out * negative_slope)


def gated_gelu(gate: Tensor, linear: Tensor, approximate: str) -> Tensor:
    wide = gate.float()
    far = wide.abs() > _GELU_REACH
    near = functional.gelu(torch.where(far, 0.0, wide), approximate=approximate)
    return (torch.where(far, wide.relu(), near) * linear.float()).to(gate.dtype)


def gated_gelu_backward(
    grad_out: Tensor, gate: Tensor, linear: Tensor, approximate: str
) -> tuple[Tensor, Tensor]:
    grad_gate = torch.ops.aten.gelu_backward(
        grad_out.float() * linear.float(),
        gate.float().clamp(-_GELU_REACH, _GELU_REACH),
        approximate=approximate,
    )
    return grad_gate.to(gate.dtype), gated_gelu(gate, grad_out, approximate)


def _gate_first(halves: Sequence[Tensor], activate_left: bool) -> tuple[Tensor, Tensor]:
    return (halves[0], halves[1]) if activate_left else (halves[1], halves[0])


def geglu(x: Tensor, dim: int, approximate: str, activate_left: bool) -> Tensor:
    return gated_gelu(*_gate_first(x.chunk(2, dim), activate_left), approximate)


def geglu_backward(
    grad_out: Tensor, x: Tensor, dim: int, approximate: str, activate_left: bool
) -> Tensor:
    gate, linear = _gate_first(x.chunk(2, dim), activate_left)
    gradients = gated_gelu_backward(grad_out, gate, linear, approximate)
    return torch.cat(_gate_first(gradients, activate_left), dim)


def space_to_batch(x: Tensor, block_shape: Sequence[int], paddings: Sequence[int]) -> Tensor:
    count = len(block_shape)
    batch, rest = x.shape[0], x.shape[1 + count :]
    if any(paddings):
        last_first = [
            p for axis in reversed(range(count)) for p in paddings[2 * axis : 2 * axis + 2]
        ]
        x = functional.pad(x, [0, 0] * len(rest) + last_first)
    blocks = [x.shape[1 + axis] // block for axis, block in enumerate(block_shape)]
    x = x.reshape(
        batch, *(n for pair in zip(blocks, block_shape, strict=True) for n in pair), *rest
    )
    x = x.movedim(list(range(2, 2 * count + 1, 2)), list(range(count)))
    return x.clone(memory_format=torch.contiguous_format).view(
        batch * math.prod(block_shape), *blocks, *rest
    )


def batch_to_space(x: Tensor, block_shape: Sequence[int], crops: Sequence[int]) -> Tensor:
    count = len(block_shape)
    batch, blocks, rest = (
        x.shape[0] // math.prod(block_shape),
        x.shape[1 : 1 + count],
        x.shape[1 + count :],
    )
    x = x.reshape(*block_shape, batch, *blocks, *rest)
    x = x.movedim(list(range(count)), list(range(2, 2 * count + 1, 2)))
    x = x.clone(memory_format=torch.contiguous_format)
    x = x.view(batch, *(n * block for n, block in zip(blocks, block_shape, strict=True)), *rest)
    if not any(crops):
        return x
    for axis in range(count):
        before, after = crops[2 * axis : 2 * axis + 2]
        x = x.narrow(1 + axis, before, x.shape[1 + axis] - before - after)
    return x.contiguous()
