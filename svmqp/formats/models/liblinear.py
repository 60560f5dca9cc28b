"""LIBLINEAR's model file: a header, then one column of weights for each decision function."""

import math
from typing import Any, NamedTuple

import numpy as np

from svmqp import kernels
from svmqp.base import limits
from svmqp.base.inputs import FloatArray
from svmqp.core.decision_model import DecisionFunction, DecisionModel, Tool
from svmqp.core.formulations import FORMULATIONS
from svmqp.core.promise import FLOAT32_ROUNDOFF, Promise
from svmqp.core.results.binding import ToolLimitation
from svmqp.core.tolerance import SolverTolerance
from svmqp.formats.digits import estimate_print_roundoff
from svmqp.formats.models.header import Header, read_header
from svmqp.formats.models.lines import LineReader


class _SolverType(NamedTuple):
    """The problem that one of LIBLINEAR's solvers solves, and when it stops."""

    formulation: str
    loss: str
    default_tol: float
    stopping_rule: str

    @property
    def task(self) -> str:
        return FORMULATIONS[self.formulation].task

    @property
    def is_primal(self) -> bool:
        return self.stopping_rule == "gradient"


_KEYS = ("solver_type", "nr_class", "label", "nr_feature", "bias", "rho")
_SOLVER_TYPES = {
    "L2R_L2LOSS_SVC_DUAL": _SolverType("c-svc", "squared", 0.1, "projected-gradient"),
    "L2R_L2LOSS_SVC": _SolverType("c-svc", "squared", 0.01, "gradient"),
    "L2R_L1LOSS_SVC_DUAL": _SolverType("c-svc", "linear", 0.1, "projected-gradient"),
    "L2R_L2LOSS_SVR": _SolverType("epsilon-svr", "squared", 1e-4, "gradient"),
    "L2R_L2LOSS_SVR_DUAL": _SolverType("epsilon-svr", "squared", 0.1, "violation-sum"),
    "L2R_L1LOSS_SVR_DUAL": _SolverType("epsilon-svr", "linear", 0.1, "violation-sum"),
    "ONECLASS_SVM": _SolverType("one-class", "linear", 0.01, "projected-gradient"),
}
_UNSUPPORTED_SOLVER_TYPES = {
    "MCSVM_CS": "a Crammer-Singer model (-s 4)",
    "L1R_L2LOSS_SVC": "a model with the L1 penalty (-s 5)",
    "L2R_LR": "logistic regression (-s 0)",
    "L1R_LR": "logistic regression with the L1 penalty (-s 6)",
    "L2R_LR_DUAL": "logistic regression (-s 7)",
}


def parse_model(text: str) -> DecisionModel:
    reader = LineReader(text)
    header = read_header(reader, _KEYS, "w")
    solver_type = _parse_solver_type(header)
    is_classifier = solver_type.task == "classification"
    class_count = header.parse_integer("nr_class", 2, limits.MAX_ROWS if is_classifier else 2)
    labels = header.parse_labels("label", class_count) if is_classifier else ()
    feature_count = header.parse_integer("nr_feature", 0, limits.MAX_FEATURES)
    # The option -B: the value of an extra constant feature, which is absent if the value is negative.
    bias_scale = header.parse_float("bias")
    has_bias_feature = bias_scale >= 0
    if not math.isfinite(bias_scale) or (has_bias_feature and solver_type.task == "one-class"):
        header.raise_error("bias", f"bias cannot be {bias_scale} in this model")
    rho = header.parse_float("rho") if solver_type.task == "one-class" else 0.0

    function_count = class_count if class_count > 2 else 1
    weights, weight_tokens = _read_weights(reader, feature_count + has_bias_feature, function_count)
    if bias_scale > 0:
        with np.errstate(over="ignore"):
            biases = bias_scale * weights[:, -1]
    else:
        biases = np.full(function_count, -rho)
    # With -R the primal solvers leave the bias unregularized. It needs -B 1, and the file does not record it.
    may_have_free_bias = bias_scale == 1 and solver_type.is_primal
    return DecisionModel(
        tool=Tool.LIBLINEAR,
        task=solver_type.task,
        parameters=_build_parameters(solver_type, bias_scale),
        functions=_build_functions(weights[:, :feature_count], biases, is_classifier),
        labels=labels,
        tolerance=_build_tolerance(solver_type, weight_tokens),
        tool_limitation=ToolLimitation.LIBLINEAR_UNREGULARIZED_BIAS if may_have_free_bias else None,
    )


def _parse_solver_type(header: Header) -> _SolverType:
    description = _UNSUPPORTED_SOLVER_TYPES.get(header.get_token("solver_type"))
    if description is not None:
        message = f"svmqp cannot verify {description}; it supports -s 1, 2, 3, 11, 12, 13 and 21"
        header.raise_error("solver_type", message)
    return header.parse_choice("solver_type", _SOLVER_TYPES)


def _read_weights(reader: LineReader, line_count: int, function_count: int) -> tuple[FloatArray, list[str]]:
    """Return one row of weights for each function, and all the weights as they are written."""
    weights = []
    weight_tokens = []
    for tokens in reader.read_remaining_lines(line_count, "lines of weights"):
        if len(tokens) != function_count:
            reader.raise_error(f"each line needs {function_count} weights, and this line has {len(tokens)}")
        weights.append([reader.parse_float(token, "a weight") for token in tokens])
        weight_tokens += tokens
    return np.array(weights).reshape(-1, function_count).T, weight_tokens


def _build_functions(w: FloatArray, biases: FloatArray, is_classifier: bool) -> list[DecisionFunction]:
    if len(w) > 1:
        return [DecisionFunction(w=w[index], bias=biases[index], positive=index) for index in range(len(w))]
    if is_classifier:
        return [DecisionFunction(w=w[0], bias=biases[0], positive=0, negative=1)]
    return [DecisionFunction(w=w[0], bias=biases[0])]


def _build_parameters(solver_type: _SolverType, bias_scale: float) -> dict[str, Any]:
    parameters = {"formulation": solver_type.formulation, "kernel": kernels.Linear()}
    if solver_type.task == "one-class":
        return parameters
    if bias_scale > 0:
        return {**parameters, "loss": solver_type.loss, "bias": "penalised", "bias_scale": bias_scale}
    return {**parameters, "loss": solver_type.loss, "bias": "none"}


def _build_tolerance(solver_type: _SolverType, weight_tokens: list[str]) -> SolverTolerance:
    weight_roundoff = estimate_print_roundoff(weight_tokens)
    promise = Promise(
        coef_roundoff=weight_roundoff,
        bias_roundoff=weight_roundoff,
        parameter_roundoff=FLOAT32_ROUNDOFF,
        stopping=solver_type.stopping_rule,
        # Every dual solver has an iteration limit. Only later versions then continue with Newton's method,
        # and only for the squared losses.
        cap="" if solver_type.is_primal else "LIBLINEAR's limit on passes",
        cap_is_fixed=True,
    )
    return SolverTolerance(solver_type.default_tol, "float64", promise)
