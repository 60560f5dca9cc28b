"""Cases of `verify_model` on each tool's model files."""

import json
import pickle
import re
from functools import partial
from pathlib import Path

import numpy as np
from sklearn import svm
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

import svmqp
from properties.campaigns.snapshots.capture import read_members
from properties.campaigns.snapshots.data import (
    RBF,
    ROWS,
    TARGETS,
    TEST_ROWS,
    fit_estimator,
    get_test_options,
    solve_reference,
)
from properties.campaigns.snapshots.model_cases import make_linear_svc
from svmqp import Problem


def train_libsvm(task, flags):
    from libsvm import svmutil

    y = np.ones(len(ROWS)) if TARGETS[task] is None else TARGETS[task] * 1.0
    svmutil.svm_save_model("libsvm.model", svmutil.svm_train(y, ROWS, f"-q {flags}"))
    return Path("libsvm.model")


def train_liblinear(task, flags):
    """`flags` must select a solver that draws no random numbers: LIBLINEAR's generator has no seed."""
    from liblinear import liblinearutil

    liblinearutil.save_model("liblinear.model", liblinearutil.train(TARGETS[task] * 1.0, ROWS, f"-q {flags}"))
    return Path("liblinear.model")


def write_liblinear(task, solver_type, estimator):
    """Write a seeded scikit-learn fit in LIBLINEAR's format."""
    model = fit_estimator(estimator, task)
    labels = "label 7 3\n" if task == "binary" else ""
    weights = "\n".join(map(repr, np.append(model.coef_, model.intercept_).tolist()))
    path = Path("liblinear.model")
    path.write_text(f"solver_type {solver_type}\nnr_class 2\n{labels}nr_feature 4\nbias 1\nw\n{weights}\n")
    return path


def train_opencv(task, svm_type, kernel, suffix, max_iterations=100_000, **parameters):
    import cv2

    model = cv2.ml.SVM_create()
    model.setType(getattr(cv2.ml, f"SVM_{svm_type}"))
    model.setKernel(getattr(cv2.ml, f"SVM_{kernel}"))
    model.setTermCriteria((cv2.TERM_CRITERIA_MAX_ITER + cv2.TERM_CRITERIA_EPS, max_iterations, 1e-4))
    for name, value in {"Gamma": 0.4, "Degree": 2, "Coef0": 1, **parameters}.items():
        getattr(model, f"set{name}")(value)
    y = np.ones(len(ROWS)) if TARGETS[task] is None else TARGETS[task]
    model.train(ROWS.astype("f4"), cv2.ml.ROW_SAMPLE, y.astype("i4" if "SVC" in svm_type else "f4"))
    path = Path(f"opencv.{suffix}")
    model.save(str(path))
    if svm_type.endswith("SVC"):  # OpenCV 5 writes the shape of class_labels under another key than 4 does
        path.write_text(path.read_text().replace("sizes", "rows"))
    return path


def export_onnx(task, estimator):
    import skl2onnx

    graph = skl2onnx.to_onnx(fit_estimator(estimator, task), ROWS[:1].astype(np.float32))
    path = Path("model.onnx")
    path.write_bytes(graph.SerializeToString())
    return path


def write_svmlight(task):
    model = svm.SVC(gamma=0.5).fit(ROWS.astype(np.float32), TARGETS[task])
    lines = [
        "SVM-light Version V6.02",
        "2 # kernel type",
        "3 # kernel parameter -d",
        "0.5 # kernel parameter -g",
    ]
    lines += ["1 # kernel parameter -s", "1 # kernel parameter -r", "empty# kernel parameter -u"]
    lines += ["4 # highest feature index", f"{len(ROWS)} # number of training documents"]
    lines += [f"{len(model.support_) + 1} # number of support vectors plus 1"]
    lines += [
        f"{-model.intercept_[0]:.8g} # threshold b, each following line is a SV (starting with alpha*y)"
    ]
    for coef, vector in zip(model.dual_coef_[0].tolist(), model.support_vectors_, strict=True):
        entries = " ".join(f"{column + 1}:{value:.8g}" for column, value in enumerate(vector) if value)
        lines.append(f"{coef!r} {entries} #")
    path = Path("svmlight.model")
    path.write_text("\n".join(lines) + "\n")
    return path


def write_coefficients(task, suffix):
    solution = solve_reference(Problem.svc(ROWS, TARGETS[task], C=2, kernel=RBF))
    path = Path(f"answer.{suffix}")
    if suffix == "npz":
        np.savez(path, coef=solution.coef, bias=solution.bias)
    elif suffix == "json":
        path.write_text(json.dumps({"dual_coef": solution.coef.tolist(), "intercept": solution.bias}))
    else:
        first, *rest = (f"{value:g}" for value in solution.coef)
        path.write_text(f"coef,bias\n{first},{solution.bias:g}\n" + "".join(f"{text},\n" for text in rest))
    return path


def write_bytes(task, content):
    path = Path("model.bin")
    path.write_bytes(content)
    return path


def verify_file(write, task, arguments, edit=None, **options):
    """Verify the file that `write(task, *arguments)` returns, after the regex substitution `edit`."""
    path = write(task, *arguments)
    if edit:
        path.write_text(re.sub(*edit, path.read_text(), count=1))
    return svmqp.verify_model(path, ROWS, TARGETS[task], **options)


def predict_from_file(write, task, arguments):
    from svmqp.formats.models import read_model

    return read_members(read_model(write(task, *arguments)), "", "decision_function predict", TEST_ROWS)


