"""The `skinmask` command. Each command imports Numba and ONNX Runtime only when it runs."""
