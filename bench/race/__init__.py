"""Races foothill.torch against PyTorch, ONNX Runtime and OpenVINO."""

import sys

# OpenVINO reports each import to its makers, unless this module of its own is missing.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
