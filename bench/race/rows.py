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
        elif self.layout == "channels_last":
            first = make(self.shape).contiguous(memory_format=torch.channels_last)
        else:
            first = make(self.shape)
        more = [make(tuple(shape)) for shape in self.task.more_inputs(self.shape)]
        return [tensor.requires_grad_(self.train) for tensor in (first, *more)]


def _variants(task: Task, shape: Shape, layout: str = "dense", train: bool = True) -> Iterator[Row]:
    for dtype in DTYPES:
        for training in (False, True) if train else (False,):
            yield Row(task, shape, dtype, training, layout)


def _activations(n: Redraw) -> Iterator[Row]:
    yield from _variants(tasks.LEAKY_RELU, (n(8), n(2048)))
    yield from _variants(tasks.LEAKY_RELU, (1, 256, n(1001)))  # HiFi-GAN, one utterance
    yield from _variants(tasks.LEAKY_RELU, (1, 64, n(208), 208), "channels_last")  # YOLOv3
    yield from _variants(tasks.LEAKY_RELU, (n(1500), n(1021)), "sliced")
    yield from _variants(tasks.LEAKY_RELU, (16, 128, n(16384)))  # HiFi-GAN, a batch

    yield from _variants(tasks.GATED_GELU, (1, n(1024)))  # Flan-T5 small, one token
    yield from _variants(tasks.GATED_GELU, (n(32), 16384))  # Gemma 2B
    yield from _variants(tasks.geglu("none"), (2, n(1024), 5120))  # Stable Diffusion's UNet
    yield from _variants(tasks.geglu("none"), (n(333), 2 * n(1151)), "sliced")
    yield from _variants(tasks.geglu("tanh"), (n(1024), 32768))  # Gemma 2B, a prompt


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
        yield from _variants(tasks.dynamic_quant(), shape, train=False)
    yield from _variants(tasks.dynamic_quant(), (n(512), 4096), "sliced", train=False)
    for task in quantisation_options():
        yield Row(task, (n(16), 4096), "f32")
        yield Row(task, (n(2048), 7168), "bf16")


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
        yield from _variants(*there, train=train)
        yield from _variants(*back, train=False)


def redrawing(seed: int | None) -> Redraw:
    """With a seed, the free lengths are drawn afresh, from 0.5 to 1.5 times the usual."""
    draws = random.Random(seed)
    return lambda n: n if seed is None else draws.randint(max(n // 2, 1), n * 3 // 2)


def all_rows(seed: int | None) -> list[Row]:
    redraw = redrawing(seed)
    return [row for family in (_activations, _quantisation, _blocks) for row in family(redraw)]
