"""Layers, plain training, ONNX export and inference."""
