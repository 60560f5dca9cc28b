"""The work that both svmqp and its peers are timed on.

A workload takes a module with scikit-learn's estimator classes, and the data. It returns the call to time,
so that its own preparation is not timed. Workloads are pickled, because each peer runs in another process.
"""

from collections.abc import Callable, Mapping
from functools import partial
from types import ModuleType
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.model_selection import GridSearchCV

from svmqp.base.inputs import FloatArray, Matrix

type Workload = Callable[[ModuleType, Matrix, FloatArray], Callable[[], Any]]

_PARAMETER_GRID = {"C": [0.1, 1, 10, 100], "gamma": [0.0003, 0.003, 0.03]}


def make_fit_workload(class_name: str, **parameters: Any) -> Workload:
    return partial(_prepare_fit, class_name, parameters)


def prepare_decision_function(library: ModuleType, X: Matrix, y: FloatArray) -> Callable[[], FloatArray]:
    model = library.SVC().fit(X, y)
    return partial(model.decision_function, X)


def prepare_grid_search(library: ModuleType, X: Matrix, y: FloatArray) -> Callable[[], BaseEstimator]:
    return lambda: GridSearchCV(library.SVC(), _PARAMETER_GRID).fit(X, y).best_estimator_


def _prepare_fit(
    class_name: str, parameters: Mapping[str, Any], library: ModuleType, X: Matrix, y: FloatArray
) -> Callable[[], BaseEstimator]:
    return lambda: getattr(library, class_name)(**parameters).fit(X, y)
