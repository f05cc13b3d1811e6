"""Declarations of every option. Nothing here loads Numba or ONNX Runtime."""
