"""Registers a kernel with PyTorch, and finds the shortest safe way to call it."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad
from torch.compiler import is_dynamo_compiling
from torch.jit._trace import is_tracing

from foothill import _binding
from foothill._types import dtype_name

kernels = _binding.load_torch()

# `route(*arguments)` says how a call can run: on the kernel, on the kernel inside an
# autograd.Function, or only through the dispatcher.
route = kernels.route
DIRECT, AUTOGRAD, DISPATCHER = range(3)

# The same kernels, which give None unless the route is direct.
direct = kernels.direct

autocasts = torch._C._is_any_autocast_enabled

Spec = tuple[str, list[int]]

KERNEL_DTYPES = (torch.float32, torch.float16, torch.bfloat16)

_library = torch.library.Library("foothill", "DEF")
_CUDA_IS_BUILT = _binding.cuda_is_built()


def has_kernels(x: Tensor) -> bool:
    """Whether the kernels run on this tensor's device."""
    if not x.is_cuda:
        return x.is_cpu
    # Dynamo cannot call the binding. The operators that it records ask again when they run.
    return _CUDA_IS_BUILT and (is_dynamo_compiling() or kernels.serves_gpu(x.device.index))


def fits_a_kernel(x: object) -> bool:
    """Whether the kernels take a tensor of this make. A tracer's proxy cannot promise it."""
    return (
        isinstance(x, Tensor)
        and not x.is_nested
        and x.layout == torch.strided
        and x.dim() <= _binding.MAX_RANK
        and not is_tracing()
    )


def _spec(argument: object) -> object:
    if isinstance(argument, Tensor):
        lengths = [length if isinstance(length, int) else -1 for length in argument.shape]
        return dtype_name(argument.dtype), lengths
    if isinstance(argument, list | tuple):
        return [_spec(member) for member in argument]
    return argument


def empty(model: Tensor, spec: Spec, symbolic: Sequence[Any]) -> Tensor:
    """A fake output as the core inferred it, with `symbolic` lengths where the core had none."""
    dtype, lengths = spec
    shape = [known if known >= 0 else other for known, other in zip(lengths, symbolic, strict=True)]
    return model.new_empty(shape, dtype=getattr(torch, dtype))


def quick_apply(function: type[torch.autograd.Function]) -> Callable[..., Any]:
    """Function.apply spends microseconds on torch.func, which never comes this way."""
    apply: Callable[..., Any] = super(torch.autograd.Function, function).apply  # type: ignore[misc]
    return apply


def _transform_is_active() -> bool:
    return torch._C._are_functorch_transforms_active() or forward_ad._current_level >= 0


def _is_batched_gradient(argument: object) -> bool:
    return isinstance(argument, Tensor) and torch._C._functorch.is_legacy_batchedtensor(argument)


