"""Prove that the delivered C and ONNX give the reference's result for every bit pattern."""
