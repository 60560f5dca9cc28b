"""Edits of a solver call, which simplify a failing case or remove one of its tags.

An edit raises InputError if its result is not a valid call.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray
from svmqp.suite.cases import SolverCall
from svmqp.suite.transforms import replace_features

type CallEdit = Callable[[SolverCall], SolverCall]
type Indices = Sequence[int] | np.ndarray

_MIN_MULTICLASS_CLASSES = 3


def make_problem_edit(**changes: Any) -> CallEdit:
    """Return an edit that replaces these arguments of the problem."""
    return lambda call: call.with_problem(call.problem.replace(**changes))


def make_fit_options_edit(**changes: Any) -> CallEdit:
    """Return an edit that replaces these fit options."""
    return lambda call: SolverCall(call.problem, call.fit_options.replace(**changes))


def make_features_edit(X: FloatArray) -> CallEdit:
    """Return an edit that replaces the problem's X, and keeps a sparse X sparse."""
    return lambda call: call.with_problem(replace_features(call.problem, X))


def select_rows(rows: Indices, call: SolverCall) -> SolverCall:
    problem = call.problem
    fit_options = call.fit_options.select_rows(rows)
    if fit_options.classes is None:
        return call.with_problem(problem.select_rows(rows))
    if len(set(fit_options.classes)) < _MIN_MULTICLASS_CLASSES:
        raise InputError(f"a multiclass case needs at least {_MIN_MULTICLASS_CLASSES} classes")
    # The solver fits `classes`. The problem's binary labels are unused, but must be valid on `rows`.
    positive_class = fit_options.classes[problem.weights[rows].argmax()]
    y = np.where(np.array(call.fit_options.classes) == positive_class, 1.0, -1.0)
    return call.with_problem(problem.replace(y=y).select_rows(rows), fit_options)


def select_columns(columns: Indices, call: SolverCall) -> SolverCall:
    return call.with_problem(call.problem.replace(X=call.problem.X[:, np.asarray(columns)]))