class Operator:
    """One operator of `torch.ops.foothill`.

    fake: makes the outputs from the core's inferred specs, followed by the arguments.
    composite: the same result from PyTorch's own operators. It serves what a kernel cannot: other
        devices, torch.func, forward-mode gradients and gradients of gradients.
    backward: takes the output's gradient and the arguments, and gives the tensors' gradients.
        Without it an operator with a composite is differentiated through that, and one without
        gives results that need no gradient.
    record: in place of `backward`, takes the arguments and gives results that have a history.
    saves_inputs: false if the backward needs only the attributes, and gets None for the tensors.
    promotes: whether autocast brings the first two arguments to one dtype, as `mul` would.
    refuses_gradients: true if it has no composite, and a result without a gradient would be wrong.
    """

    def __init__(
        self,
        schema: str,
        *,
        fake: Callable[..., Any],
        composite: Callable[..., Any] | None = None,
        backward: Callable[..., tuple[Tensor, ...]] | None = None,
        record: Callable[..., Any] | None = None,
        saves_inputs: bool = True,
        promotes: bool = False,
        refuses_gradients: bool = False,
    ) -> None:
        name = _library.define(schema, tags=torch.Tag.pt2_compliant_tag)
        self.name = name
        self.overload = getattr(torch.ops.foothill, name).default
        self.kernel = getattr(kernels, name)
        self.composite = composite
        self.infer = getattr(_binding.infer, name)
        self.refuses_gradients = refuses_gradients
        parameters = self.overload._schema.arguments
        self.parameter_names = [parameter.name for parameter in parameters]
        self.float_positions = [i for i, p in enumerate(parameters) if str(p.type) == "float"]
        # For is_grads_batched, PyTorch loops over a kernel only if it gives plain tensors.
        self.cannot_batch = composite is not None and any(
            str(result.type) != "Tensor" for result in self.overload._schema.returns
        )
        self.record = record if backward is None else self._function(backward, saves_inputs)

        _library.impl(name, lambda *arguments: self.kernel(*arguments, None), "CPU")
        _library.impl(name, self._on_gpu, "CUDA")
        _library.impl(name, self._autograd, "Autograd")
        torch.library.register_fake(
            self.overload, lambda *arguments: fake(self._specs(arguments), *arguments), lib=_library
        )
        if composite is not None:
            for key in ("CompositeExplicitAutograd", "FuncTorchBatchedDecomposition"):
                _library.impl(name, self.checked_composite, key)
        else:
            torch.library.register_vmap(self.overload, self._one_by_one, lib=_library)
        if promotes:
            for key in ("AutocastCPU", "AutocastCUDA"):
                _library.impl(name, self._autocast, key)

    def __call__(self, *arguments: Any) -> Any:
        if not is_dynamo_compiling():
            way = route(*arguments)
            if way == DIRECT:
                return self.kernel(*arguments, None)
            if way == AUTOGRAD and self.record is not None:
                return self.record(*arguments)
            if self.cannot_batch and any(map(_is_batched_gradient, arguments)):
                return self.checked_composite(*arguments)
        # The dispatcher would make it a float before any kernel could refuse it.
        for i in self.float_positions:
            if isinstance(arguments[i], Tensor) and arguments[i].requires_grad:
                raise TypeError(
                    f"{self.name}: {self.parameter_names[i]} is a tensor that requires a gradient, "
                    "but must be a number"
                )
        return self.overload(*arguments)

    def _tensors(self, arguments: Sequence[Any]) -> list[tuple[str, Tensor]]:
        named = []
        for name, argument in zip(self.parameter_names, arguments, strict=True):
            if isinstance(argument, list | tuple):
                named += [(f"{name}[{i}]", member) for i, member in enumerate(argument)]
            else:
                named.append((name, argument))
        return [(name, argument) for name, argument in named if isinstance(argument, Tensor)]

    def _check_devices(self, arguments: Sequence[Any]) -> None:
        # PyTorch keeps batch_sizes on the CPU wherever the data is.
        placed = [named for named in self._tensors(arguments) if named[0] != "batch_sizes"]
        for (other_name, other), (name, tensor) in pairwise(placed):
            if tensor.device != other.device:
                raise ValueError(
                    f"{self.name}: {name} is on device {tensor.device}, "
                    f"but must be on {other.device}, as {other_name} is"
                )

    def _check_no_gradients(self, arguments: Sequence[Any]) -> None:
        for name, tensor in self._tensors(arguments):
            if tensor.requires_grad and torch.is_grad_enabled():
                raise ValueError(
                    f"{self.name}: {name} requires a gradient, but must not: detach it"
                )
            if forward_ad.unpack_dual(tensor).tangent is not None:
                raise ValueError(f"{self.name}: {name} has a tangent, but must not: detach it")

    def _specs(self, arguments: Sequence[Any]) -> Any:
        self._check_devices(arguments)
        return self.infer(*map(_spec, arguments), None)

    def checked_composite(self, *arguments: Any) -> Any:
        assert self.composite is not None
        self._specs(arguments)
        return self.composite(*arguments)

    def _on_gpu(self, *arguments: Any) -> Any:
        if self.composite is None or has_kernels(arguments[0]):
            return self.kernel(*arguments, None)
        return self.checked_composite(*arguments)

    def _below_autograd(self, *arguments: Any) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            return self.overload(*arguments)

    def _autograd(self, *arguments: Any) -> Any:
        if self.refuses_gradients:
            self._check_no_gradients(arguments)
        if self.composite is not None:
            needs_grad = torch.is_grad_enabled() and torch._C._any_requires_grad(*arguments)
            if _transform_is_active() or (needs_grad and self.record is None):
                return self.checked_composite(*arguments)
            if needs_grad and self.record is not None:
                return self.record(*arguments)
        return self._below_autograd(*arguments)

    def _one_by_one(self, batch: Any, axes: Sequence[int | None], *arguments: Any) -> Any:
        def sample(i: int) -> list[Any]:
            return [
                a if axis is None else a.select(axis, i)
                for a, axis in zip(arguments, axes, strict=True)
            ]

        results = [self.overload(*sample(i)) for i in range(batch.batch_size)]
        if isinstance(results[0], Tensor):
            return torch.stack(results), 0
        stacked = [
            None if each[0] is None else torch.stack(each) for each in zip(*results, strict=True)
        ]
        return tuple(stacked), tuple(None if tensor is None else 0 for tensor in stacked)

    def _autocast(self, first: Tensor, second: Any, *others: Any) -> Any:
        # A tensor on another device would keep its own autocast on, and come back here.
        self._check_devices((first, second, *others))
        if second is not None and first.is_floating_point() and second.is_floating_point():
            dtype = torch.promote_types(first.dtype, second.dtype)
            first, second = first.to(dtype), second.to(dtype)
        with torch.autocast(first.device.type, enabled=False):
            return self.overload(first, second, *others)

    def _function(
        self, gradients: Callable[..., tuple[Tensor, ...]], saves_inputs: bool
    ) -> Callable[..., Any]:
        parameters = self.overload._schema.arguments
        tensors = sum("Tensor" in str(parameter.type) for parameter in parameters)
        no_gradients = (None,) * (len(parameters) - tensors)
        unsaved = (None,) * tensors
        kernel = getattr(direct, self.name)

        def forward(context: Any, *arguments: Any) -> Any:
            if saves_inputs:
                context.save_for_backward(*arguments[:tensors])
            context.attributes = arguments[tensors:]
            result = kernel(*arguments, None)
            return self._below_autograd(*arguments) if result is None else result

        def backward(context: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
            saved = context.saved_tensors if saves_inputs else unsaved
            return gradients(grad, *saved, *context.attributes) + no_gradients

        methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
        function = type(self.name.title().replace("_", ""), (torch.autograd.Function,), methods)
        return quick_apply(function)


def alone(operator: Operator) -> Callable[..., tuple[Tensor, ...]]:
    """A `backward` from an operator that gives the one gradient."""
    return lambda *arguments: (operator(*arguments),)
