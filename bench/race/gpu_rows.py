"""The rows of a GPU's race. A large one moves several times the 50 MB of an H100's L2 cache."""

from collections.abc import Iterator
from dataclasses import replace

from race import hyper, recurrent, tasks
from race.rows import Redraw, Row, block_pair, quantisation_options, redrawing, variants


def _activations(n: Redraw) -> Iterator[Row]:
    leaky_relu, erf, tanh = tasks.LEAKY_RELU, tasks.geglu("none"), tasks.geglu("tanh")
    yield from variants(leaky_relu, (n(8), n(2048)), "f32 bf16+")
    yield from variants(leaky_relu, (1, 256, n(1001)), "f16")  # HiFi-GAN, one utterance
    yield from variants(leaky_relu, (32, 64, n(208), 208), "f16", "channels_last")  # YOLOv3
    yield from variants(leaky_relu, (n(16000), n(4093)), "bf16 f32+", "sliced")
    yield from variants(leaky_relu, (48, 128, n(16384)), "f32 f16 bf16 bf16+")  # HiFi-GAN

    yield from variants(tasks.GATED_GELU, (1, n(1024)), "f32 bf16+")  # Flan-T5 small, one token
    yield from variants(tasks.GATED_GELU, (n(32), 16384), "bf16")  # Gemma 2B
    yield from variants(tasks.GATED_GELU, (n(4096), 16384), "bf16 bf16+")
    yield from variants(erf, (2, n(256), 5120), "f16")  # Stable Diffusion's UNet
    yield from variants(erf, (16, n(1024), 5120), "f32 f16 f16+")
    yield from variants(erf, (n(16001), 2 * n(3001)), "bf16 f32+", "sliced")
    yield from variants(tanh, (n(4096), 32768), "bf16 f32+ bf16+")  # Gemma 2B, a prompt
    yield from variants(tasks.SWIGLU, (n(4096), 28672), "bf16 bf16+")  # Llama 3 8B, a prompt


def _quantisation(n: Redraw) -> Iterator[Row]:
    plain = tasks.dynamic_quant()
    # Llama 3 8B's hidden and MLP widths, and an odd one.
    yield from variants(plain, (1, n(4096)), "bf16")
    yield from variants(plain, (n(64), 4096), "f16")
    yield from variants(plain, (n(77777), n(1001)), "f32 bf16")
    yield from variants(plain, (n(8192), 14336), "f32 f16 bf16")
    yield from variants(plain, (n(32768), 4096), "bf16", "sliced")
    per_tensor = tasks.dynamic_quant(symmetric=False, mode="per_tensor")
    for task in (tasks.dynamic_quant(smooth=True), per_tensor):
        yield Row(task, (n(16), 4096), "f32")
    for task in quantisation_options():
        yield Row(task, (n(16384), 7168), "bf16")


def _blocks(n: Redraw) -> Iterator[Row]:
    for batch, space, channels, block, kinds, inverse_kinds in (
        (1, (n(64),), 32, 8, "f32 f32+", "f16"),  # A dilated WaveNet layer, one frame
        (1, (n(33), n(33)), 256, 6, "bf16", "f32"),  # DeepLab's atrous pooling
        (512, (n(224), n(224)), 3, 2, "f16", "f32"),
        (32, (n(129), n(129)), 128, 2, "f32 bf16 bf16+", "bf16"),  # DeepLab's backbone
    ):
        there, back = block_pair(batch, space, channels, block)
        yield from variants(*there, kinds)
        yield from variants(*back, inverse_kinds)


def streaming_rows(seed: int | None) -> list[Row]:
    redraw = redrawing(seed)
    return [row for family in (_activations, _quantisation, _blocks) for row in family(redraw)]


def recurrent_rows(seed: int | None) -> Iterator[recurrent.Row]:
    redraw, gru = redrawing(seed), recurrent.Row
    for usual, kinds in (
        (gru(1, 1, 256, 256, 2), "f32"),  # One frame
        (gru(1000, 1, 1, 32), "f32 f32+"),  # A model of an amplifier
        (gru(100, 1, 114, 96), "f32"),  # RNNoise
        (gru(275, 1, 512, 512), "f32 f16"),  # WaveRNN
        (gru(100, 8, 64, 64, 2), "f32 f32+"),
        (gru(26, 16, 512, 256, 2, True), "f32 f32+ bf16"),  # CRNN
        (gru(50, 64, 300, 200, 1, True, True), "f32 f32+"),
        (gru(100, 64, 128, 128), "f32 f32+ f16"),
        (gru(35, 32, 650, 650, 2), "f32 f32+"),  # Penn Treebank
        (gru(100, 256, 256, 256), "f32 tf32 bf16 f16+"),
        (gru(50, 256, 1024, 1024), "f32 f32+ tf32 tf32+ f16 bf16 bf16+"),
    ):
        row = recurrent.redrawn(usual, redraw)
        for kind in kinds.split():
            dtype, tf32 = kind.rstrip("+").removeprefix("t"), kind.startswith("tf32")
            yield replace(row, dtype=dtype, tf32=tf32, train=kind.endswith("+"))


def hyper_rows(seed: int | None) -> Iterator[hyper.Row]:
    """Few rows hold Sinkhorn, whose forty steps are slow to compile."""
    redraw = redrawing(seed)
    for tokens, n, width, dtype, operators in (
        (1, 4, 4096, "bf16", "block post"),  # DeepSeek-V4-Flash
        (16, 4, 7168, "bf16", "pre_sinkhorn post+"),  # DeepSeek-V4-Pro
        (8192, 4, 4096, "bf16", "pre_sinkhorn pre_sinkhorn+ block block+ post_pre post post+"),
        (4096, 4, 4096, "f32", "pre_sinkhorn post"),
        (32768, 4, 1001, "f16", "post post+"),
        (4096, 8, 4096, "bf16", "post"),
    ):
        shape = redraw(tokens), n, hyper.redrawn_width(width, redraw)
        for operator in operators.split():
            yield hyper.Row(operator.rstrip("+"), *shape, dtype, operator.endswith("+"))
