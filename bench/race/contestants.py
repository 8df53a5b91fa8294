"""A row's contestants, ready to be checked and timed on either device."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import ml_dtypes
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

import foothill
import foothill.torch as ft
from race.tasks import Function

Call = Callable[[], Any]

FOOTHILL = "foothill"
NUMPY = "foothill/numpy"
FRONTS = (FOOTHILL, NUMPY)


@dataclass(frozen=True)
class Field:
    """Who races, and where. Eager PyTorch is always set up, since the checks need it."""

    device: str
    alone: bool
    has_graph_runtimes: bool


@dataclass(frozen=True)
class Heat:
    """`check` raises an AssertionError if the calls disagree."""

    family: str
    calls: dict[str, Call]
    check: Callable[[], None]
    bytes_read: int
    bytes_written: int
    flops: int = 0
    # Given only if products of matrices in this precision are the whole floor.
    precision: str | None = None


def as_array(tensor: Tensor) -> NDArray[Any]:
    if tensor.dtype != torch.bfloat16:
        return tensor.numpy()
    array: NDArray[Any] = tensor.view(torch.int16).numpy().view(ml_dtypes.bfloat16)
    return array


def as_tensors(results: Any) -> list[Tensor]:
    """Takes what any contestant gives."""

    def as_tensor(item: Tensor | NDArray[Any]) -> Tensor:
        if isinstance(item, np.ndarray):
            integers = torch.from_numpy(item.view(f"i{item.itemsize}"))
            return integers.view(getattr(torch, item.dtype.name))
        return item.detach()

    items = results if isinstance(results, list | tuple) else [results]
    return [as_tensor(item) for item in items if item is not None]


def _call(function: Function, inputs: list[Tensor], grads: Sequence[Tensor] | None) -> Call:
    if grads is not None:
        return lambda: torch.autograd.grad(function(*inputs), inputs, grads)
    return lambda: function(*inputs)


def contestants(
    field: Field,
    ours: Function,
    theirs: Function,
    inputs: list[Tensor],
    grads: Sequence[Tensor] | None,
) -> dict[str, Call]:
    """`ours` takes a front's module before the inputs."""
    functions: dict[str, Function] = {FOOTHILL: partial(ours, ft), "eager": theirs}
    if not field.alone:
        torch.compiler.reset()
        functions["compile"] = torch.compile(theirs, fullgraph=True, dynamic=False)
    calls = {name: _call(function, inputs, grads) for name, function in functions.items()}
    if field.device == "cpu" and grads is None:
        calls[NUMPY] = partial(ours, foothill, *map(as_array, inputs))
    return calls
