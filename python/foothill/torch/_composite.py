"""The differentiable operators, made of PyTorch's own."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

Tensors = Sequence[Tensor | None]

# Beyond this GELU is ReLU in float32. PyTorch's own gives NaN at the infinities.
_GELU_REACH = 20.0
_SILU_REACH = 120.0


def gradients_of(function: Callable[..., Tensors], inputs: Tensors, grads: Tensors) -> list[Any]:
    """An input of None has no gradient, and a gradient of None is zero."""

    def wanted(given: dict[int, Tensor]) -> list[Tensor]:
        results = function(*(given.get(i) for i in range(len(inputs))))
        return [
            y for y, grad in zip(results, grads, strict=False) if grad is not None and y is not None
        ]

    present = {i: tensor for i, tensor in enumerate(inputs) if tensor is not None}
    _, pull_back, *_ = torch.func.vjp(wanted, present)
    with torch.autocast(next(iter(present.values())).device.type, enabled=False):
        (gradients,) = pull_back([grad for grad in grads if grad is not None])
    return [gradients.get(i) for i in range(len(inputs))]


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


def geglu(x: Tensor, dim: int, approximate: str, activate_left: bool) -> Tensor:
    gate, linear = x.chunk(2, dim)[:: 1 if activate_left else -1]
    return gated_gelu(gate, linear, approximate)


def swiglu(x: Tensor, dim: int) -> Tensor:
    gate, linear = x.float().chunk(2, dim)
    far = gate.abs() > _SILU_REACH
    near = functional.silu(torch.where(far, 0.0, gate))
    return (torch.where(far, gate.relu(), near) * linear).to(x.dtype)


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


def _gru_slot(
    x: Tensor, params: Sequence[Tensor], h: Tensor, counts: Sequence[int], reverse: bool
) -> tuple[Tensor, Tensor]:
    w_ih, w_hh, *biases = params
    steps = functional.linear(x, w_ih, *biases[:1]).split(list(counts))
    states = []
    for step in reversed(steps) if reverse else steps:
        previous = h[: step.shape[0]]
        a_r, a_z, a_n = step.tensor_split(3, 1)
        c_r, c_z, c_n = functional.linear(previous, w_hh, *biases[1:]).tensor_split(3, 1)
        n = torch.tanh(a_n + torch.sigmoid(a_r + c_r) * c_n)
        states.append(n + torch.sigmoid(a_z + c_z) * (previous - n))
        h = torch.cat([states[-1], h[step.shape[0] :]])
    return torch.cat(states[::-1] if reverse else states), h


def gru(
    x: Tensor,
    params: Sequence[Tensor],
    hx: Tensor | None,
    batch_sizes: Tensor | None,
    num_layers: int,
    bias: bool,
    bidirectional: bool,
    batch_first: bool,
) -> tuple[Tensor, Tensor]:
    swapped = batch_first and batch_sizes is None
    x = x.transpose(0, 1) if swapped else x
    counts = ([x.shape[1]] * x.shape[0] if batch_sizes is None else batch_sizes.tolist()) or [0]
    directions, per_slot = 1 + bidirectional, 4 if bias else 2
    if hx is None:
        batch = x.shape[1] if batch_sizes is None else counts[0]
        hx = x.new_zeros(num_layers * directions, batch, params[1].shape[1])
    rows, finals = x.flatten(0, -2).float(), []
    for first in range(0, num_layers * directions, directions):
        outputs = []
        for slot in range(first, first + directions):
            own = [param.float() for param in params[slot * per_slot : (slot + 1) * per_slot]]
            output, final = _gru_slot(rows, own, hx[slot].float(), counts, slot > first)
            outputs.append(output)
            finals.append(final)
        rows = torch.cat(outputs, 1)
    output = rows.reshape(*x.shape[:-1], rows.shape[1]).to(x.dtype)
    return (output.transpose(0, 1).contiguous() if swapped else output), torch.stack(finals).to(
        x.dtype
    )


def gru_backward(
    grad_output: Tensor,
    grad_hy: Tensor | None,
    x: Tensor,
    params: Sequence[Tensor],
    hx: Tensor | None,
    batch_sizes: Tensor | None,
    _saved: Tensor,
    *attributes: Any,
) -> list[Tensor]:
    *options, wants_grad_x = attributes

    def forward(params: list[Tensor], x: Tensor, hx: Tensor | None = None) -> tuple[Tensor, Tensor]:
        return gru(x, params, hx, batch_sizes, *options)

    (_, hy), pull_back, *_ = torch.func.vjp(forward, list(params), x, *([] if hx is None else [hx]))
    grad_params, grad_x, *grad_hx = pull_back(
        (grad_output, torch.zeros_like(hy) if grad_hy is None else grad_hy)
    )
    return [*grad_params, *([grad_x] if wants_grad_x else []), *grad_hx]
