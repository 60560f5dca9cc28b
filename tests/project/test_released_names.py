"""The Python names and parameters that a released manual showed still exist."""

import pytest

import svmqp
from svmqp.base.signatures import get_signature
from tests.support.released_names import SAMPLE_PROBLEM, read_released_names, resolve_path

RELEASED_NAMES = read_released_names()


@pytest.mark.parametrize("path", [name.path for name in RELEASED_NAMES if not name.parameters])
def test_released_name_resolves(path):
    resolve_path(path)


@pytest.mark.parametrize(
    "name", [name for name in RELEASED_NAMES if name.parameters], ids=lambda name: name.path
)
def test_released_callable_keeps_parameters(name):
    assert get_signature(resolve_path(name.path)).parameters.keys() >= name.parameters


def test_verify_model_accepts_released_options():
    """In 0.2.0 these were **options, so names.txt does not list them."""
    options = {
        "X_test": SAMPLE_PROBLEM.X,
        "y_test": SAMPLE_PROBLEM.y,
        "within": 0.05,
        "time_limit": 300,
        "C": 10,
        "epsilon": None,
        "nu": None,
        "formulation": "c-svc",
        "loss": "linear",
        "bias": "free",
        "bias_scale": None,
        "kernel": "linear",
        "gamma": None,
        "coef0": None,
        "degree": None,
        "class_weight": {1: 1, -1: 1},
        "tol": 1e-3,
        "precision": "float64",
        "scale": None,
        "labels": None,
        "predictions": None,
        "diagnose": False,
    }

    report = svmqp.verify_model(([0.5, 0.5], -2), SAMPLE_PROBLEM.X, SAMPLE_PROBLEM.y, **options)

    assert report.status == "pass"


def test_crosscheck_accepts_released_options():
    answers = {"mine": svmqp.smo.solve(SAMPLE_PROBLEM)}

    report = svmqp.crosscheck(SAMPLE_PROBLEM, answers, tol=1e-3, precision="float64", within=0.05)

    assert report.status == "pass"
