"""The rows of the race. Shapes come from real models, from one token to well beyond the cache."""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from race import tasks
from race.tasks import Task

DTYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}

Shape = tuple[int, ...]
Redraw = Callable[[int], int]

_FORWARD = "f32 f16 bf16"
_BOTH = "f32 f32+ f16 f16+ bf16 bf16+"


@dataclass(frozen=True)
class Row:
    task: Task
    shape: Shape
    dtype: str
    train: bool = False
    layout: str = "dense"

    @property
    def name(self) -> str:
        words = [self.task.name, self.dtype, "x".join(map(str, self.shape))]
        words += [] if self.layout == "dense" else [self.layout]
        return "/".join([*words, "train" if self.train else "forward"])

    def inputs(self) -> list[Tensor]:
        def make(shape: Shape) -> Tensor:
            return torch.randn(shape).mul_(2).to(DTYPES[self.dtype])

        if self.layout == "sliced":
            first = make((*self.shape[:-1], 3 * self.shape[-1]))[..., 1 : 1 + self.shape[-1]]
        elif self.layout == "every_other":
            first = make((*self.shape[:-1], 2 * self.shape[-1]))[..., ::2]
        elif self.layout == "transposed":
            first = make(self.shape).mT.contiguous().mT
        elif self.layout == "channels_last":
            first = make(self.shape).contiguous(memory_format=torch.channels_last)
        else:
            first = make(self.shape)
        return [tensor.requires_grad_(self.train) for tensor in self.task.inputs(first)]


def variants(task: Task, shape: Shape, kinds: str, layout: str = "dense") -> Iterator[Row]:
    """`kinds` lists dtypes, with a + after those that train."""
    for kind in kinds.split():
        yield Row(task, shape, kind.rstrip("+"), kind.endswith("+"), layout)


def _activations(n: Redraw) -> Iterator[Row]:
    leaky_relu, erf, tanh = tasks.LEAKY_RELU, tasks.geglu("none"), tasks.geglu("tanh")
    yield from variants(leaky_relu, (n(8), n(2048)), _BOTH)
    yield from variants(leaky_relu, (1, 256, n(1001)), _BOTH)  # HiFi-GAN, one utterance
    yield from variants(leaky_relu, (1, 64, n(208), 208), _BOTH, "channels_last")  # YOLOv3
    yield from variants(leaky_relu, (n(1500), n(1021)), _BOTH, "sliced")
    yield from variants(leaky_relu, (n(700), n(1000)), "f32 bf16+", "every_other")
    yield from variants(leaky_relu, (16, 128, n(16384)), _BOTH)  # HiFi-GAN, a batch

    yield from variants(tasks.GATED_GELU, (1, n(1024)), _BOTH)  # Flan-T5 small, one token
    yield from variants(tasks.GATED_GELU, (n(32), 16384), _BOTH)  # Gemma 2B
    yield from variants(erf, (2, n(1024), 5120), _BOTH)  # Stable Diffusion's UNet
    yield from variants(erf, (n(333), 2 * n(1151)), _BOTH, "sliced")
    yield from variants(tanh, (n(500), 2 * n(1000)), "f32 bf16 f16+", "transposed")
    yield from variants(tasks.geglu("none", 1, True), (4, 128, n(56), 56), "f32 f16 bf16+")
    yield from variants(tanh, (n(1024), 32768), _BOTH)  # Gemma 2B, a prompt

    yield from variants(tasks.SWIGLU, (1, 2 * n(4864)), "f32 bf16 f16+")  # Qwen2 0.5B, one token
    yield from variants(tasks.SWIGLU, (n(333), 2 * n(1151)), "f16 f32+ bf16+", "sliced")
    yield from variants(tasks.SWIGLU, (n(1024), 28672), _BOTH)  # Llama 3 8B, a prompt


def quantisation_options() -> list[Task]:
    """dynamic_quant with each departure from its defaults."""
    return [
        tasks.dynamic_quant(symmetric=False),
        tasks.dynamic_quant(smooth=True),
        tasks.dynamic_quant("int4"),
        tasks.dynamic_quant("float8_e4m3fn"),
        tasks.dynamic_quant(mode="per_channel"),
        tasks.dynamic_quant(symmetric=False, mode="per_tensor"),
    ]


def _quantisation(n: Redraw) -> Iterator[Row]:
    # Llama 3 8B's hidden and MLP widths, and an odd one.
    for shape in ((1, n(4096)), (n(64), 4096), (n(777), n(1001)), (n(4096), 14336)):
        yield from variants(tasks.dynamic_quant(), shape, _FORWARD)
    yield from variants(tasks.dynamic_quant(), (n(512), 4096), _FORWARD, "sliced")
    for task in (tasks.dynamic_quant(), tasks.dynamic_quant(mode="per_channel")):
        yield from variants(task, (n(1000), n(1000)), "f32 bf16", "transposed")
    rarer = tasks.dynamic_quant("float8_e5m2"), tasks.dynamic_quant(smooth=True, groups=8)
    for task in (*quantisation_options(), *rarer):
        yield Row(task, (n(16), 4096), "f32")
        yield Row(task, (n(300), 2 * n(700)), "f16")
        yield Row(task, (n(2048), 7168), "bf16")
    for shape in ((1, n(4096)), (n(777), n(1001)), (n(4096), 14336)):
        yield Row(tasks.dequantize("float32"), shape, "f32")
        yield Row(tasks.dequantize("bfloat16"), shape, "bf16")


def block_pair(batch: int, space: Shape, channels: int, block: int) -> list[tuple[Task, Shape]]:
    """space_to_batch and its inverse, each with the shape of its input."""
    margins = [p for length in space for p in (0, -length % block)]
    blocks = [block] * len(space)
    batches = batch * math.prod(blocks), *(math.ceil(length / block) for length in space), channels
    return [
        (tasks.move_blocks(True, blocks, margins), (batch, *space, channels)),
        (tasks.move_blocks(False, blocks, margins), batches),
    ]


def _blocks(n: Redraw) -> Iterator[Row]:
    for batch, space, channels, block, train in (
        (1, (n(64),), 32, 8, True),  # A dilated WaveNet layer, one frame
        (1, (n(33), n(33)), 256, 6, False),  # DeepLab's atrous pooling
        (4, (n(224), n(224)), 3, 2, False),
        (16, (n(129), n(129)), 128, 2, True),  # DeepLab's backbone
    ):
        there, back = block_pair(batch, space, channels, block)
        yield from variants(*there, _BOTH if train else _FORWARD)
        yield from variants(*back, _FORWARD)
    for pair in block_pair(2, (n(65), n(65)), 48, 2):
        yield from variants(*pair, "f32+ bf16", "sliced")
        yield from variants(*pair, "f32 f16", "transposed")


def redrawing(seed: int | None) -> Redraw:
    """With a seed, the free lengths are drawn afresh, from 0.5 to 1.5 times the usual."""
    draws = random.Random(seed)
    return lambda n: n if seed is None else draws.randint(max(n // 2, 1), n * 3 // 2)


def all_rows(seed: int | None) -> list[Row]:
    redraw = redrawing(seed)
    return [row for family in (_activations, _quantisation, _blocks) for row in family(redraw)]
