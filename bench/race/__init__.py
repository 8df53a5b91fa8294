"""Races foothill.torch against PyTorch, ONNX Runtime and OpenVINO."""
