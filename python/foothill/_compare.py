"""Compares a result with its reference."""

from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from foothill._case import Tolerance
from foothill.reference import Floats


@dataclass(frozen=True)
class Worst:
    """The element of one output that uses the largest share of the error allowed to it."""

    position: tuple[int, ...]
    got: float
    wanted: float
    share: float

    def __str__(self) -> str:
        return (
            f"worst element {list(self.position)} is {self.got:.9g} for {self.wanted:.9g}, "
            f"{self.share:.2%} of the error allowed"
        )


def compare(got: Floats, wanted: Floats, rounding: Floats, tolerance: Tolerance) -> Worst | None:
    """`rounding` is the error that the output's dtype forces, which is allowed too."""
    if got.size == 0:
        return None
    with np.errstate(all="ignore"):
        allowed = tolerance.absolute + tolerance.relative * np.abs(wanted) + rounding
        share = np.nan_to_num(np.abs(got - wanted) / allowed, nan=np.inf, posinf=np.inf)
    share = np.where((got == wanted) | (np.isnan(got) & np.isnan(wanted)), 0, share)
    position = tuple(map(int, np.unravel_index(share.argmax(), share.shape)))
    return Worst(position, float(got[position]), float(wanted[position]), float(share[position]))


def compare_array(
    got: NDArray[Any], wanted: NDArray[Any], tolerance: Tolerance, drift: Floats | float = 0.0
) -> Worst | None:
    """`drift` is how far float32 arithmetic may move a result before it is rounded."""
    wanted = np.asarray(wanted, np.float64)
    rounding = np.zeros_like(wanted)
    if "float" in got.dtype.name:
        limits = ml_dtypes.finfo(got.dtype)
        with np.errstate(all="ignore"):
            nearest = wanted.astype(got.dtype).astype(np.float64)
        wanted = np.where(np.isinf(nearest), nearest, wanted)
        binade = np.ldexp(1.0, np.frexp(np.maximum(np.abs(wanted), float(limits.tiny)))[1] - 1)
        rounding = binade * float(limits.eps)
    return compare(got.astype(np.float64), wanted, rounding + drift, tolerance)
