"""Runs one case of a sweep against the project's reference. This is where user code runs."""

import runpy
import sys
from collections.abc import Callable, Iterable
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

# The first makes floats NaN. An element that keeps each in turn was never written.
POISONS = 0xFF, 0xA5

# With which NumPy, PyTorch or a reference would refuse a shape or a value.
REFUSALS = (ArithmeticError, AssertionError, IndexError, RuntimeError, ValueError)


def _poisoned(model: Any, dtype: str, byte: int) -> Any:
    """An array of the model's shape, or a list of them."""
    if model is None or isinstance(model, list):
        return model and [_poisoned(each, dtype, byte) for each in model]
    array = np.empty(model.shape, dtype)
    array.reshape(-1).view(np.uint8).fill(byte)
    return array


def _holds(array: Array, byte: int) -> Array:
    """Whether each element is made of that byte."""
    bytes_ = array.reshape(-1).view(np.uint8).reshape(*array.shape, array.itemsize)
    return np.asarray((bytes_ == byte).all(-1))


def _copy(value: Any) -> Any:
    if isinstance(value, list):
        return [member.copy() for member in value]
    return None if value is None else value.copy()


def _arrays(values: Iterable[Any]) -> list[Array]:
    """Each value is an array, a list of them, or None."""
    lists = (each if isinstance(each, list) else [each] for each in values if each is not None)
    return [array for members in lists for array in members]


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
        except Exception as error:
            return Outcome("FAIL", f"the reference does not load: {error!r}")
        try:
            with np.errstate(all="ignore"):
                wanted = self._expected(impl(*self._arguments(case)))
        except Exception as error:
            is_empty = any(each.size == 0 for each in _arrays(case.inputs.values()))
            excused = (is_empty or trial.may_be_refused) and isinstance(error, REFUSALS)
            return Outcome("skip" if excused else "FAIL", f"the reference raises {error!r}")
        if trial.is_probe and not all(
            np.isfinite(each.astype(float)).all() for each in _arrays(wanted)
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
        for each, value in zip(outputs, result, strict=False):
            if value is None and not each.is_optional:
                raise TypeError(f"impl gives None for {each.name}, but must give an array")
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

    def _call(
        self, trial: Trial, arguments: list[Any], models: list[Any] | None, poison: int = POISONS[0]
    ) -> list[Any]:
        """Outputs have the models' shapes, as a caller gives them to aclnn."""
        count = len(self.operator.outputs)
        out = [
            _poisoned(model, dtype, poison)
            for model, dtype in zip(models or [None] * count, trial.dtypes[-count:], strict=True)
        ]
        got = self.operator(*arguments, out=out[0] if count == 1 else out)
        return [got] if count == 1 else list(got)

    def _check(self, trial: Trial, case: Case, wanted: list[Any] | None) -> Outcome:
        arguments = self._arguments(case)
        models = wanted
        if wanted is None and any(each.form == "list" for each in self.operator.outputs):
            lists = [
                each for each in arguments[: len(self.operator.inputs)] if isinstance(each, list)
            ]
            if not lists:
                return Outcome("skip", "only a reference can tell the length of an output list")
            alone = None if self.operator.infers_shapes else _arrays(arguments[:1])[0]
            models = [lists[0] if each.form == "list" else alone for each in self.operator.outputs]
        elif wanted is None and not self.operator.infers_shapes:
            models = arguments[:1] * len(self.operator.outputs)
        try:
            got = self._call(trial, arguments, models)
            fault = self._difference(got, wanted, case.tolerance) if wanted else None
            if fault or not wanted:
                fault = self._unwritten(trial, case, got) or fault
        except ValueError as error:
            return Outcome("skip" if trial.may_be_refused else "FAIL", str(error))
        except (IndexError, MemoryError, RuntimeError, TypeError) as error:
            return Outcome("FAIL", str(error))
        if fault:
            return Outcome("FAIL", fault)
        is_trivial = not any(each.size for each in _arrays(got))
        return Outcome("pass", printed=self._changes(case, arguments), is_trivial=is_trivial)

    def _difference(self, got: list[Any], wanted: list[Any], tolerance: Tolerance) -> str | None:
        for output, own, expected in zip(self.operator.outputs, got, wanted, strict=True):
            for array, right in zip(_arrays([own]), _arrays([expected]), strict=False):
                if fault := _mismatch(output.name, array, right, tolerance):
                    return fault
        return None

    def _unwritten(self, trial: Trial, case: Case, models: list[Any]) -> str | None:
        runs = [self._call(trial, self._arguments(case), models, poison) for poison in POISONS]
        for output, first, second in zip(self.operator.outputs, *runs, strict=True):
            for a, b in zip(_arrays([first]), _arrays([second]), strict=True):
                if (kept := _holds(a, POISONS[0]) & _holds(b, POISONS[1])).any():
                    some = f"{output.name}: {kept.sum()} of {a.size} elements"
                    return f"{some} were never written, from {np.argwhere(kept)[0].tolist()}"
        return None

    def _changes(self, case: Case, arguments: list[Any]) -> str:
        in_place = {each.twin for each in self.operator.outputs}
        return "".join(
            f"foothill: warning: input {each.name}: the kernel changed it, though it is no output\n"
            for i, each in enumerate(self.operator.inputs)
            if i not in in_place
            for before, after in zip(
                _arrays([case.inputs.get(each.name)]), _arrays([arguments[i]]), strict=True
            )
            if before.tobytes() != after.tobytes()
        )
