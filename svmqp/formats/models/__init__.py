"""The readers of LIBSVM, LIBLINEAR, SVMlight, OpenCV and ONNX model files. docs/models.md describes each."""

from svmqp.formats.models.detection import read_model

__all__ = ["read_model"]
