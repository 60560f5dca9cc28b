"""Turn a generated problem into a case that uses the features which a solver declares."""

from typing import Any

import numpy as np

from svmqp.base.inputs import to_dense
from svmqp.core import Problem
from svmqp.core.formulations import FORMULATIONS
from svmqp.harness import FitOptions, SolverCapabilities
from svmqp.suite.cases import Case, SolverCall
from svmqp.suite.generation.grid import GridEntry
from svmqp.suite.generation.problems import ProblemSpec
from svmqp.suite.generation.random_source import RandomSource
from svmqp.suite.planted import plant

_MAX_SEED = 999
_INTEGER_LABEL_PAIRS = ((1, 0), (2, 1), (-3, -7))
_CLASS_WEIGHT_PAIRS = ((2.0, 1.0), (0.5, 2.0), (1.0, 4.0), (1.0, 0.25))
_MULTICLASS_LABEL_SETS = (tuple(range(10)), (7, -2, 4, 1, 30, 12, -5, 0, 100, 9))
_MULTICLASS_NU = 0.2
# With many free vectors and a larger C, textbook SMO is very slow.
_PLANTED_REGRESSION_C = 1 / 32


def build_case(
    problem: Problem, entry: GridEntry, capabilities: SolverCapabilities, random: RandomSource
) -> Case:
    """Return the case that `entry` describes for `problem`."""
    problem = _adapt_problem(problem, capabilities, random)
    fit_options = entry.fit_options
    if entry.class_count > 2:
        problem, fit_options = _make_multiclass(problem, entry, random)
    elif fit_options.class_weights:
        problem = _apply_class_weights(problem, random)
    if "seed" in capabilities.features:
        fit_options = fit_options.replace(seed=random.draw_integer(0, _MAX_SEED))
    call = SolverCall(problem, fit_options)
    if "points" in capabilities.features and not fit_options.batch_size:
        call = call.with_prediction_points()
    if entry.family is None:
        return Case(call)
    return Case(call, family=entry.family, seed=random.draw_integer(0, _MAX_SEED))


def build_planted_case(spec: ProblemSpec, capabilities: SolverCapabilities, random: RandomSource) -> Case:
    """Return a case whose optimum is known by construction, in a variant that the solver declares."""
    formulation = FORMULATIONS[spec.formulation]
    options: dict[str, Any] = {}
    if formulation.has_variants:
        options["loss"] = min(capabilities.losses)
        options["bias"] = min(capabilities.biases)
        options["bias_scale"] = capabilities.bias_scale or 1.0
    if formulation.task == "regression":
        options["C"] = _PLANTED_REGRESSION_C
    planted = plant(random.rng, spec.formulation, spec.kernel, spec.rows or 0, **options)
    return Case(SolverCall(planted.problem), planted_objective=planted.objective)


def _adapt_problem(problem: Problem, capabilities: SolverCapabilities, random: RandomSource) -> Problem:
    """Give `problem` the label type, bias scale and precision that the solver requires."""
    if "integer-labels" in capabilities.features and problem.classes not in (None, (-1, 1)):
        positive_label, negative_label = random.draw_option(_INTEGER_LABEL_PAIRS)
        problem = problem.replace(y=np.where(problem.y > 0, positive_label, negative_label))
    if capabilities.bias_scale:
        problem = problem.replace(bias_scale=capabilities.bias_scale)
    if capabilities.precision == "float32":
        problem = _round_to_float32(problem)
    return problem


def _round_to_float32(problem: Problem) -> Problem:
    """Return the problem that a float32 solver really receives."""
    if problem.stored_gram is not None:
        return problem
    changes = {"X": problem.X.astype(np.float32)}
    if problem.is_regression:
        changes["y"] = problem.y.astype(np.float32)
    return problem.replace(**changes)


def _apply_class_weights(problem: Problem, random: RandomSource) -> Problem:
    positive_weight, negative_weight = random.draw_option(_CLASS_WEIGHT_PAIRS)
    class_weights = np.where(problem.y > 0, positive_weight, negative_weight)
    problem = problem.replace(weights=problem.weights * class_weights)
    if problem.nu:
        # Unequal class weights lower the largest feasible ν.
        problem = problem.replace(nu=problem.nu / 8)
    return problem


def _make_multiclass(problem: Problem, entry: GridEntry, random: RandomSource) -> tuple[Problem, FitOptions]:
    """Split the rows into `entry.class_count` classes of equal size, ordered by their first feature."""
    labels = np.array(random.draw_option(_MULTICLASS_LABEL_SETS))[: entry.class_count]
    ranks = np.argsort(np.argsort(to_dense(problem.X)[:, 0]))
    classes = labels[ranks * entry.class_count // problem.n]
    weights = np.ones(problem.n)
    if entry.fit_options.class_weights:
        first_class_weight, other_class_weight = random.draw_option(_CLASS_WEIGHT_PAIRS)
        weights = np.where(classes == labels[0], first_class_weight, other_class_weight)
    if "weights" in entry.spec.features:
        zero_weight_label = np.sort(labels)[random.draw_integer(0, entry.class_count - 2)]
        weights[classes == zero_weight_label] = 0.0
    # The solver fits `classes`. The problem's binary labels are unused, but must be valid.
    y = np.where(classes == classes[weights.argmax()], 1.0, -1.0)
    changes: dict[str, Any] = {"y": y, "weights": weights}
    if problem.nu:
        changes["nu"] = _MULTICLASS_NU
    return problem.replace(**changes), entry.fit_options.replace(classes=classes)
