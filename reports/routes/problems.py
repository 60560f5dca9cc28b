"""The problems on which the primal QP, the dual QP and SMO are compared, by name."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import datasets, preprocessing

from reports import studies
from svmqp import Problem, kernels
from svmqp.base.inputs import FloatArray

_REAL_DATA_DECIMALS = 4
_DIABETES_ROW_COUNT = 100


def build_textbook_problems() -> dict[str, Problem]:
    """Return the problems that are small enough for their exact optimum to be shown."""
    five_points = [[1, 2], [2, 3], [3, 3], [2, 1], [3, 2]]
    xor_X = [[-1, -1], [-1, 1], [1, -1], [1, 1]]
    xor_y = [-1, 1, 1, -1]
    return {
        "three-points": Problem.svc([[3, 3], [4, 3], [1, 1]], [1, 1, -1], C="inf"),
        "five-points": Problem.svc(five_points, [1, 1, 1, -1, -1], C="inf"),
        "xor": Problem.svc(xor_X, xor_y, C="inf", kernel=kernels.Polynomial(coef0=1, degree=2)),
        "xor-linear": Problem.svc(xor_X, xor_y, C="inf"),
        "hard-tube": Problem.svr([[0], [1], [2]], [0, 1, 2], C="inf", epsilon=0.25),
    }


def build_plotted_problems() -> dict[str, Problem]:
    """Return the problems whose full report is published, with a plot of each method's boundary or tube."""
    moons_X, moons_y = studies.generate_moons()
    sine_X = np.linspace(0, 6, 50)[:, None].round(studies.DATA_DECIMALS)
    sine_y = studies.sample_noisy_sine(sine_X)
    return {
        "moons": Problem.svc(moons_X, moons_y, C=10, kernel=kernels.RBF(1)),
        "wave": Problem.svr(sine_X, sine_y, C=3, epsilon=0.25, kernel=kernels.RBF(0.5)),
    }


def build_real_problems() -> dict[str, Problem]:
    """Return problems on the data sets that ship with scikit-learn."""
    iris_X, iris_y = _load_standardised(datasets.load_iris)
    cancer_X, cancer_y = _load_standardised(datasets.load_breast_cancer)
    wine_X, wine_y = _load_standardised(datasets.load_wine)
    diabetes_X, diabetes_y = _load_standardised(datasets.load_diabetes)
    diabetes_X = diabetes_X[:_DIABETES_ROW_COUNT]
    diabetes_y = diabetes_y[:_DIABETES_ROW_COUNT]
    rbf = kernels.RBF(0.1)
    return {
        "iris": Problem.svc(iris_X[iris_y > 0], iris_y[iris_y > 0], C=10, kernel=kernels.RBF(0.25)),
        "breast-cancer": Problem.svc(cancer_X, cancer_y, C=1),
        "wine-nu": Problem.nu_svc(wine_X[wine_y < 2], wine_y[wine_y < 2], nu=0.25, kernel=rbf),
        "wine-one-class": Problem.one_class(wine_X[wine_y == 0], nu=0.25, kernel=rbf),
        "diabetes": Problem.svr(diabetes_X, diabetes_y, C=100, epsilon=10, kernel=rbf),
        "diabetes-nu": Problem.nu_svr(diabetes_X, diabetes_y, C=10, nu=0.5),
    }


def _load_standardised(load_dataset: Callable[..., Any]) -> tuple[FloatArray, np.ndarray]:
    X, y = load_dataset(return_X_y=True)
    return preprocessing.scale(X).round(_REAL_DATA_DECIMALS), y