def generate_file_cases():
    squared = {"C": 1, "loss": "squared", "bias": "penalised"}
    svr = {"C": 1, "epsilon": 0.1}
    rbf = {"C": 2, "kernel": "rbf", "gamma": 0.5}
    hinge = make_linear_svc(loss="hinge", tol=0.01)
    linear_svr = svm.LinearSVR(epsilon=0.1, tol=0.01, random_state=0)
    scaled_poly = make_pipeline(StandardScaler(), svm.SVC(kernel="poly", coef0=1))
    files = {
        "libsvm-svc": (train_libsvm, "binary", ["-c 3"], {"C": 3}),
        "libsvm-weights": (train_libsvm, "binary", ["-t 0 -w3 2"], {"C": 1, "class_weight": {"3": 2}}),
        "libsvm-multiclass": (train_libsvm, "multiclass", ["-t 1 -d 2 -r 1"], {"C": 1}),
        "libsvm-nu-svc": (train_libsvm, "multiclass", ["-s 1 -n 0.3"], {"nu": 0.3}),
        "libsvm-one-class": (train_libsvm, "one-class", ["-s 2 -n 0.3"], {"nu": 0.3}),
        "libsvm-svr": (train_libsvm, "regression", ["-s 3"], svr),
        "libsvm-nu-svr": (train_libsvm, "regression", ["-s 4 -c 2 -n 0.3"], {"C": 2, "nu": 0.3}),
        "liblinear-2": (train_liblinear, "multiclass", ["-s 2 -B 2 -c 3"], {"C": 3}),
        "liblinear-free": (train_liblinear, "binary", ["-s 2 -B 1 -R -e 1e-5"], {"C": 1, "bias": "free"}),
        "liblinear-11": (train_liblinear, "regression", ["-s 11"], svr),
        "liblinear-3": (write_liblinear, "binary", ["L2R_L1LOSS_SVC_DUAL", hinge], {"C": 1}),
        "liblinear-13": (write_liblinear, "regression", ["L2R_L1LOSS_SVR_DUAL", linear_svr], svr),
        "opencv-svc": (train_opencv, "multiclass", ["C_SVC", "RBF", "yml"], {}),
        "opencv-linear": (train_opencv, "binary", ["C_SVC", "LINEAR", "xml"], {}),
        "opencv-nu-svc": (partial(train_opencv, Nu=0.6), "binary", ["NU_SVC", "POLY", "json"], {}),
        "opencv-one-class": (partial(train_opencv, Nu=0.25), "one-class", ["ONE_CLASS", "RBF", "yml"], {}),
        "opencv-svr": (partial(train_opencv, P=0.2), "regression", ["EPS_SVR", "RBF", "yml.gz"], {}),
        "opencv-nu-svr": (partial(train_opencv, C=10, Nu=0.4), "regression", ["NU_SVR", "RBF", "yml"], {}),
        "opencv-capped": (train_opencv, "binary", ["C_SVC", "RBF", "yml", 5], {}),
        "onnx-svc": (export_onnx, "binary", [svm.SVC()], {"C": 1}),
        "onnx-scaler": (export_onnx, "multiclass", [scaled_poly], {"C": 1}),
        "onnx-svr": (export_onnx, "regression", [svm.SVR()], svr),
        "onnx-one-class": (export_onnx, "one-class", [svm.OneClassSVM()], {"nu": 0.5}),
        "onnx-linear": (export_onnx, "multiclass", [make_linear_svc()], squared),
        "svmlight": (write_svmlight, "binary", [], {"C": 1, "labels": {3: -1, 7: 1}}),
        "coefficients-json": (write_coefficients, "binary", ["json"], rbf),
        "coefficients-csv": (write_coefficients, "binary", ["csv"], rbf),
        "coefficients-npz": (write_coefficients, "binary", ["npz"], rbf),
    }
    for name, (write, task, arguments, options) in files.items():
        verify = partial(verify_file, write, task, arguments)
        yield name, partial(verify, **options, **get_test_options(task))
        yield f"{name}-predict", partial(predict_from_file, write, task, arguments)
        if "C" in options:
            yield f"{name}-other-C", partial(verify, **{**options, "C": 0.3})
        if options:
            yield f"{name}-no-options", verify
    edits = {
        "rho": (r"rho \S+", "rho 0.9"),
        "coefficient": (r"SV\n\S+", "SV\n0.123"),
        "nan": (r"SV\n\S+", "SV\nnan"),
        "labels": (r"label (\d) (\d)", r"label \2 \1"),
        "counts": (r"nr_sv (\d+) (\d+)", lambda match: f"nr_sv {int(match[1]) + 1} {int(match[2]) - 1}"),
        "header": ("kernel_type", "kernel"),
    }
    for task in ("binary", "multiclass"):
        for name, edit in edits.items():
            yield f"edited-{task}-{name}", partial(verify_file, train_libsvm, task, [""], edit, C=1)
        verify = partial(verify_file, train_libsvm, task, [""], C=1)
        yield f"{task}-other-gamma", partial(verify, gamma=0.3)
        yield f"{task}-predictions", partial(verify, predictions=TARGETS[task])
    yield "libsvm-loose", partial(verify_file, train_libsvm, "binary", ["-e 0.5"], C=1)
    yield "libsvm-unused-option", partial(verify_file, train_libsvm, "binary", [""], C=1, nu=0.5)
    yield "bad-logistic", partial(verify_file, train_liblinear, "binary", ["-s 0"], C=1)
    yield (
        "bad-onnx",
        partial(verify_file, export_onnx, "binary", [make_pipeline(Normalizer(), svm.SVC())], C=1),
    )
    yield "bad-pickle", partial(verify_file, write_bytes, "binary", [pickle.dumps([1])], C=1)
    yield "bad-empty", partial(verify_file, write_bytes, "binary", [b""], C=1)
