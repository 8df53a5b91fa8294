"""Runs one case of a sweep against the project's reference. This is where user code runs."""

import runpy
import sys
import traceback
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foothill._case import Case, CaseError, Tolerance, make_case
from foothill._compare import compare_array
from foothill._kit.cases import Trial
from foothill._kit.operator import CustomOperator
from foothill._kit.report import Outcome

Array = NDArray[Any]


def _poisoned(shape: tuple[int, ...], dtype: str) -> Array:
    array = np.empty(shape, dtype)
    array.reshape(-1).view(np.uint8).fill(0xFF)  # NaN, for a float.
    return array


def _copy(value: Any) -> Any:
    if isinstance(value, list):
        return [member.copy() for member in value]
    return None if value is None else value.copy()


def _as_array(value: Any) -> Array:
    if hasattr(value, "detach"):  # PyTorch gives NumPy no bfloat16.
        value = value.detach().double() if value.is_floating_point() else value
    return np.asarray(value)


def _mismatch(name: str, got: Array, wanted: Array, tolerance: Tolerance) -> str | None:
    if got.shape != wanted.shape:
        return f"{name} has shape {list(got.shape)}, but the reference's has {list(wanted.shape)}"
    if "float" not in got.dtype.name:
        got = got.view(np.uint8) if got.dtype == bool else got  # So that poison is not True.
        # A relative error would hide a large integer that is off by one. An absolute one of 1 or
        # more can only be the case file's wish.
        if tolerance.absolute < 1:
            if wrong := np.argwhere(got != wanted)[:1].tolist():
                at = tuple(wrong[0])
                return f"{name}: element {wrong[0]} is {got[at]} for {wanted[at]}"
            return None
    worst = compare_array(got, wanted, tolerance)
    return f"{name}: {worst}" if worst and worst.share > 1 else None


class Runner:
    def __init__(self, library: Path, project: Path, reference: Path | None) -> None:
        self.operator = CustomOperator(library)
        self.project = project
        self.reference_path = reference

    @cached_property
    def reference(self) -> Callable[..., Any]:
        assert self.reference_path is not None
        sys.dont_write_bytecode = True
        sys.path.insert(0, str(self.reference_path.parent))
        names = runpy.run_path(str(self.reference_path))
        if "impl" not in names:
            raise NameError(f"{self.reference_path} defines no function impl")
        impl: Callable[..., Any] = names["impl"]
        return impl

    def run(self, trial: Trial) -> Outcome | CaseError:
        try:
            case = make_case(trial.case, self.project)
        except CaseError as error:
            return error
        if self.reference_path is None:
            return self._check(trial, case, None)
        try:
            impl = self.reference
        except Exception:
            return Outcome("FAIL", "the reference does not load", traceback.format_exc(-1))
        try:
            with np.errstate(all="ignore"):
                wanted = self._expected(impl(*self._arguments(case)))
        except Exception as error:
            is_empty = any(
                np.size(each) == 0 for each in case.inputs.values() if not isinstance(each, list)
            )
            excused = is_empty or (trial.may_be_refused and not isinstance(error, TypeError))
            return Outcome("skip" if excused else "FAIL", f"the reference raises {error!r}")
        arrays = (
            array for each in wanted for array in (each if isinstance(each, list) else [each])
        )
        if trial.is_probe and not all(
            np.isfinite(each.astype(float)).all() for each in arrays if each is not None
        ):
            return Outcome("skip", "the reference is not finite")
        return self._check(trial, case, wanted)

    def _arguments(self, case: Case) -> list[Any]:
        inputs = [_copy(case.inputs.get(each.name)) for each in self.operator.inputs]
        return [*inputs, *(case.attributes[each.name] for each in self.operator.attributes)]

    def _expected(self, result: Any) -> list[Any]:
        outputs = self.operator.outputs
        if isinstance(result, dict):
            result = [result.get(each.name) for each in outputs]
        elif not isinstance(result, list | tuple) or [each.form for each in outputs] == ["list"]:
            result = [result]
        if len(result) != len(outputs):
            raise TypeError(f"impl gives {len(result)} outputs, but must give {len(outputs)}")
        return [
            None
            if value is None
            else [*map(_as_array, value)]
            if each.form == "list"
            else _as_array(value)
            for each, value in zip(outputs, result, strict=True)
        ]

    def _check(self, trial: Trial, case: Case, wanted: list[Any] | None) -> Outcome:
        """Outputs have the reference's shapes, as a caller gives them to aclnn."""
        outputs = self.operator.outputs
        out = [
            [_poisoned(each.shape, dtype) for each in value]
            if isinstance(value, list)
            else None
            if value is None
            else _poisoned(value.shape, dtype)
            for value, dtype in zip(
                wanted or [None] * len(outputs), trial.dtypes[-len(outputs) :], strict=True
            )
        ]
        try:
            got = self.operator(*self._arguments(case), out=out[0] if len(out) == 1 else out)
        except ValueError as error:
            return Outcome("skip" if trial.may_be_refused else "FAIL", str(error))
        except (IndexError, MemoryError, RuntimeError, TypeError) as error:
            return Outcome("FAIL", str(error))
        for output, own, expected in zip(
            outputs, [got] if len(out) == 1 else got, wanted or [], strict=False
        ):
            pairs = zip(own, expected, strict=True) if output.form == "list" else [(own, expected)]
            for array, right in pairs:
                if right is not None and (
                    fault := _mismatch(output.name, array, right, case.tolerance)
                ):
                    return Outcome("FAIL", fault)
        return Outcome("pass")
