"""Sets up and checks a row of the streaming operators."""

import torch
from torch import Tensor

import foothill.torch as ft
from race.contestants import FRONTS, Call, Field, Heat, as_tensors, contestants
from race.rows import DTYPES, Row


def _levels(codes: Tensor, packed: bool) -> Tensor:
    """Numbers in which neighbouring codes differ by one."""
    raw = codes.view(torch.int8).to(torch.int16)
    if packed:
        return torch.stack([raw << 12, raw << 8]) >> 12
    if codes.is_floating_point():
        return torch.where(raw < 0, -(raw & 127), raw)
    # ONNX's asymmetric codes are unsigned.
    return codes.to(torch.int16) - 128 if codes.dtype == torch.uint8 else raw


def _check(
    row: Row, inputs: list[Tensor], grads: list[Tensor] | None, calls: dict[str, Call]
) -> None:
    """Hold Foothill to PyTorch in float32, and each peer loosely, so that all do the same work."""
    wide = [x.detach().float().requires_grad_(row.train) for x in inputs]
    result = row.task.pytorch(*wide)
    wanted = as_tensors(torch.autograd.grad(result, wide, grads[0].float()) if grads else result)
    rounding = max(torch.finfo(DTYPES[row.dtype]).eps, 1e-5)
    for name, call in calls.items():
        tolerance = rounding if name in FRONTS else 8 * rounding + 1e-3
        for got, want in zip(as_tensors(call()), wanted, strict=True):
            if row.layout == "channels_last" and got.shape != want.shape:
                got = got.permute(0, 3, 1, 2)
            # About a million elements, evenly spread.
            step = max(1, want.numel() >> 20) | 1
            got, want = got.flatten()[::step], want.flatten()[::step]
            if got.element_size() > 1:
                right = torch.allclose(got.float(), want.float(), tolerance, max(tolerance, 1e-4))
            elif want.element_size() > 1:  # ONNX rounds its offset.
                right = torch.allclose(_levels(got, False).float(), want, 0, 1)
            else:
                packed = want.dtype == torch.uint8
                apart = (_levels(got, packed) - _levels(want, packed)).abs()
                right = bool(apart.max() <= 1) and (
                    name not in FRONTS or bool(apart.sum() < 0.02 * len(got))
                )
            if not right:
                raise AssertionError(f"{name} is wrong")


def _graph_runtimes(row: Row, inputs: list[Tensor]) -> dict[str, Call]:
    from race.runtimes import graph_runtimes, onnx_model

    # The graph runtimes take dense inputs and do not train. Element-wise work ignores the order.
    if row.train or row.layout not in ("dense", "channels_last"):
        return {}
    dense = [x.permute(0, 2, 3, 1) if row.layout == "channels_last" else x for x in inputs]
    model = row.task.openvino if row.task.onnx is None else onnx_model(row.task.onnx, dense)
    return {} if model is None else graph_runtimes(model, dense, row.dtype)


def prepare(row: Row, field: Field) -> Heat:
    with torch.device(field.device):
        inputs = row.inputs()
    outputs = as_tensors(row.task.foothill(ft, *inputs))
    grads = [torch.randn_like(outputs[0])] if row.train else None
    calls = contestants(field, row.task.foothill, row.task.pytorch, inputs, grads)
    if field.has_graph_runtimes:
        calls |= _graph_runtimes(row, inputs)

    read, written = (sum(t.numel() * t.element_size() for t in some) for some in (inputs, outputs))
    if row.train:
        rereads = row.task.family != "space_to_batch"
        read, written = read * (1 + rereads) + written, written + read
    return Heat(row.task.family, calls, lambda: _check(row, inputs, grads, calls), read, written)
