"""The model objects of LIBSVM, LIBLINEAR, OpenCV and ONNX. Each is saved to a file, and read from it."""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from svmqp.base.errors import InputError
from svmqp.core.decision_model import DecisionModel
from svmqp.formats.models import onnx, read_model
from svmqp.formats.models.onnx_runner import is_onnx_object


def read_native_object(model: Any) -> DecisionModel | None:
    """Return the model, or None if the object belongs to none of these libraries.

    The type is recognised by its name, so that no optional library is imported.
    """
    module_name = type(model).__module__
    class_name = type(model).__name__
    if class_name == "ModelProto":
        return onnx.parse_model(model.SerializeToString())
    if is_onnx_object(model):
        raise InputError(
            "an InferenceSession does not expose its graph; give the ONNX file or its ModelProto"
        )
    if module_name.startswith("cv2") and class_name.endswith("SVM"):
        if not model.isTrained():
            raise InputError("this cv2.ml.SVM is not trained; call its train method first")
        return _save_and_read("model.yml", model.save)
    if (module_name, class_name) == ("libsvm.svm", "svm_model"):
        library = sys.modules[module_name].libsvm
        return _save_and_read("model", lambda path: library.svm_save_model(path.encode(), model))
    if (module_name, class_name) == ("liblinear.liblinear", "model"):
        library = sys.modules[module_name].liblinear
        return _save_and_read("model", lambda path: library.save_model(path.encode(), model))
    return None


def _save_and_read(file_name: str, save: Callable[[str], object]) -> DecisionModel:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, file_name)
        save(str(path))
        return read_model(path)
