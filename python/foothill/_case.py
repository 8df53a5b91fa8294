"""Reads the case files of `foothill verify`."""

import json
import math
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from foothill._binding import MAX_RANK

MAX_ELEMENTS = 2**28
DEFAULT_TOLERANCE = 1e-4
DTYPES = [
    *("float32", "float16", "bfloat16", "float64", "float8_e4m3fn", "float8_e5m2"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    "bool",
]


class CaseError(Exception):
    """A case that cannot be run. The message names the field."""


@dataclass(frozen=True)
class Tolerance:
    absolute: float
    relative: float


@dataclass(frozen=True)
class Case:
    operator: str
    inputs: dict[str, NDArray[Any] | list[NDArray[Any]]]
    attributes: dict[str, Any]
    tolerance: Tolerance


def refuse(field: str, value: object, allowed: str) -> NoReturn:
    text = json.dumps(value)
    raise CaseError(
        f"{field} is {text if len(text) < 80 else text[:76] + ' ...'}, but must be {allowed}"
    )


def check_names(
    field: str, given: Collection[str], allowed: Collection[str], required: Collection[str] = ()
) -> None:
    """`field` is the object that holds the names, with a trailing dot, or empty for the case."""
    for name in given:
        if name not in allowed:
            raise CaseError(
                f"{field}{name} is unknown; the choices are: {', '.join(allowed) or 'none'}"
            )
    for name in required:
        if name not in given:
            raise CaseError(f"{field}{name} is missing")


def expect_object(field: str, value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        refuse(field, value, "an object")
    return value


def is_count(value: object) -> bool:
    return type(value) is int and value >= 0


def _number(field: str, value: object, least: float = -math.inf) -> float:
    if (
        not isinstance(value, int | float)
        or isinstance(value, bool)
        or not max(least, -1e300) <= value <= 1e300
    ):
        refuse(
            field,
            value,
            "a finite number" + (f" of {least:g} or more" if least > -math.inf else ""),
        )
    return float(value)


def _dtype(field: str, name: object) -> np.dtype[Any]:
    if name not in DTYPES:
        refuse(field, name, "one of " + ", ".join(DTYPES))
    return np.dtype(str(name))


def _random(
    field: str, spec: dict[str, Any], dtype: np.dtype[Any], random: np.random.Generator
) -> NDArray[Any]:
    shape = spec["shape"]
    if not isinstance(shape, list) or not all(map(is_count, shape)) or len(shape) > MAX_RANK:
        refuse(f"{field}.shape", shape, f"a list of up to {MAX_RANK} integers of 0 or more")
    if math.prod(max(length, 1) for length in shape) > MAX_ELEMENTS:
        refuse(f"{field}.shape", shape, "at most 2^28 elements")
    bounds = spec.get(
        "range", [0, 2] if dtype.kind == "b" else [0, 100] if dtype.kind == "u" else [-4, 4]
    )
    if not isinstance(bounds, list) or len(bounds) != 2:
        refuse(f"{field}.range", bounds, "[least, most]")
    least = _number(f"{field}.range[0]", bounds[0])
    values = np.asarray(
        random.uniform(least, _number(f"{field}.range[1]", bounds[1], least), shape)
    )
    return (np.floor(values) if dtype.kind in "biu" else values).astype(dtype)


def _input(
    field: str, spec: dict[str, Any], folder: Path, random: np.random.Generator
) -> NDArray[Any]:
    sources = [name for name in ("shape", "file", "values") if name in spec]
    if len(sources) != 1:
        refuse(field, spec, 'an object with one of "shape", "file" and "values"')
    check_names(f"{field}.", spec, [*sources, "dtype", *(["range"] if "shape" in spec else [])])
    dtype = _dtype(f"{field}.dtype", spec.get("dtype", "float32"))
    if "shape" in spec:
        return _random(field, spec, dtype, random)
    try:
        if "values" in spec:
            # NumPy would read null as NaN or False.
            if None in np.array(spec["values"], object):
                refuse(f"{field}.values", spec["values"], "nested lists of numbers, with no null")
            return np.array(spec["values"], dtype)
        # Mapping checks the header against the file's size before anything is allocated.
        array = np.array(np.lib.format.open_memmap(folder / spec["file"], "r"))
        if "dtype" not in spec:
            return array
        # np.save writes bfloat16 and FP8 as raw bytes.
        return array.view(dtype) if array.dtype.kind == "V" else array.astype(dtype)
    except (OSError, OverflowError, TypeError, ValueError) as error:
        raise CaseError(f"{field}.{sources[0]} cannot be read: {error}") from error


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    unique: dict[str, Any] = {}
    for name, value in pairs:
        if name in unique:
            raise CaseError(f"{name} is given twice")
        unique[name] = value
    return unique


def read_json(path: Path) -> dict[str, Any]:
    try:
        return expect_object("the case", json.loads(path.read_bytes(), object_pairs_hook=_unique))
    except OSError as error:
        raise CaseError(error.strerror) from error
    except (RecursionError, ValueError) as error:
        raise CaseError(f"is not JSON: {error}") from error


def read_case(path: Path) -> Case:
    return make_case(read_json(path), path.parent)


def make_case(case: dict[str, Any], folder: Path) -> Case:
    """`folder` is where the paths of its files start."""
    check_names(
        "", case, ["operator", "inputs", "attributes", "tolerance", "seed"], ["operator", "inputs"]
    )
    if not isinstance(case["operator"], str):
        refuse("operator", case["operator"], "a name")
    if not is_count(seed := case.get("seed", 0)):
        refuse("seed", seed, "an integer of 0 or more")

    limits = expect_object("tolerance", case.get("tolerance", {}))
    check_names("tolerance.", limits, ["absolute", "relative"])
    tolerance = Tolerance(
        *(
            _number(f"tolerance.{name}", limits.get(name, DEFAULT_TOLERANCE), 0)
            for name in ("absolute", "relative")
        )
    )
    random = np.random.default_rng(seed)

    def read(field: str, spec: object) -> NDArray[Any]:
        return _input(field, expect_object(field, spec), folder, random)

    inputs = {
        name: [read(f"inputs.{name}[{i}]", member) for i, member in enumerate(spec)]
        if isinstance(spec, list)
        else read(f"inputs.{name}", spec)
        for name, spec in sorted(expect_object("inputs", case["inputs"]).items())
    }
    return Case(
        case["operator"], inputs, expect_object("attributes", case.get("attributes", {})), tolerance
    )
