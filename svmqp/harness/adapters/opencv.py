"""The adapter of OpenCV's cv2.ml.SVM."""

from typing import Any

import numpy as np

from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import Problem
from svmqp.core.formulations import FORMULATIONS
from svmqp.harness.adapters import tools
from svmqp.harness.adapters.base import get_installed_versions
from svmqp.harness.adapters.model_evaluator import ModelEvaluator
from svmqp.harness.capabilities import SolverCapabilities
from svmqp.harness.fit_options import FitOptions
from svmqp.harness.results import RefusalError, SolverResult

# Since OpenCV 5, only the contrib distributions include cv2.ml.
_DISTRIBUTION = "opencv-contrib-python-headless"
# The constant of cv2.ml for each formulation.
_SVM_TYPES = {
    name: f"SVM_{formulation.opencv_name}"
    for name, formulation in FORMULATIONS.items()
    if formulation.opencv_name
}
# The method of cv2.ml.SVM that sets each parameter.
_SETTER_NAMES = {
    "C": "setC",
    "nu": "setNu",
    "epsilon": "setP",
    "gamma": "setGamma",
    "coef0": "setCoef0",
    "degree": "setDegree",
}


class OpenCVAdapter:
    """The tool "opencv".

    Training runs until `tol` is reached. The default cap of 1,000 iterations is removed, because OpenCV
    does not report reaching that cap.
    """

    def __init__(self, tol: float = 1e-3) -> None:
        self._cv2 = tools.import_binding("cv2", _DISTRIBUTION)
        if not hasattr(self._cv2, "ml"):
            raise InputError(
                f"the installed cv2 has no module ml; uninstall its package, and pip install {_DISTRIBUTION}"
            )
        self.capabilities = SolverCapabilities(
            formulations=_SVM_TYPES,
            kernels=["linear", "poly", "rbf"],
            features=tools.TOOL_FEATURES,
            excludes=["zero-epsilon", "nu-one", "negative-coef0", "zero-degree"],
            tol=tol,
            precision="float32",
            versions=get_installed_versions("cv2"),
        )

    def solve(self, problem: Problem, fit_options: FitOptions) -> SolverResult:
        svm = self._create_svm(problem, fit_options)
        y = fit_options.get_labels(problem).astype(np.float32 if problem.is_regression else np.int32)
        try:
            is_trained = svm.train(problem.X.astype(np.float32), self._cv2.ml.ROW_SAMPLE, y)
        except self._cv2.error as error:
            raise RefusalError(f"{error.err} in {error.func}") from None
        if not is_trained:
            raise RefusalError("train returned False")
        evaluator = self._wrap_model(svm, problem, fit_options)
        return evaluator.build_bound_result(tools.bind_tool_model(evaluator, svm))

    def _create_svm(self, problem: Problem, fit_options: FitOptions) -> Any:
        ml = self._cv2.ml
        kernel_parameters = problem.kernel.to_dict()
        kernel_name = kernel_parameters.pop("name")
        svm = ml.SVM_create()
        svm.setType(getattr(ml, _SVM_TYPES[problem.formulation]))
        svm.setKernel(getattr(ml, f"SVM_{kernel_name.upper()}"))
        svm.setTermCriteria((self._cv2.TERM_CRITERIA_EPS, 0, self.capabilities.tol))
        for name, value in (problem.parameters | kernel_parameters).items():
            getattr(svm, _SETTER_NAMES[name])(value)
        class_weights = tools.get_class_weights(problem, fit_options)
        if class_weights is not None:
            svm.setClassWeights(np.array(list(class_weights.values())))
        return svm

    def _wrap_model(self, svm: Any, problem: Problem, fit_options: FitOptions) -> ModelEvaluator:
        def predict_values(X: Matrix) -> FloatArray:
            _, values = svm.predict(X.astype(np.float32), flags=self._cv2.ml.STAT_MODEL_RAW_OUTPUT)
            if problem.is_classification:
                return -values  # OpenCV's f > 0 means the smaller label
            return values

        def predict_labels(X: Matrix) -> FloatArray:
            _, labels = svm.predict(X.astype(np.float32))
            if problem.is_classification:
                return labels
            return 2 * labels - 1  # OpenCV's one-class labels are 0 and 1

        if problem.is_regression:
            return ModelEvaluator(problem, fit_options, predict_values=predict_values)
        return ModelEvaluator(
            problem, fit_options, predict_values=predict_values, predict_labels=predict_labels
        )
