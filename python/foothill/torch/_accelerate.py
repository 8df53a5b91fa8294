"""Swaps Foothill's operators into an existing model."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from operator import attrgetter
from typing import Any

from torch import Tensor, nn

from foothill._types import Approximate
from foothill.torch._functional import gated_gelu
from foothill.torch._mhc_modules import deepseek_connection, deepseek_head, deepseek_layer
from foothill.torch._modules import GRU, LeakyReLU
from foothill.torch._operator import KERNEL_DTYPES, fits_a_kernel

_DROP_INS: dict[type, tuple[type[nn.Module], str]] = {
    nn.LeakyReLU: (LeakyReLU, "leaky_relu"),
    nn.GRU: (GRU, "gru"),
}


def _gated(gate: Tensor, linear: Tensor, activation: Any) -> Tensor:
    # The activation may have been replaced or hooked since the block was swapped.
    approximate = _gelu_form(activation)
    if (
        approximate
        and not (
            activation._forward_hooks or activation._forward_pre_hooks or activation._backward_hooks
        )
        and fits_a_kernel(gate)
        and gate.dtype in KERNEL_DTYPES
        and gate.dtype == linear.dtype
        and gate.shape == linear.shape
    ):
        return gated_gelu(gate, linear, approximate)
    result: Tensor = activation(gate) * linear
    return result


def _t5_forward(block: Any, hidden_states: Tensor) -> Any:
    hidden = _gated(block.wi_0(hidden_states), block.wi_1(hidden_states), block.act)
    hidden = block.dropout(hidden)
    # T5 keeps its output projection in float32 when the rest is narrower.
    weight = block.wo.weight
    if isinstance(weight, Tensor) and weight.is_floating_point():
        hidden = hidden.to(weight.dtype)
    return block.wo(hidden)


def _gemma_forward(block: Any, x: Tensor) -> Any:
    return block.down_proj(_gated(block.gate_proj(x), block.up_proj(x), block.act_fn))


# transformers' classes, by name, so that it need not be imported.
_GATED_BLOCKS: dict[str, tuple[str, Callable[..., Any]]] = {
    "T5DenseGatedActDense": ("act", _t5_forward),
    "MT5DenseGatedActDense": ("act", _t5_forward),
    "UMT5DenseGatedActDense": ("act", _t5_forward),
    "GemmaMLP": ("act_fn", _gemma_forward),
    "Gemma2MLP": ("act_fn", _gemma_forward),
    "Gemma3MLP": ("act_fn", _gemma_forward),
}
# Each with an attribute that tells the release whose code it follows.
_HYPER_BLOCKS: dict[str, tuple[str, Callable[..., Any], str]] = {
    "DeepseekV4HyperConnection": (
        "input_norm.variance_epsilon",
        deepseek_connection,
        "mhc_pre_sinkhorn",
    ),
    "DeepseekV4HyperHead": ("input_norm.variance_epsilon", deepseek_head, "mhc_pre"),
    "DeepseekV4DecoderLayer": ("attn_hc.input_norm.variance_epsilon", deepseek_layer, "mhc_post"),
}
_GELU_FORMS: dict[str, Approximate] = {
    "GELUActivation": "none",
    "AccurateGELUActivation": "tanh",
    "FastGELUActivation": "tanh",
    "GELUTanh": "tanh",
    "NewGELUActivation": "tanh",
    "PytorchGELUTanh": "tanh",
}


def _transformers_class(module: object) -> str:
    return type(module).__name__ if type(module).__module__.startswith("transformers.") else ""


def _gelu_form(activation: object) -> Approximate | None:
    return _GELU_FORMS.get(_transformers_class(activation))


def _set_forward(block: Any, forward: Callable[..., Any]) -> None:
    # The class stays, since transformers finds its blocks by type.
    block.forward = partial(forward, block)
    block._replicate_for_data_parallel = partial(_replicate, block, forward)


def _replicate(block: Any, forward: Callable[..., Any]) -> Any:
    """A replica copies the block's attributes, so its `forward` would run the original."""
    replica = type(block)._replicate_for_data_parallel(block)
    _set_forward(replica, forward)
    return replica


def _swap(module: nn.Module) -> str | None:
    if "forward" in vars(module):
        return None
    if drop_in := _DROP_INS.get(type(module)):
        module.__class__, op = drop_in
        return op
    if block := _GATED_BLOCKS.get(_transformers_class(module)):
        activation, forward = block
        if _gelu_form(getattr(module, activation)):
            _set_forward(module, forward)
            return "gated_gelu"
    if hyper := _HYPER_BLOCKS.get(_transformers_class(module)):
        attribute, forward, op = hyper
        with suppress(AttributeError):
            attrgetter(attribute)(module)
            _set_forward(module, forward)
            return op
    return None


def accelerate(model: nn.Module) -> dict[str, str]:
    """Make `model` use Foothill wherever it recognises a module, in place.

    Parameters, hooks and `state_dict` keys stay as they are. Subclasses, and modules whose
    `forward` has been replaced, are left alone. Returns the operator that each swapped module now
    uses, by the module's name.
    """
    if not isinstance(model, nn.Module):
        raise TypeError(
            f"accelerate: model has type {type(model).__name__}, but must be a torch.nn.Module"
        )
    return {name: op for name, module in model.named_modules() if (op := _swap(module))}
