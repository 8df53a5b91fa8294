"""The types that both fronts' signatures use."""

from collections.abc import Sequence
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import numpy as np

Approximate = Literal["none", "tanh"]
QuantDType = Literal["int8", "int4", "int32", "float8_e4m3fn", "float8_e5m2", "hifloat8"]
QuantMode = Literal["per_token", "per_channel", "per_tensor"]
FloatName = Literal["float32", "float16", "bfloat16"]
Margins = Sequence[Sequence[int]] | Sequence[int]
NumpyDType = np.dtype[Any] | type[np.generic]

ArrayT = TypeVar("ArrayT")


class Quantized(NamedTuple, Generic[ArrayT]):
    """What dynamic_quant gives. `offset` is None when symmetric."""

    values: ArrayT
    scale: ArrayT
    offset: ArrayT | None


class GruGradients(NamedTuple, Generic[ArrayT]):
    """What gru_backward gives. `hx` is None if the forward had none."""

    x: ArrayT
    hx: ArrayT | None
    params: list[ArrayT]


class MhcPreGradients(NamedTuple, Generic[ArrayT]):
    """What mhc_pre_backward gives. The last two are None if the forward had no such input."""

    x: ArrayT
    phi: ArrayT
    alpha: ArrayT
    bias: ArrayT
    gamma: ArrayT | None
    premix: ArrayT | None


class MhcPostGradients(NamedTuple, Generic[ArrayT]):
    """What mhc_post_backward gives. `h_res` is None if the forward had none."""

    x: ArrayT
    h_res: ArrayT | None
    h_out: ArrayT
    h_post: ArrayT


def dtype_name(dtype: object) -> object:
    """The name of a NumPy or PyTorch dtype. Anything else stays, for the operator to judge."""
    if isinstance(dtype, type):
        return dtype.__name__
    if isinstance(dtype, np.dtype) or type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    return dtype
