"""Swaps Foothill's operators into an existing model."""

from collections.abc import Callable
from functools import partial
from typing import Any

from torch import Tensor, nn

from foothill._types import Approximate
from foothill.torch._functional import gated_gelu
from foothill.torch._modules import LeakyReLU


def _gated(gate: Tensor, linear: Tensor, activation: Any, approximate: Approximate) -> Tensor:
    if activation._forward_hooks or activation._forward_pre_hooks or activation._backward_hooks:
        result: Tensor = activation(gate) * linear
        return result
    return gated_gelu(gate, linear, approximate)


def _t5_forward(block: Any, approximate: Approximate, hidden_states: Tensor) -> Any:
    hidden = _gated(block.wi_0(hidden_states), block.wi_1(hidden_states), block.act, approximate)
    hidden = block.dropout(hidden)
    # T5 keeps its output projection in float32 when the rest is narrower.
    weight = block.wo.weight
    if isinstance(weight, Tensor) and weight.is_floating_point():
        hidden = hidden.to(weight.dtype)
    return block.wo(hidden)


def _gemma_forward(block: Any, approximate: Approximate, x: Tensor) -> Any:
    return block.down_proj(_gated(block.gate_proj(x), block.up_proj(x), block.act_fn, approximate))


# transformers' classes, by name, so that it need not be imported.
_GATED_BLOCKS: dict[str, tuple[str, Callable[..., Any]]] = {
    "T5DenseGatedActDense": ("act", _t5_forward),
    "MT5DenseGatedActDense": ("act", _t5_forward),
    "UMT5DenseGatedActDense": ("act", _t5_forward),
    "GemmaMLP": ("act_fn", _gemma_forward),
    "Gemma2MLP": ("act_fn", _gemma_forward),
    "Gemma3MLP": ("act_fn", _gemma_forward),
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


def _swap(module: nn.Module) -> str | None:
    if "forward" in vars(module):
        return None
    if type(module) is nn.LeakyReLU:
        module.__class__ = LeakyReLU
        return "leaky_relu"
    if block := _GATED_BLOCKS.get(_transformers_class(module)):
        activation, forward = block
        if approximate := _GELU_FORMS.get(_transformers_class(getattr(module, activation))):
            # The class stays, since transformers finds its blocks by type.
            module.forward = partial(forward, module, approximate)
            return "gated_gelu"
    return None


def accelerate(model: nn.Module) -> dict[str, str]:
    """Make `model` use Foothill wherever it recognises a module, in place.

    Parameters, hooks and `state_dict` keys stay as they are. Subclasses, and modules whose
    `forward` has been replaced, are left alone. Returns the operator that each swapped module now
    uses, by the module's name.
    """
    if not isinstance(model, nn.Module):
        raise TypeError(
            f"accelerate: model is a {type(model).__name__}, but must be a torch.nn.Module"
        )
    return {name: op for name, module in model.named_modules() if (op := _swap(module))}
