"""Turns a project's case file, or the lack of one, into the cases of a sweep."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from foothill import _binding
from foothill._case import (
    DEFAULT_TOLERANCE,
    DTYPES,
    CaseError,
    check_names,
    expect_object,
    is_count,
    refuse,
)
from foothill._kit.operator import CustomOperator

CORES = 48
BLOCK_BYTES = 32
UB_BYTES = 196608
MOST_ELEMENTS = 10**7

# What a named length is while another is swept, and while an attribute is.
RESTING_LENGTHS = [3, 5, 7, 2, 6, 4, 9, 11]
MIDDLE_LENGTH = 1537

# Two units in the last place: 16-bit kernels and references round at every step.
TOLERANCES = {"float16": 2.0**-9, "bfloat16": 2.0**-6}

_LENGTH = re.compile(r"(?:(\d{1,9}) *\* *)?([A-Za-z_]\w*)(?: *\+ *(\d{1,9}))?")


@dataclass(frozen=True)
class Trial:
    dtypes: tuple[str, ...]  # Of the inputs and then the outputs.
    case: dict[str, Any]  # As `foothill verify` reads it.
    label: str
    may_be_refused: bool  # If the sweep has only guessed that the call is legal.
    is_probe: bool = False


@dataclass
class Overrides:
    """From the command line."""

    shapes: dict[str, list[int | str]] = field(default_factory=dict)
    attributes: dict[str, list[str]] = field(default_factory=dict)


def _awkward_lengths(width: int) -> list[int]:
    block, ub = BLOCK_BYTES // width, UB_BYTES // width
    around = [block, CORES, CORES * block]
    near = {length + step for length in around for step in (-1, 0, 1)}
    return sorted({0, 1, *near, 8 * 2048, ub + 1, CORES * ub + block + 1})


def _members(spec: Any) -> list[Any]:
    return spec if isinstance(spec, list) else [spec]


def _from_json(text: str) -> Any:
    """What is no JSON stays text, for the operator to refuse."""
    try:
        return json.loads(text)
    except ValueError:
        return text


class Sweep:
    def __init__(self, operator: CustomOperator, file: dict[str, Any], flags: Overrides) -> None:
        check_names("", file, ["operator", "inputs", "attributes", "lengths", "tolerance", "seed"])
        if file.get("operator", operator.name) != operator.name:
            refuse("operator", file["operator"], f'"{operator.name}", as the project names it')
        self.operator = operator
        self.tensors = [*operator.inputs, *operator.outputs]
        self.tolerance = expect_object("tolerance", file.get("tolerance", {}))
        self.seed = {"seed": file["seed"]} if "seed" in file else {}
        self.assumed: list[str] = []
        self.inputs = self._read_inputs(expect_object("inputs", file.get("inputs", {})), flags)
        self.names = list(dict.fromkeys(self._length_names()))
        self.attributes = self._read_attributes(
            expect_object("attributes", file.get("attributes", {})), flags
        )
        self.lengths = expect_object("lengths", file.get("lengths", {}))
        check_names("lengths.", self.lengths, self.names)
        for name, lengths in self.lengths.items():
            if not isinstance(lengths, list) or not lengths or not all(map(is_count, lengths)):
                refuse(f"lengths.{name}", lengths, "a list of integers of 0 or more")

    def _read_inputs(self, given: dict[str, Any], flags: Overrides) -> dict[str, Any]:
        check_names("inputs.", given | flags.shapes, [each.name for each in self.operator.inputs])
        inputs: dict[str, Any] = {}
        for name, form, is_optional, _ in self.operator.inputs:
            if is_optional and name not in given | flags.shapes:
                continue
            spec = given.get(name, [{}, {}] if form == "list" else {})
            if isinstance(spec, list) != (form == "list"):
                raise CaseError(
                    f"inputs.{name} must be {'a list' if form == 'list' else 'an object'}"
                )
            members = [dict(expect_object(f"inputs.{name}", each)) for each in _members(spec)]
            for member in members:
                if name in flags.shapes:
                    member.pop("values", None)
                    member.pop("file", None)
                    member["shape"] = flags.shapes[name]
                elif not member.keys() & {"shape", "values", "file"}:
                    member["shape"] = [] if form == "scalar" else ["n"]
                    self.assumed.append(name)
            inputs[name] = members if form == "list" else members[0]
        return inputs

    def _length_names(self) -> Iterator[str]:
        for name, spec in self.inputs.items():
            for member in _members(spec):
                shape = member.get("shape", [])
                if not isinstance(shape, list):
                    refuse(f"inputs.{name}.shape", shape, "a list")
                for length in shape:
                    if isinstance(length, str) and (found := _LENGTH.fullmatch(length)):
                        yield found[2]
                    elif not is_count(length):
                        refuse(
                            f"a length of inputs.{name}",
                            length,
                            'a count, or a name as in "n", "2*n" or "n+1"',
                        )

    def _read_attributes(self, given: dict[str, Any], flags: Overrides) -> dict[str, list[Any]]:
        """Each one's values. A required one that nobody gave has none."""
        declared = self.operator.attributes
        check_names("attributes.", given | flags.attributes, [each.name for each in declared])
        values = {name: [] if is_required else [default] for name, is_required, default in declared}
        tensors = [each.name for each in self.tensors]
        for name, value in given.items():
            if not isinstance(value, dict) or value in ({"dtype_of": each} for each in tensors):
                values[name] = [value]
            elif value.keys() == {"each"} and isinstance(value["each"], list) and value["each"]:
                values[name] = value["each"]
            else:
                refuse(
                    f"attributes.{name}",
                    value,
                    'a value, {"each": [values]} or {"dtype_of": tensor}',
                )
        is_text = {each.name: isinstance(each.default, str) for each in declared}
        for name, texts in flags.attributes.items():
            values[name] = [text if is_text[name] else _from_json(text) for text in texts]
        return values

    def obstacle(self, dtypes: tuple[str, ...]) -> str | None:
        """Why a column cannot be swept."""
        if missing := [name for name, values in self.attributes.items() if not values]:
            return f"it needs a value for {', '.join(missing)}, from foothill.json or --attribute"
        arrays = [each.name for each in self.operator.inputs if each.form == "array"]
        if steering := [name for name in arrays if name in self.assumed]:
            return f"the host reads {steering[0]}, so it needs values from foothill.json"
        if odd := [dtype for dtype in dtypes if dtype not in DTYPES]:
            return f"a case cannot hold {odd[0]}"
        for each, dtype in zip(self.operator.inputs, dtypes, strict=False):
            for member in _members(self.inputs.get(each.name, [])):
                if member.get("dtype", dtype) != dtype:
                    return f"the case file fixes {each.name} as {member['dtype']}"
        return None

    def trials(self, dtypes: tuple[str, ...]) -> Iterator[Trial]:
        """Each named length in turn, then each attribute in turn, while the others rest."""
        resting = {
            name: self.lengths.get(name, [RESTING_LENGTHS[i % len(RESTING_LENGTHS)]])[0]
            for i, name in enumerate(self.names)
        }
        usual = {name: values[0] for name, values in self.attributes.items()}
        awkward = _awkward_lengths(np.dtype(dtypes[0]).itemsize)
        sets = [
            resting | {name: length}
            for name in self.names
            for length in self.lengths.get(name, awkward)
        ]
        fitting = [
            each
            for each in sets
            if self.lengths.keys() >= each.keys() or self._largest(each) <= MOST_ELEMENTS
        ]
        for lengths in {tuple(each.values()): each for each in fitting or [resting]}.values():
            yield self._trial(dtypes, lengths, usual)

        # An operator that needs more axes refuses all of those.
        for leading, length in ([8], 2048), ([3, 5], 37):
            if self.assumed and self.names == ["n"]:
                yield self._trial(dtypes, {"n": length}, usual, leading)

        middle = resting | {
            name: MIDDLE_LENGTH for name in self.names[-1:] if name not in self.lengths
        }
        if self._largest(middle) > MOST_ELEMENTS:
            middle = resting
        for name, _, default in self.operator.attributes:
            for value in self.attributes[name][1:]:
                yield self._trial(dtypes, middle, usual | {name: value})
            # Host code often takes 0 to mean that the attribute was not set.
            if isinstance(default, float) and 0 not in self.attributes[name]:
                yield self._trial(dtypes, middle, usual | {name: 0.0}, is_probe=True)

    def _shape(self, member: dict[str, Any], lengths: dict[str, int]) -> list[int]:
        def length_of(entry: int | str) -> int:
            found = _LENGTH.fullmatch(entry) if isinstance(entry, str) else None
            return (
                int(found[1] or 1) * lengths[found[2]] + int(found[3] or 0) if found else int(entry)
            )

        return [length_of(entry) for entry in member.get("shape", [])]

    def _largest(self, lengths: dict[str, int]) -> int:
        members = (member for spec in self.inputs.values() for member in _members(spec))
        return max((math.prod(self._shape(member, lengths)) for member in members), default=0)

    def _trial(
        self,
        dtypes: tuple[str, ...],
        lengths: dict[str, int],
        attributes: dict[str, Any],
        leading: Sequence[int] = (),
        is_probe: bool = False,
    ) -> Trial:
        inputs = {}
        for each, dtype in zip(self.operator.inputs, dtypes, strict=False):
            if each.name in self.inputs:
                outer = leading if each.name in self.assumed and each.form != "scalar" else ()
                members = [
                    member
                    | {"dtype": dtype}
                    | (
                        {"shape": [*outer, *self._shape(member, lengths)]}
                        if "shape" in member
                        else {}
                    )
                    for member in _members(self.inputs[each.name])
                ]
                inputs[each.name] = members if each.form == "list" else members[0]
        codes = {
            each.name: _binding.CustomOperator.code_of(dtype)
            for each, dtype in zip(self.tensors, dtypes, strict=True)
        }
        attributes = {
            name: codes.get(str(value.get("dtype_of")), value) if isinstance(value, dict) else value
            for name, value in attributes.items()
        }
        limit = max(TOLERANCES.get(dtype, DEFAULT_TOLERANCE) for dtype in dtypes)
        case = {
            "operator": self.operator.name,
            "inputs": inputs,
            "attributes": attributes,
            "tolerance": {"absolute": limit, "relative": limit} | self.tolerance,
        }
        shown = {"shape": [*leading, lengths["n"]]} if leading else lengths
        label = ", ".join(f"{name}={value!r}" for name, value in (shown | attributes).items())
        return Trial(dtypes, case | self.seed, label, is_probe or bool(self.assumed), is_probe)
