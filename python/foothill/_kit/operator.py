"""Calls a custom operator on NumPy arrays and PyTorch tensors."""

import hashlib
import inspect
import keyword
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from foothill import _binding


class Tensor(NamedTuple):
    name: str
    form: str  # tensor, list, scalar or array
    is_optional: bool
    twin: int  # The input that an output overwrites, or -1.


class Attribute(NamedTuple):
    name: str
    is_required: bool
    default: Any  # If it is required, only its type means anything.


_loaded: dict[bytes, _binding.CustomOperator] = {}


def _open(library: Path) -> _binding.CustomOperator:
    # The loader would answer a path that it knows with the code from before a rebuild, and a
    # library's file must not change under a process that runs it. So each build gets a copy.
    code = library.read_bytes()
    digest = hashlib.sha256(code).digest()
    if digest not in _loaded:
        copy = os.memfd_create(library.name)  # Never closed, so that no other takes its path.
        with open(copy, "wb", closefd=False) as file:
            file.write(code)
        _loaded[digest] = _binding.CustomOperator(f"/proc/self/fd/{copy}")
    return _loaded[digest]


def _members(values: list[Any]) -> list[Any]:
    return [
        each for value in values for each in (value if type(value) in (list, tuple) else [value])
    ]


def _writable(value: Any) -> Any:
    """Nothing stops a kernel from writing to an input."""
    if type(value) in (list, tuple):
        return [_writable(member) for member in value]
    return value.copy() if isinstance(value, np.ndarray) and not value.flags.writeable else value


class CustomOperator:
    """Takes the inputs and then the attributes, and gives the output or a tuple of them."""

    def __init__(self, library: Path) -> None:
        self._operator = _open(library)
        self.name = self._operator.type
        self.infers_shapes = self._operator.infers_shapes
        self.inputs = [Tensor(*each) for each in self._operator.inputs]
        self.outputs = [Tensor(*each) for each in self._operator.outputs]
        self.attributes = [
            # The shortest number that gives the same float32.
            Attribute(
                name, required, float(str(np.float32(value))) if type(value) is float else value
            )
            for name, required, value in self._operator.attributes
        ]
        self.dtypes = [tuple(column) for column in self._operator.columns]

        empty = inspect.Parameter.empty
        defaults = [(each.name, None if each.is_optional else empty) for each in self.inputs]
        defaults += [
            (each.name, empty if each.is_required else each.default) for each in self.attributes
        ]
        self._defaults: dict[str, Any] = {}
        for name, default in defaults:
            while keyword.iskeyword(name) or name == "out" or name in self._defaults:
                name += "_"
            self._defaults[name] = default

    def __repr__(self) -> str:
        parameters = (
            name if default is inspect.Parameter.empty else f"{name}={default!r}"
            for name, default in self._defaults.items()
        )
        return f"{self.name}({', '.join([*parameters, '*', 'out=None'])})"

    def __call__(self, /, *arguments: Any, out: Any = None, **named: Any) -> Any:
        values = self._bind(arguments, named)
        inputs, attributes = values[: len(self.inputs)], values[len(self.inputs) :]
        in_place = {output.twin for output in self.outputs}
        inputs = [value if i in in_place else _writable(value) for i, value in enumerate(inputs)]
        outputs = [out] * len(self.outputs) if out is None or len(self.outputs) == 1 else out
        if type(outputs) not in (list, tuple) or len(outputs) != len(self.outputs):
            raise TypeError(f"{self.name}: out must be a tuple of the {len(self.outputs)} outputs")
        results = self._front([*inputs, *outputs]).custom(
            self._operator, inputs, attributes, outputs
        )
        return results[0] if len(results) == 1 else tuple(results)

    def _bind(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> list[Any]:
        given = dict(zip(self._defaults, arguments, strict=False))
        if len(given) < len(arguments):
            raise TypeError(f"{self!r}: {len(arguments)} arguments are too many")
        for name in named:
            if name in given or name not in self._defaults:
                raise TypeError(
                    f"{self!r}: {name} is {'given twice' if name in given else 'unknown'}"
                )
        values = self._defaults | given | named
        for name, value in values.items():
            if value is inspect.Parameter.empty:
                raise TypeError(f"{self!r}: {name} is left out, but is required")
        return list(values.values())

    def _front(self, values: list[Any]) -> "_binding.Kernels":
        torch = sys.modules.get("torch")
        tensors = [each for each in _members(values) if torch and isinstance(each, torch.Tensor)]
        if torch is None or not tensors:
            return _binding.numpy
        if elsewhere := [each.device for each in tensors if not each.is_cpu]:
            raise ValueError(f"{self.name}: a tensor is on {elsewhere[0]}, but must be on the CPU")
        if torch.is_grad_enabled() and any(each.requires_grad for each in tensors):
            raise TypeError(
                f"{self.name}: a tensor requires a gradient, but a custom operator has no "
                "backward: detach it, or call from a torch.autograd.Function"
            )
        return _binding.load_torch()


def load_op(
    project: str | os.PathLike[str], *, build_dir: str | os.PathLike[str] | None = None
) -> CustomOperator:
    """Build an Ascend C operator project, if it has changed, and give its operator."""
    from foothill._kit.build import Build  # Too slow for every import to pay for.

    build = Build(Path(project), None if build_dir is None else Path(build_dir))
    with build.locked():
        build.make_library()
        return CustomOperator(build.library)
