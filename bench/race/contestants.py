"""A row's contestants, ready to be checked and timed on either device."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from race.tasks import Function

Call = Callable[[], Any]

FOOTHILL = "foothill"


@dataclass(frozen=True)
class Field:
    """Who races, and where. Eager PyTorch is always set up, since the checks need it."""

    device: str
    alone: bool = False

    @property
    def has_graph_runtimes(self) -> bool:
        return self.device == "cpu" and not self.alone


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


def _call(function: Function, inputs: list[Tensor], grads: Sequence[Tensor] | None) -> Call:
    if grads is not None:
        return lambda: torch.autograd.grad(function(*inputs), inputs, grads)
    return lambda: function(*inputs)


def through_torch(
    field: Field,
    ours: Function,
    theirs: Function,
    inputs: list[Tensor],
    grads: Sequence[Tensor] | None,
) -> dict[str, Call]:
    functions = {FOOTHILL: ours, "eager": theirs}
    if not field.alone:
        torch.compiler.reset()
        functions["compile"] = torch.compile(theirs, fullgraph=True, dynamic=False)
    return {name: _call(function, inputs, grads) for name, function in functions.items()}
