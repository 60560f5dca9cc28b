"""Bind an ONNX graph to its training data. onnxruntime evaluates every node; svmqp implements none."""
