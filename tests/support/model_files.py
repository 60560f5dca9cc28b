"""Model files written by LIBSVM, LIBLINEAR, OpenCV and skl2onnx, and a helper to corrupt them."""

import ctypes
import os
import re

import numpy as np
import pytest


def write_libsvm_file(directory, X, y, options=""):
    """Train with LIBSVM's own binding, and return the path of the model file that it wrote."""
    svmutil = pytest.importorskip("libsvm.svmutil", reason="libsvm-official is not installed")
    path = directory / "libsvm.model"
    svmutil.svm_save_model(str(path), svmutil.svm_train(np.asarray(y, float), X, f"-q {options}"))
    return path


def write_liblinear_file(directory, X, y, options=""):
    """Train with LIBLINEAR's own binding, and return the path of the model file that it wrote."""
    util = pytest.importorskip("liblinear.liblinearutil", reason="liblinear-official is not installed")
    if os.name == "posix":
        # The dual solvers shuffle with C's rand(), whose state would depend on the tests that ran before.
        ctypes.CDLL(None).srand(1)
    path = directory / "liblinear.model"
    util.save_model(str(path), util.train(np.asarray(y, float), X, f"-q {options}"))
    return path


def write_opencv_file(
    directory, X, y, svm_type, kernel="RBF", suffix="yml", max_iterations=100_000, **parameters
):
    """Train with cv2.ml, and return the path of the model file. `parameters` name setters, as `C` does."""
    cv2 = pytest.importorskip("cv2", reason="the opencv extra is not installed")
    svm = cv2.ml.SVM_create()
    svm.setType(getattr(cv2.ml, f"SVM_{svm_type}"))
    svm.setKernel(getattr(cv2.ml, f"SVM_{kernel}"))
    svm.setTermCriteria((cv2.TERM_CRITERIA_MAX_ITER + cv2.TERM_CRITERIA_EPS, max_iterations, 1e-4))
    for name, value in {"Gamma": 0.4, "Degree": 2, "Coef0": 1, **parameters}.items():
        getattr(svm, f"set{name}")(value)
    target_type = np.int32 if svm_type.endswith("SVC") else np.float32
    svm.train(X.astype(np.float32), cv2.ml.ROW_SAMPLE, y.astype(target_type))
    path = directory / f"opencv.{suffix}"
    svm.save(str(path))
    return path


def write_onnx_file(directory, estimator, X):
    """Export a fitted estimator with skl2onnx, and return the path of the file."""
    skl2onnx = pytest.importorskip("skl2onnx", reason="skl2onnx is not installed")
    path = directory / "model.onnx"
    path.write_bytes(skl2onnx.to_onnx(estimator, X[:1].astype(np.float32)).SerializeToString())
    return path


def shift_number(value):
    return repr(value + 0.3)


def perturb_number(path, prefix_pattern, perturb=shift_number):
    """Replace the first number after `prefix_pattern` by the text `perturb(number)`, and return `path`."""
    text, replacement_count = re.subn(
        rf"({prefix_pattern})([-+.\deE]+)",
        lambda match: match[1] + perturb(float(match[2])),
        path.read_text(),
        count=1,
    )
    assert replacement_count == 1
    path.write_text(text)
    return path
