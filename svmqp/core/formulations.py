"""The table of formulations.

The QPs, crossover, SMO and the proof each state the formulations themselves and never read this table,
so that one mistake cannot make them all agree. All other code reads it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol, get_args

import numpy as np

from svmqp.base.inputs import FloatArray

type Task = Literal["classification", "regression", "one-class"]
type Loss = Literal["linear", "squared"]
type Bias = Literal["free", "none", "penalised"]
LOSSES: tuple[Loss, ...] = get_args(Loss.__value__)
BIASES: tuple[Bias, ...] = get_args(Bias.__value__)


class ProblemLike(Protocol):
    """The members of `Problem` that this module reads. `Problem` itself imports this module."""

    @property
    def formulation(self) -> str: ...

    @property
    def y(self) -> FloatArray: ...


@dataclass(frozen=True, kw_only=True)
class Formulation:
    """One row of the table.

    Attributes
    ----------
    name : str
        The released id, such as "c-svc".
    task : Task
        What the model predicts.
    parameters : mapping
        The formulation's parameters, each with LIBSVM's default value.
    has_variants : bool
        Whether it allows C = inf, the squared loss, and a bias that is absent or penalised.
    has_rho : bool
        Whether the objective rewards a margin ρ, which makes its optimum at most 0.
    is_divided_by_rho : bool
        Whether an answer is the optimum divided by ρ, so that its margin is at 1.
    has_variable_epsilon : bool
        Whether the tube's half-width ε is an optimization variable.
    title, objective, constraint, hard_constraint : str
        Display text. {n} stands for the total weight and {losses} for the weighted sum of the losses.
        f includes the bias. `hard_constraint` applies if C = inf.
    libsvm_type : (int, str) or None
        LIBSVM's -s option, and the svm_type in its model files.
    opencv_name, sklearn_name, sklearn_linear_name : str or None
        OpenCV's SVM type, and scikit-learn's LIBSVM and LIBLINEAR estimators.
    """

    name: str
    task: Task
    parameters: Mapping[str, float]
    has_variants: bool = False
    has_rho: bool = False
    is_divided_by_rho: bool = False
    has_variable_epsilon: bool = False
    title: str
    objective: str
    constraint: str
    hard_constraint: str = ""
    libsvm_type: tuple[int, str] | None = None
    opencv_name: str | None = None
    sklearn_name: str | None = None
    sklearn_linear_name: str | None = None

    def get_targets(self, problem: ProblemLike) -> FloatArray:
        """Return the value of f at the edge of each row's margin, or at the center of its tube."""
        if self.task == "one-class":
            return np.zeros(len(problem.y))
        return problem.y


_TUBE_CONSTRAINT = "|yᵢ − f(xᵢ)| ≤ ε + ξᵢ,  ξᵢ ≥ 0"
_TABLE = (
    Formulation(
        name="c-svc",
        task="classification",
        parameters={"C": 1.0},
        has_variants=True,
        title="C-SVC",
        objective="½‖w‖² + C {losses}",
        constraint="yᵢ f(xᵢ) ≥ 1 − ξᵢ,  ξᵢ ≥ 0",
        hard_constraint="yᵢ f(xᵢ) ≥ 1",
        libsvm_type=(0, "c_svc"),
        opencv_name="C_SVC",
        sklearn_name="SVC",
        sklearn_linear_name="LinearSVC",
    ),
    Formulation(
        name="epsilon-svr",
        task="regression",
        parameters={"C": 1.0, "epsilon": 0.1},
        has_variants=True,
        title="ε-SVR",
        objective="½‖w‖² + C {losses}",
        constraint=_TUBE_CONSTRAINT,
        hard_constraint="|yᵢ − f(xᵢ)| ≤ ε",
        libsvm_type=(3, "epsilon_svr"),
        opencv_name="EPS_SVR",
        sklearn_name="SVR",
        sklearn_linear_name="LinearSVR",
    ),
    Formulation(
        name="nu-svc",
        task="classification",
        parameters={"nu": 0.5},
        has_rho=True,
        is_divided_by_rho=True,
        title="ν-SVC",
        objective="½‖w‖² − ν {n} ρ + {losses}",
        constraint="yᵢ f(xᵢ) ≥ ρ − ξᵢ,  ξᵢ ≥ 0,  ρ ≥ 0",
        libsvm_type=(1, "nu_svc"),
        opencv_name="NU_SVC",
        sklearn_name="NuSVC",
    ),
    Formulation(
        name="nu-svr",
        task="regression",
        parameters={"C": 1.0, "nu": 0.5},
        has_variable_epsilon=True,
        title="ν-SVR",
        objective="½‖w‖² + C (ν {n} ε + {losses})",
        constraint=f"{_TUBE_CONSTRAINT},  ε ≥ 0",
        libsvm_type=(4, "nu_svr"),
        opencv_name="NU_SVR",
        sklearn_name="NuSVR",
    ),
    Formulation(
        name="one-class",
        task="one-class",
        parameters={"nu": 0.5},
        has_rho=True,
        title="one-class SVM",
        objective="½‖w‖² − ν {n} ρ + {losses}",
        constraint="f(xᵢ) ≥ −ξᵢ,  ξᵢ ≥ 0",
        libsvm_type=(2, "one_class"),
        opencv_name="ONE_CLASS",
        sklearn_name="OneClassSVM",
    ),
)
FORMULATIONS = {formulation.name: formulation for formulation in _TABLE}


def get_formulation(problem: ProblemLike) -> Formulation:
    return FORMULATIONS[problem.formulation]
