"""ONNX export, and the engine that runs it."""
