"""The adapters of LIBSVM: its Python binding, and the programs svm-train and svm-predict."""

import ctypes
import re
from typing import Any

import numpy as np

from svmqp import kernels
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import Problem
from svmqp.core.formulations import FORMULATIONS
from svmqp.core.promise import FLOAT32_ROUNDOFF, Promise
from svmqp.harness.adapters import tools
from svmqp.harness.adapters.base import get_installed_versions
from svmqp.harness.adapters.tool_programs import ToolPrograms
from svmqp.harness.capabilities import SolverCapabilities
from svmqp.harness.fit_options import FitOptions
from svmqp.harness.results import RefusalError, SolverResult

# The value of -s for each formulation.
_SVM_TYPES = {
    name: formulation.libsvm_type[0] for name, formulation in FORMULATIONS.items() if formulation.libsvm_type
}
_KERNEL_NAMES = tuple(kernels.LIBSVM_KERNELS)  # the index of a kernel is its value of -t
_KERNEL_FLAGS = {"gamma": "-g", "coef0": "-r", "degree": "-d"}
_MAX_ITERATIONS = 10**7
_CAPABILITIES = SolverCapabilities(
    formulations=_SVM_TYPES,
    kernels=_KERNEL_NAMES,
    features=[*tools.TOOL_FEATURES, "sparse"],
    precision="float32-kernel",
)


class LibsvmBindingAdapter:
    """The tool "libsvm". `tol` is LIBSVM's -e, and `shrinking` its -h."""

    def __init__(self, tol: float = 1e-3, shrinking: bool = True) -> None:
        self._svm = tools.import_binding("libsvm.svm", "libsvm-official")
        self._svmutil = tools.import_binding("libsvm.svmutil", "libsvm-official")
        self._shrinking = shrinking
        self.capabilities = _CAPABILITIES.replace(tol=tol, versions=get_installed_versions("libsvm"))

    def solve(self, problem: Problem, fit_options: FitOptions) -> SolverResult:
        tol = self.capabilities.tol
        training_set = self._svm.svm_problem(
            fit_options.get_labels(problem).astype(float),
            tools.convert_to_libsvm_rows(problem.X, problem),
            isKernel=isinstance(problem.kernel, kernels.Precomputed),
        )
        parameters = self._svm.svm_parameter(_build_arguments(problem, fit_options, tol, self._shrinking))
        log_chunks: list[bytes] = []
        parameters.print_func = self._svm.PRINT_STRING_FUN(log_chunks.append)
        try:
            native_model = self._svmutil.svm_train(training_set, parameters)
        except ValueError as error:
            raise RefusalError(error) from None
        evaluator = tools.wrap_joint_predictor(
            problem, fit_options, lambda X: self._predict_values_and_labels(native_model, problem, X)
        )
        model = tools.bind_tool_model(evaluator, native_model, tol)
        # The model is in memory, so the rounding of a model file does not apply.
        return tools.build_logged_result(
            evaluator, model, Promise(), _find_reached_cap_name(b"".join(log_chunks).decode())
        )

    def _predict_values_and_labels(
        self, native_model: Any, problem: Problem, X: Matrix
    ) -> tuple[FloatArray, FloatArray]:
        class_order = native_model.get_labels() if problem.is_classification else [1, -1]
        is_precomputed = isinstance(problem.kernel, kernels.Precomputed)
        # The buffer of svmutil.svm_predict is too short for a multiclass nu-SVC, so call the C function.
        value_buffer = (ctypes.c_double * len(class_order) ** 2)()
        values = []
        labels = []
        for row in tools.convert_to_libsvm_rows(X, problem):
            nodes, _ = self._svm.gen_svm_nodearray(row, isKernel=is_precomputed)
            labels.append(self._svm.libsvm.svm_predict_values(native_model, nodes, value_buffer))
            values.append(value_buffer[0])
        # LIBSVM's f > 0 means its first class.
        sign = 1.0 if class_order[0] > class_order[1] else -1.0
        return sign * np.array(values), np.array(labels)


class LibsvmProgramAdapter:
    """The tool "svm-train", with the options of `LibsvmBindingAdapter`."""

    def __init__(self, tol: float = 1e-3, shrinking: bool = True) -> None:
        self._programs = ToolPrograms("svm", "libsvm-tools")
        self._shrinking = shrinking
        self.capabilities = _CAPABILITIES.replace(tol=tol)

    def solve(self, problem: Problem, fit_options: FitOptions) -> SolverResult:
        tol = self.capabilities.tol
        arguments = _build_arguments(problem, fit_options, tol, self._shrinking)
        log = self._programs.train(problem, fit_options, arguments)
        evaluator = self._programs.wrap_model(problem, fit_options)
        model = tools.bind_tool_model(evaluator, self._programs.model_path, tol)
        promise = model.parts[0].tolerance.promise
        # Some builds parse γ and coef0 as float32.
        promise = promise.replace(kernel_roundoff=max(promise.kernel_roundoff, FLOAT32_ROUNDOFF))
        return tools.build_logged_result(evaluator, model, promise, _find_reached_cap_name(log))


def _build_arguments(problem: Problem, fit_options: FitOptions, tol: float, shrinking: bool) -> list[str]:
    """Return svm-train's options for `problem`."""
    kernel_parameters = problem.kernel.to_dict()
    kernel_name = kernel_parameters.pop("name")
    flags: dict[str, float] = {"-s": _SVM_TYPES[problem.formulation], "-t": _KERNEL_NAMES.index(kernel_name)}
    for name, value in kernel_parameters.items():
        flags[_KERNEL_FLAGS[name]] = value
    if not shrinking:
        flags["-h"] = 0
    return tools.format_flags(flags | tools.build_common_flags(problem, fit_options, tol))


def _find_reached_cap_name(log: str) -> str | None:
    iteration_counts = map(int, re.findall(r"#iter = (\d+)", log))
    if any(count >= _MAX_ITERATIONS for count in iteration_counts):
        return f"LIBSVM's {_MAX_ITERATIONS:,} steps"
    return None
