"""The adapters of LIBLINEAR: its Python binding, and the programs liblinear-train and liblinear-predict."""

import ctypes
import os
from typing import Any, NamedTuple

import numpy as np

from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import Problem
from svmqp.harness.adapters import tools
from svmqp.harness.adapters.base import get_installed_versions
from svmqp.harness.adapters.model_evaluator import ModelEvaluator, copy_for_library
from svmqp.harness.adapters.tool_programs import ToolPrograms
from svmqp.harness.capabilities import SolverCapabilities
from svmqp.harness.fit_options import FitOptions
from svmqp.harness.results import RefusalError, SolverResult


class _SolverTypes(NamedTuple):
    """The values of -s for one formulation."""

    linear_loss: int
    squared_loss_dual: int
    squared_loss_newton: int


_SOLVER_TYPES = {
    "c-svc": _SolverTypes(linear_loss=3, squared_loss_dual=1, squared_loss_newton=2),
    "epsilon-svr": _SolverTypes(linear_loss=13, squared_loss_dual=12, squared_loss_newton=11),
    "one-class": _SolverTypes(linear_loss=21, squared_loss_dual=21, squared_loss_newton=21),
}
_CAPABILITIES = SolverCapabilities(
    formulations=_SOLVER_TYPES,
    kernels=["linear"],
    features=[*tools.TOOL_FEATURES, "sparse"],
    losses=["linear", "squared"],
    biases=["none", "penalised"],
)


class LiblinearBindingAdapter:
    """The tool "liblinear".

    `tol` is LIBLINEAR's -e. For the squared loss, `dual` chooses between the dual solver and Newton's
    method. By default both are tested: the dual solver if the row count is odd, and otherwise Newton's.
    """

    def __init__(self, tol: float = 1e-3, dual: bool | None = None) -> None:
        self._liblinear = tools.import_binding("liblinear.liblinear", "liblinear-official")
        self._liblinearutil = tools.import_binding("liblinear.liblinearutil", "liblinear-official")
        self._dual = dual
        features = list(_CAPABILITIES.features)
        if os.name == "posix":
            features.append("seed")  # only on POSIX can ctypes call the srand() that LIBLINEAR uses
        self.capabilities = _CAPABILITIES.replace(
            tol=tol, features=features, versions=get_installed_versions("liblinear")
        )

    def solve(self, problem: Problem, fit_options: FitOptions) -> SolverResult:
        tol = self.capabilities.tol
        labels = fit_options.get_labels(problem).astype(float)
        training_set = self._liblinear.problem(labels, copy_for_library(problem.X))
        parameters = self._liblinear.parameter(_build_arguments(problem, fit_options, tol, self._dual))
        log_chunks: list[bytes] = []
        parameters.print_func = self._liblinear.PRINT_STRING_FUN(log_chunks.append)
        if "seed" in self.capabilities.features:
            # LIBLINEAR shuffles the rows with C's rand(), whose default seed is 1.
            ctypes.CDLL(None).srand(ctypes.c_uint(fit_options.seed or 1))
        try:
            native_model = self._liblinearutil.train(training_set, parameters)
        except ValueError as error:
            raise RefusalError(error) from None
        evaluator = tools.wrap_joint_predictor(
            problem, fit_options, lambda X: self._predict_values_and_labels(native_model, problem, X)
        )
        return _build_result(evaluator, native_model, tol, b"".join(log_chunks).decode())

    def _predict_values_and_labels(
        self, native_model: Any, problem: Problem, X: Matrix
    ) -> tuple[FloatArray, FloatArray]:
        labels, _, values = self._liblinearutil.predict([], X, native_model, "-q")
        class_order = native_model.get_labels() if problem.is_classification else [1, -1]
        # LIBLINEAR's f > 0 means its first class.
        return np.array(values)[:, 0] * np.sign(class_order[0] - class_order[1]), np.array(labels)


class LiblinearProgramAdapter:
    """The tool "liblinear-train", with the options of `LiblinearBindingAdapter`."""

    def __init__(self, tol: float = 1e-3, dual: bool | None = None) -> None:
        self._programs = ToolPrograms("liblinear", "liblinear-tools")
        self._dual = dual
        # The help text lists the solver types. One-class was added in version 2.40.
        usage = self._programs.read_usage()
        formulations = [name for name, types in _SOLVER_TYPES.items() if f"{types.linear_loss} --" in usage]
        self.capabilities = _CAPABILITIES.replace(tol=tol, formulations=formulations)

    def solve(self, problem: Problem, fit_options: FitOptions) -> SolverResult:
        tol = self.capabilities.tol
        arguments = _build_arguments(problem, fit_options, tol, self._dual)
        log = self._programs.train(problem, fit_options, arguments)
        evaluator = self._programs.wrap_model(problem, fit_options)
        return _build_result(evaluator, self._programs.model_path, tol, log)


def _build_arguments(problem: Problem, fit_options: FitOptions, tol: float, dual: bool | None) -> list[str]:
    """Return liblinear-train's options for `problem`."""
    flags: dict[str, float] = {"-s": _select_solver_type(problem, dual)}
    if problem.bias == "penalised":
        flags["-B"] = problem.bias_scale
    return tools.format_flags(flags | tools.build_common_flags(problem, fit_options, tol))


def _select_solver_type(problem: Problem, dual: bool | None) -> int:
    solver_types = _SOLVER_TYPES[problem.formulation]
    if problem.loss == "linear":
        return solver_types.linear_loss
    if dual is None:
        dual = problem.n % 2 == 1
    return solver_types.squared_loss_dual if dual else solver_types.squared_loss_newton


def _build_result(evaluator: ModelEvaluator, native_model: Any, tol: float, log: str) -> SolverResult:
    model = tools.bind_tool_model(evaluator, native_model, tol)
    promise = model.parts[0].tolerance.promise
    # The log has a warning for each solver that reaches its iteration cap. After some of them LIBLINEAR
    # switches to Newton's method, whose stopping rule then applies.
    switch_count = log.count("Switching to use")
    if switch_count:
        promise = promise.replace(stopping="gradient")
    reached_cap_name = None
    if log.count("WARNING") > switch_count:
        reached_cap_name = "LIBLINEAR's iteration cap"
    return tools.build_logged_result(evaluator, model, promise, reached_cap_name)
