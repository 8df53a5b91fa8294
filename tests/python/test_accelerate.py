import copy
import pickle

import pytest
import torch
import transformers
from torch import nn
from torch_cases import assert_same

import foothill.torch as ft

T5 = {
    "d_model": 16,
    "d_ff": 24,
    "d_kv": 4,
    "num_heads": 2,
    "num_layers": 2,
    "decoder_start_token_id": 0,
}
GEMMA = {
    "hidden_size": 16,
    "intermediate_size": 24,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "head_dim": 8,
    "initializer_range": 0.5,
}


def tiny(kind, **settings):
    torch.manual_seed(0)
    is_t5 = kind.endswith("t5")
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=32, **(T5 if is_t5 else GEMMA), **settings
    )
    auto = transformers.AutoModelForSeq2SeqLM if is_t5 else transformers.AutoModelForCausalLM
    return auto.from_config(config).eval()


def logits_and_gradients(model):
    tokens = torch.arange(3, 17).view(2, 7)
    result = model(input_ids=tokens, labels=tokens)
    return [result.logits, *torch.autograd.grad(result.loss, list(model.parameters()))]


@pytest.mark.parametrize(
    ("kind", "settings", "blocks"),
    [
        ("t5", {"feed_forward_proj": "gated-gelu"}, 4),
        ("t5", {"feed_forward_proj": "gated-silu"}, 0),
        ("mt5", {}, 4),
        ("umt5", {}, 4),
        ("gemma", {}, 2),
        ("gemma", {"hidden_act": "gelu"}, 2),
        ("gemma2", {}, 2),
        ("gemma3_text", {}, 2),
    ],
)
def test_transformers_models_keep_their_results(kind, settings, blocks):
    model = tiny(kind, **settings)
    wanted, parameters, keys = (
        logits_and_gradients(model),
        list(model.parameters()),
        list(model.state_dict()),
    )
    assert list(ft.accelerate(model).values()) == ["gated_gelu"] * blocks
    assert ft.accelerate(model) == {}
    assert list(model.state_dict()) == keys
    assert all(a is b for a, b in zip(model.parameters(), parameters, strict=True))
    with torch.profiler.profile() as profile:
        got = logits_and_gradients(model)
    assert sum(event.name == "GatedGelu" for event in profile.events()) == blocks
    torch.testing.assert_close(got, wanted, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_uses_its_own_weights(clone):
    block = tiny("gemma").model.layers[0].mlp
    ft.accelerate(block)
    other = clone(block)
    nn.init.zeros_(other.up_proj.weight)
    assert block(torch.ones(16)).any() and not other(torch.ones(16)).any()


def test_an_accelerated_block_compiles_and_keeps_its_hooks():
    block, x = tiny("gemma").model.layers[0].mlp, torch.randn(3, 16)
    wanted = block(x)
    ft.accelerate(block)
    assert_same(torch.compile(block, fullgraph=True, backend="aot_eager")(x), wanted)
    block.act_fn.register_forward_hook(lambda module, inputs, output: 2 * output)
    assert_same(block(x), 2 * wanted)


@pytest.mark.parametrize("grad", [False, True])
def test_leaky_relu_modules(grad):
    class Custom(nn.LeakyReLU):
        pass

    model = nn.Sequential(
        nn.LeakyReLU(0.5, inplace=True), nn.Sequential(nn.LeakyReLU(3)), Custom(1)
    )
    assert ft.accelerate(model) == {"0": "leaky_relu", "1.0": "leaky_relu"}
    x = torch.tensor([-4.0, 2], requires_grad=grad) * 1
    with torch.set_grad_enabled(grad):
        assert model(x).tolist() == [-6, 2]
    assert x.tolist() == [-2, 2]


def jagged():
    return torch.nested.nested_tensor([torch.randn(2, 16), torch.randn(3, 16)], layout=torch.jagged)


@pytest.mark.parametrize(
    "make",
    [lambda: torch.randn(3, 16).double(), lambda: torch.randn(*[1] * 8, 16), jagged],
    ids=["float64", "rank 9", "nested"],
)
def test_what_no_kernel_takes_still_works(make):
    x = make()
    model = nn.Sequential(tiny("gemma").model.layers[0].mlp, nn.LeakyReLU()).to(x.dtype)
    with torch.no_grad():
        try:
            wanted = model(x)
        except NotImplementedError:
            pytest.skip("this release of PyTorch cannot run the model itself")
        assert len(ft.accelerate(model)) == 2
        assert_same(model(x).unbind(), wanted.unbind())


def test_an_activation_replaced_afterwards_is_used():
    block, x = tiny("gemma").model.layers[0].mlp, torch.randn(3, 16)
    ft.accelerate(block)
    block.act_fn = nn.SiLU()
    assert_same(block(x), type(block).forward(block, x))


def test_a_replica_runs_its_own_submodules():
    block, x = tiny("gemma").model.layers[0].mlp, torch.randn(3, 16)
    ft.accelerate(block)
    replica = block._replicate_for_data_parallel()
    replica.down_proj = nn.Identity()
    assert type(replica) is type(block)
    assert (replica(x).shape, block(x).shape) == ((3, 24), (3, 16))
