"""Solvers whose annotations use names that are imported only under TYPE_CHECKING."""

import dataclasses
import subprocess
import sys
from typing import TYPE_CHECKING

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.svm import SVC

import svmqp
from svmqp.harness import FitOptions, ResultKind, pack_solver, start_solver, unpack_solver
from tests.support.in_process_client import InProcessClient

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from svmqp import Problem, Solution

PROBLEM = svmqp.Problem.svc([[0.0], [1.0]], [-1, 1], C=10)
SOLVER_SOURCE = """
from typing import TYPE_CHECKING

from sklearn.svm import SVC

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from svmqp import Problem

def solve(problem: Problem) -> tuple[ArrayLike, float]:
    return [-2, 2], -1

class AnnotatedSVC(SVC):
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None):
        return super().fit(X, y, sample_weight)
"""
# Without os.fork a solver that cannot be pickled is an error, as it is on Windows.
SCRIPT_SOURCE = """
import os
import svmqp
from svmqp.harness import start_solver

del os.fork
for solver in (solve, AnnotatedSVC):
    with start_solver(solver) as client:
        print(client.solve(svmqp.Problem.svc([[0.0], [1.0]], [-1, 1], C=10)).kind)
"""


def solve_annotated(problem: Problem, *, bias: ArrayLike = -1) -> Solution:
    return svmqp.Solution(coef=[-2, 2], bias=bias)


@dataclasses.dataclass
class AnnotatedCallable:
    bias: ArrayLike = -1

    def __call__(self, problem: Problem) -> Solution:
        return solve_annotated(problem, bias=self.bias)


def define_annotated_svc():
    """The class is local, so it can be pickled only by value."""

    class AnnotatedSVC(SVC):
        def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None):
            return super().fit(X, y, sample_weight)

    return AnnotatedSVC


class AnnotatedConstructorEstimator(BaseEstimator):
    def __init__(self, C: ArrayLike = 1.0):
        self.C = C

    def fit(self, X: ArrayLike, y: ArrayLike):
        self.coef_ = np.array([2.0])
        self.intercept_ = -1.0


ANNOTATED_SOLVERS = {
    "function": solve_annotated,
    "decorated-function": svmqp.solver(tol=1e-6)(solve_annotated),
    "dataclass-instance": AnnotatedCallable(),
    "estimator-class": define_annotated_svc(),
    "estimator-instance": define_annotated_svc()(),
    "annotated-constructor-class": AnnotatedConstructorEstimator,
    "annotated-constructor-instance": AnnotatedConstructorEstimator(),
}


@pytest.fixture(params=ANNOTATED_SOLVERS)
def annotated_solver(request):
    return ANNOTATED_SOLVERS[request.param]


def test_annotated_solver_answers(annotated_solver):
    result = InProcessClient(annotated_solver).solve(PROBLEM)

    assert result.solution.decision_function(PROBLEM) == pytest.approx([-1, 1])


def test_annotated_solver_answers_after_pickling_by_value(annotated_solver):
    unpacked_solver = unpack_solver(pack_solver(annotated_solver))

    result = InProcessClient(unpacked_solver).solve(PROBLEM)

    assert result.solution.decision_function(PROBLEM) == pytest.approx([-1, 1])


def test_pack_solver_leaves_annotations_unevaluated():
    unpacked_solver = unpack_solver(pack_solver(solve_annotated))

    assert unpacked_solver.__annotations__["problem"] == "Problem"
    with pytest.raises(NameError):
        solve_annotated.__annotations__  # noqa: B018


def test_annotated_estimator_answers_in_pickle_life_cycle():
    result = InProcessClient(define_annotated_svc()).solve(PROBLEM, FitOptions(life_cycle="pickle"))

    assert result.kind == ResultKind.ANSWER


@pytest.mark.parametrize("name", ["annotated.py:solve", "annotated:AnnotatedSVC"])
def test_annotated_solver_loaded_by_name_answers(name, tmp_path, monkeypatch):
    (tmp_path / "annotated.py").write_text(SOLVER_SOURCE)
    monkeypatch.chdir(tmp_path)

    with start_solver(name) as client:
        assert client.solve(PROBLEM).kind == ResultKind.ANSWER


def test_annotated_solver_in_main_module_reaches_worker():
    # As in a notebook, the code is in a module `__main__` that has no file.
    argv = [sys.executable, "-c", SOLVER_SOURCE + SCRIPT_SOURCE]

    completed = subprocess.run(argv, capture_output=True, text=True)

    assert completed.stdout.split() == ["answer", "answer"], completed.stderr
