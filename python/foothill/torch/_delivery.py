"""Serves `out=` where a call goes through autograd or the dispatcher, which make new tensors."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling


def _check_out(op: str, name: str, result: Tensor | None, out: object) -> None:
    subject = f"{op}: {name}"
    if result is None:
        raise ValueError(f"{subject} is given, but the call has no such result")
    if not isinstance(out, Tensor):
        raise TypeError(f"{subject} has type {type(out).__name__}, but must be a torch.Tensor")
    if result.requires_grad or (out.requires_grad and torch.is_grad_enabled()):
        raise ValueError(f"{subject} is given, but must not be when a tensor requires a gradient")
    if out.device != result.device:
        raise ValueError(f"{subject} is on device {out.device}, but must be on {result.device}")
    if out.shape != result.shape:
        raise ValueError(
            f"{subject} has shape {list(out.shape)}, but must have {list(result.shape)}"
        )
    if out.dtype != result.dtype and not (
        op == "leaky_relu" and torch.can_cast(result.dtype, out.dtype)
    ):
        raise TypeError(f"{subject} has dtype {out.dtype}, but must have {result.dtype}")
    if any(stride == 0 and n > 1 for stride, n in zip(out.stride(), out.shape, strict=True)):
        raise ValueError(f"{subject} shares memory with itself, but must not")
    # Dynamo cannot trace either question.
    if not is_dynamo_compiling() and out.is_inference() and not torch.is_inference_mode_enabled():
        raise ValueError(
            f"{subject} is an inference tensor, but must not be outside inference_mode"
        )


def deliver(op: str, result: Tensor, out: Tensor | None) -> Tensor:
    """Give `result` in `out`, for a call that could not write there itself."""
    if out is None:
        return result
    _check_out(op, "out", result, out)
    return out.copy_(result)


def deliver_all(op: str, results: Sequence[Any], out: Any, least: int | None = None) -> list[Any]:
    """`out` is None, or a tuple for all the results or at `least` some."""
    delivered = list(results)
    if out is None:
        return delivered
    if not isinstance(out, tuple) or not (least or len(results)) <= len(out) <= len(results):
        fault = f"length {len(out)}" if isinstance(out, tuple) else f"type {type(out).__name__}"
        raise TypeError(f"{op}: out has {fault}, but must be a tuple of the {len(results)} results")
    given = [(i, tensor) for i, tensor in enumerate(out) if tensor is not None]
    for i, tensor in given:
        _check_out(op, f"out[{i}]", results[i], tensor)
    for i, tensor in given:
        delivered[i] = tensor.copy_(results[i])
    return delivered
