"""8-bit quantization into the integer operators of ONNX Runtime. See docs/model.md."""
