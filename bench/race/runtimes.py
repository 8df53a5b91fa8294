"""ONNX Runtime and OpenVINO, each set up at its best. Only the CPU's race imports them."""

from typing import Any

import onnx
import onnxruntime
import openvino
import torch
from torch import Tensor

from race.contestants import Call
from race.cpu import HELD_TO_AVX2
from race.rows import DTYPES
from race.tasks import Function

onnxruntime.set_default_logger_severity(4)


def onnx_model(body: str, inputs: list[Tensor]) -> bytes:
    kinds = {
        torch.float32: "float",
        torch.float16: "float16",
        torch.bfloat16: "bfloat16",
        torch.int8: "int8",
    }
    arguments = ", ".join(f"{kinds[x.dtype]}{list(x.shape)} x{i}" for i, x in enumerate(inputs))
    results = ", ".join(f"y{i}" for i in range(3) if f"y{i}" in body)
    text = (
        f'<ir_version: 10, opset_import: ["" : 20]> row ({arguments}) => ({results}) {{ {body} }}'
    )
    model: bytes = onnx.shape_inference.infer_shapes(
        onnx.parser.parse_model(text)
    ).SerializeToString()
    return model


def _onnx_runtime(model: bytes, inputs: list[Tensor], threads: int) -> Call:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    feed = {f"x{i}": x.numpy() for i, x in enumerate(inputs)}
    outputs = session.run(None, feed)
    binding = session.io_binding()
    for name, array in feed.items():
        binding.bind_cpu_input(name, array)
    for output, array in zip(session.get_outputs(), outputs, strict=True):
        binding.bind_output(output.name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)

    def call() -> Any:
        session.run_with_iobinding(binding)
        return outputs

    return call


def _openvino(model: bytes | Function, inputs: list[Tensor], dtype: str, threads: int) -> Call:
    core = openvino.Core()
    names = {value: name for name, value in DTYPES.items()} | {torch.int8: "i8"}
    kinds = [getattr(openvino.Type, names[x.dtype]) for x in inputs]
    if isinstance(model, bytes):
        graph = core.read_model(model)
    else:
        parameter = openvino.opset15.parameter(list(inputs[0].shape), kinds[0])
        graph = openvino.Model([model(parameter)], [parameter])
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_CPU_PINNING": False,
    }
    # The row's own precision, where this CPU has it.
    native = {"f16": "FP16", "bf16": "BF16"}.get(dtype)
    has_it = native in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    settings["INFERENCE_PRECISION_HINT"] = dtype if has_it else "f32"
    request = core.compile_model(graph, "CPU", settings).create_infer_request()
    for i, (x, kind) in enumerate(zip(inputs, kinds, strict=True)):
        request.set_input_tensor(
            i, openvino.Tensor(x.view(torch.uint8).numpy(), openvino.Shape(list(x.shape)), kind)
        )
    # Its own method, without the Python layer that converts arguments and results.
    infer = openvino._pyopenvino.InferRequest.infer
    infer(request, {}, True, False)
    outputs = [torch.from_numpy(tensor.data) for tensor in request.output_tensors]
    outputs = [
        y.view(torch.bfloat16) if t.element_type == openvino.Type.bf16 else y
        for y, t in zip(outputs, request.output_tensors, strict=True)
    ]

    def call() -> Any:
        infer(request, {}, True, False)
        return outputs

    return call


def graph_runtimes(model: bytes | Function, inputs: list[Tensor], dtype: str) -> dict[str, Call]:
    """Takes an ONNX model, or what makes an OpenVINO node. Each runs on one thread and on all."""
    calls = {}
    for threads in sorted({1, torch.get_num_threads()}):
        # ONNX Runtime has no bf16 kernels for these operators, and no way to be held to AVX2.
        if isinstance(model, bytes) and inputs[0].dtype != torch.bfloat16 and not HELD_TO_AVX2:
            calls[f"onnxruntime/{threads}"] = _onnx_runtime(model, inputs, threads)
        calls[f"openvino/{threads}"] = _openvino(model, inputs, dtype, threads)
    return calls
