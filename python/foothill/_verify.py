"""Runs a case against the float64 reference."""

import inspect
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foothill import _numpy, _numpy_mhc, reference
from foothill._case import Case, CaseError, Tolerance, check_names, refuse
from foothill._compare import Worst, compare, compare_array
from foothill._types import Quantized
from foothill.reference import Floats

OPERATORS: dict[str, Callable[..., Any]] = {
    name: function
    for front in (_numpy, _numpy_mhc)
    for name, function in inspect.getmembers(front, inspect.isfunction)
}

# Four roundings to float32, as a share of the terms of a quantisation formula.
FLOAT32_ERROR = 2.0**-22


def _compare_codes(
    got: NDArray[Any], wanted: Floats, dtype: str, tolerance: Tolerance, drift: Floats
) -> Worst | None:
    levels = np.unique(reference.levels(dtype))
    levels = levels[np.isfinite(levels)]
    ties = (levels[:-1] + levels[1:]) / 2
    lowest = levels[np.searchsorted(ties, wanted - drift, "left")]
    highest = levels[np.searchsorted(ties, wanted + drift, "right")]
    rounding = np.maximum(np.abs(lowest - wanted), np.abs(highest - wanted))
    return compare(reference.decode(got, dtype), wanted, rounding, tolerance)


def _compare_quantized(
    case: Case, got: Quantized[NDArray[Any]], wanted: Quantized[Floats]
) -> dict[str, Worst | None]:
    dtype, mode = case.attributes.get("dtype", "int8"), case.attributes.get("mode", "per_token")
    outputs = {"scale": compare_array(got.scale, wanted.scale, case.tolerance)}
    terms = np.abs(wanted.values)
    if got.offset is not None and wanted.offset is not None:
        # The offset is QMAX - max v / scale, and keeps that quotient's error when the two cancel.
        top = reference.code_range(dtype, case.attributes.get("hifloat8_max", 0.0))[1]
        quotient = np.abs(top - wanted.offset)
        outputs["offset"] = compare_array(
            got.offset, wanted.offset, case.tolerance, FLOAT32_ERROR * quotient
        )
        offset = reference.spread(wanted.offset, mode)
        terms = np.abs(wanted.values - offset) + np.maximum(
            np.abs(offset), reference.spread(quotient, mode)
        )
    values = _compare_codes(got.values, wanted.values, dtype, case.tolerance, FLOAT32_ERROR * terms)
    return {"values": values} | outputs


def _arrays(name: str, value: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    """Every array in nested lists and tuples, with its name."""
    if hasattr(value, "_fields"):
        for field in value._fields:
            yield from _arrays(f"{name}.{field}", getattr(value, field))
    elif isinstance(value, list | tuple):
        for i, member in enumerate(value):
            yield from _arrays(f"{name}[{i}]", member)
    elif value is not None:
        yield name, value


def _inputs(case: Case) -> list[tuple[str, NDArray[Any]]]:
    return [named for name, value in case.inputs.items() for named in _arrays(name, value)]


def _compare_results(case: Case, got: Any, wanted: Any) -> dict[str, Worst | None]:
    if isinstance(got, Quantized):
        return _compare_quantized(case, got, wanted)
    if case.operator == "mhc_post_pre":
        # A stream that rounds the other way is no error of the second half.
        others = {name: value for name, value in case.inputs.items() if not name.startswith("h_")}
        arguments: dict[str, Any] = others | case.attributes | {"x": got[0]}
        wanted = wanted[0], *reference.mhc_pre_sinkhorn(**arguments)
    references = dict(_arrays("out", wanted))
    return {
        name: compare_array(array, references[name], case.tolerance)
        for name, array in _arrays("out", got)
    }


def _nullable(case: Case) -> list[str]:
    parameters = inspect.signature(OPERATORS[case.operator]).parameters
    return [name for name, each in parameters.items() if each.annotation == ArrayLike | None]


def _check_signature(case: Case) -> None:
    if case.operator not in OPERATORS:
        refuse("operator", case.operator, "one of " + ", ".join(OPERATORS))
    parameters = inspect.signature(OPERATORS[case.operator]).parameters
    hints = {
        name: parameter.annotation
        for name, parameter in parameters.items()
        if name not in ("out", "saved")
    }
    lists = [name for name, hint in hints.items() if hint == Sequence[ArrayLike]]
    tensors = [
        name for name, hint in hints.items() if hint in (ArrayLike, ArrayLike | None)
    ] + lists
    attributes = [name for name in hints if name not in tensors]
    for field, given, names in (
        ("inputs.", case.inputs, tensors),
        ("attributes.", case.attributes, attributes),
    ):
        required = [
            name
            for name in names
            if parameters[name].default is inspect.Parameter.empty and name not in _nullable(case)
        ]
        check_names(field, given, names, required)
    for name, value in case.inputs.items():
        if isinstance(value, list) != (name in lists):
            raise CaseError(f"inputs.{name} must be {'a list' if name in lists else 'an object'}")
    for name, array in _inputs(case):
        if array.dtype.kind == "c":
            refuse(f"inputs.{name}.dtype", array.dtype.name, "a real one")


def _median_seconds(call: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 3 or (sum(times) < 0.05 and len(times) < 1000):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def verify(case: Case) -> bool:
    """Print each output's worst element and the time, and return whether all are in tolerance."""
    _check_signature(case)
    operator, arguments = (
        OPERATORS[case.operator],
        dict.fromkeys(_nullable(case)) | case.inputs | case.attributes,
    )
    try:
        got = operator(**arguments)
    except (MemoryError, TypeError, ValueError) as error:
        raise CaseError(str(error)) from error
    seconds = _median_seconds(lambda: operator(**arguments))
    with np.errstate(all="ignore"):
        outputs = _compare_results(case, got, getattr(reference, case.operator)(**arguments))

    inputs = ", ".join(f"{name}: {a.dtype}{list(a.shape)}" for name, a in _inputs(case))
    print(f"{case.operator}({inputs}) took {seconds * 1e6:.1f} us")
    for name, worst in outputs.items():
        print(f"{name}: {worst or 'empty'}")
    passed = all(worst is None or worst.share <= 1 for worst in outputs.values())
    print("PASS" if passed else "FAIL")
    return passed
