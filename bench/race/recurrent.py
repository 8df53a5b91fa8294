"""The GRU's rows, raced as modules. Their floor is arithmetic."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence

import foothill
import foothill.torch as ft
from race.contestants import FOOTHILL, NUMPY, Call, Field, Heat, as_array, as_tensors
from race.rows import DTYPES, Redraw, redrawing

SMALL_BATCH = 16


@dataclass(frozen=True)
class Row:
    steps: int
    batch: int
    input: int
    hidden: int
    layers: int = 1
    bidirectional: bool = False
    packed: bool = False
    dtype: str = "f32"
    train: bool = False
    tf32: bool = False

    @property
    def precision(self) -> str:
        return "tf32" if self.tf32 else self.dtype

    @property
    def name(self) -> str:
        words = ["gru", self.precision, f"{self.steps}x{self.batch}x{self.input}x{self.hidden}"]
        words += [f"{self.layers}layers"] * (self.layers > 1)
        words += ["bidirectional"] * self.bidirectional + ["packed"] * self.packed
        return "/".join([*words, "train" if self.train else "forward"])

    @property
    def family(self) -> str:
        return (
            "gru_training"
            if self.train
            else "gru"
            if self.batch <= SMALL_BATCH
            else "gru_large_batch"
        )

    def module(self, kind: type[nn.GRU], device: str) -> nn.GRU:
        """`to` flattens the weights for cuDNN, and eval mode spares it what a backward needs."""
        torch.manual_seed(0)
        return (
            kind(self.input, self.hidden, self.layers, bidirectional=self.bidirectional)
            .to(device, DTYPES[self.dtype])
            .train(self.train)
            .requires_grad_(self.train)
        )


_MODELS = (
    # One frame
    Row(1, 1, 64, 64),
    Row(1, 1, 256, 256, 2),
    Row(1, 4, 512, 512),
    # Models of amplifiers, and of sensors
    Row(1000, 1, 1, 8),
    Row(1000, 1, 1, 32),
    Row(100, 16, 9, 32),
    Row(100, 8, 64, 64, 2),
    Row(100, 1, 114, 96),  # RNNoise
    Row(100, 1, 256, 256, 2),  # DeepFilterNet
    Row(275, 1, 512, 512),  # WaveRNN
    Row(30, 1, 1024, 1024),
    Row(12, 4, 256, 256),  # g2p_en
    Row(200, 2, 128, 128, 1, True),  # Tacotron
    Row(26, 16, 512, 256, 2, True),  # CRNN
    Row(40, 16, 300, 150, 1, True, True),
    Row(20, 16, 1024, 1024),
    # Large batches
    Row(100, 128, 16, 16),
    Row(100, 64, 128, 128),
    Row(50, 128, 256, 256),
    Row(50, 64, 300, 200, 1, True, True),
    Row(35, 32, 650, 650, 2),  # Penn Treebank
    Row(10, 128, 1024, 1024),
)


def redrawn(usual: Row, n: Redraw) -> Row:
    batch = (
        min(n(usual.batch), SMALL_BATCH)
        if usual.batch <= SMALL_BATCH
        else max(n(usual.batch), SMALL_BATCH + 1)
    )
    return replace(
        usual, steps=n(usual.steps), batch=batch, input=n(usual.input), hidden=n(usual.hidden)
    )


def all_rows(seed: int | None) -> Iterator[Row]:
    n = redrawing(seed)
    for usual in _MODELS:
        row = redrawn(usual, n)
        yield row
        yield replace(row, train=True)
        if usual.hidden in (96, 256) and usual.layers == 1:
            yield from (replace(row, dtype=dtype) for dtype in ("f16", "bf16"))
            yield replace(row, dtype="bf16" if usual.hidden == 256 else "f16", train=True)


def _onnx_model(row: Row, module: nn.GRU, lengths: Tensor) -> bytes:
    """In float32, which is the only dtype that either runtime has on every CPU."""
    import onnx

    directions = 1 + row.bidirectional
    constants = {"merged": torch.tensor([0, 0, -1]), "lengths": lengths.int()}
    lines, x = [], "x0"
    for layer in range(row.layers):
        slots: list[Any] = module.all_weights[layer * directions : (layer + 1) * directions]
        # ONNX's gates are z, r, n.
        w, r, *biases = (
            torch.stack(
                [param.unflatten(0, (3, -1))[[1, 0, 2]].flatten(0, 1).float() for param in each]
            )
            for each in zip(*slots, strict=True)
        )
        constants |= {f"w{layer}": w, f"r{layer}": r, f"b{layer}": torch.cat(biases, 1)}
        direction = "bidirectional" if row.bidirectional else "forward"
        lines.append(
            f"h{layer}, y{layer + 1} = GRU <hidden_size = {row.hidden}, "
            f' linear_before_reset = 1, direction = "{direction}">'
            f" ({x}, w{layer}, r{layer}, b{layer}{', lengths' * row.packed})"
        )
        x = "y0" if layer == row.layers - 1 else f"x{layer + 1}"
        if row.bidirectional:
            lines += [
                f"t{layer} = Transpose <perm = [0, 2, 1, 3]> (h{layer})",
                f"{x} = Reshape(t{layer}, merged)",
            ]
        else:
            constants["one"] = torch.tensor([1])
            lines.append(f"{x} = Squeeze(h{layer}, one)")
    results = ", ".join(f"y{i}" for i in range(row.layers + 1))
    body = "\n".join(lines)
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["" : 20]>'
        f" row (float{[row.steps, row.batch, row.input]} x0) => ({results}) {{ {body} }}"
    )
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(value.numpy(), name) for name, value in constants.items()
    )
    serialized: bytes = onnx.shape_inference.infer_shapes(model).SerializeToString()
    return serialized


def _through_torch(module: nn.GRU, x: Tensor | PackedSequence, grad: Tensor | None) -> Call:
    if grad is None:
        return lambda: module(x)
    wanted = [x.data if isinstance(x, PackedSequence) else x, *module.parameters()]
    if isinstance(x, PackedSequence):
        return lambda: torch.autograd.grad(module(x)[0].data, wanted, grad)
    return lambda: torch.autograd.grad(module(x)[0], wanted, grad)


def _through_numpy(row: Row, module: nn.GRU, x: Tensor | PackedSequence) -> Call:
    data, *sizes = map(as_array, x[:2] if isinstance(x, PackedSequence) else [x])
    params = [as_array(param) for param in module.parameters()]
    return partial(
        foothill.gru,
        data,
        params,
        None,
        *sizes,
        num_layers=row.layers,
        bidirectional=row.bidirectional,
    )


def _in_float32(module: nn.GRU, x: Tensor | PackedSequence, grad: Tensor | None) -> Call:
    return _through_torch(
        copy.deepcopy(module).float(), x.float(), None if grad is None else grad.float()
    )


def _check(row: Row, calls: dict[str, Call], reference: Call, lengths: Tensor) -> None:
    def results(call: Call, name: str = "") -> list[Tensor]:
        if row.train:
            return list(call())
        output = call()[0]
        if isinstance(output, PackedSequence):
            return [output.data]
        (y,) = as_tensors(output)
        return [pack_padded_sequence(y, lengths).data if row.packed and name != NUMPY else y]

    wanted = results(reference)
    # TF32 has the mantissa of float16.
    tolerance = max(4 * torch.finfo(DTYPES["f16" if row.tf32 else row.dtype]).eps, 1e-4)
    for name, call in calls.items():
        # In 16 bits, PyTorch rounds a weight's gradient as it adds each step's share.
        slack = 8 if name == "eager" and row.train and row.dtype != "f32" else 1
        for i, (got, want) in enumerate(zip(results(call, name), wanted, strict=True)):
            share = (got.float() - want).abs().max() / want.abs().max().clamp(min=1)
            if not share <= slack * tolerance:
                raise AssertionError(f"{name} is out by {share:.1e} in result {i}")


def prepare(row: Row, field: Field) -> Heat:
    ours, theirs = row.module(ft.GRU, field.device), row.module(nn.GRU, field.device)
    padded = torch.randn(row.steps, row.batch, row.input, device=field.device).to(DTYPES[row.dtype])
    lengths = torch.linspace(
        row.steps, max(row.steps // 3, 1) if row.packed else row.steps, row.batch
    ).long()
    x = pack_padded_sequence(padded, lengths) if row.packed else padded
    data = (x.data if isinstance(x, PackedSequence) else x).requires_grad_(row.train)
    output = data.new_empty(*data.shape[:-1], (1 + row.bidirectional) * row.hidden).normal_()

    grad = output if row.train else None
    calls = {FOOTHILL: _through_torch(ours, x, grad), "eager": _through_torch(theirs, x, grad)}
    if field.device == "cpu" and not row.train:
        calls[NUMPY] = _through_numpy(row, ours, x)
    if field.has_graph_runtimes and not row.train:
        from race.runtimes import graph_runtimes

        calls |= graph_runtimes(_onnx_model(row, theirs, lengths), [padded.float()], row.dtype)

    weights = sum(param.numel() for param in ours.parameters() if param.dim() == 2)
    passes = 3 if row.train else 1
    return Heat(
        row.family,
        calls,
        lambda: _check(row, calls, _in_float32(theirs, x, grad), lengths),
        passes * (weights + data.numel()) * data.element_size(),
        passes * output.nbytes,
        passes * 2 * weights * int(lengths.sum()),
        row.precision,
    )
