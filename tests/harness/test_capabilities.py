import functools
import json

import pytest

import svmqp
from svmqp import InputError, Problem, kernels
from svmqp.harness import FitOptions, SolverCapabilities
from tests.support.in_process_client import InProcessClient

X = [[0.0], [1.0], [2.0]]
Y = [-1, 1, 1]


@pytest.mark.parametrize(
    ("problem", "fields", "expected_name"),
    [
        (Problem.svr(X, Y), {"formulations": "epsilon-svr"}, "epsilon-svr"),
        (Problem.svc(X, Y, kernel=kernels.Sigmoid()), {"kernels": ["sigmoid"]}, "sigmoid"),
        (Problem.svc(X, Y, kernel=kernels.RBF() + 1), {"kernels": ["sum", "rbf", "constant"]}, "sum"),
        (Problem.svc(X, Y, weights=[1, 2, 2]), {"features": ["weights"]}, "weights"),
        (Problem.svc(X, Y, weights=[1, 2, 2]), {"features": ["class-weights"]}, "weights"),
        (Problem.svc(X, Y, C="inf"), {"features": ["hard-margin"]}, "hard-margin"),
        (Problem.svc(X, Y, loss="squared"), {"features": ["squared"]}, "squared"),
        (Problem.svc(X, Y, bias="none"), {"biases": ["none"]}, "none"),
        (Problem.svc(X, Y, bias="penalised"), {"features": ["bias-penalized"]}, "penalised"),
    ],
)
def test_problem_is_supported_only_if_declared(problem, fields, expected_name):
    assert expected_name in SolverCapabilities().get_unsupported_reason(problem)
    assert SolverCapabilities(**fields).supports(problem)


@pytest.mark.parametrize(
    ("fit_options", "feature"),
    [
        (FitOptions(class_weights=True), "class-weights"),
        (FitOptions(points=[[0.5]]), "points"),
        (FitOptions(batch_size=3), "points"),
        (FitOptions(seed=0), "seed"),
        (FitOptions(classes=[0, 1, 2]), "multiclass"),
        (FitOptions(life_cycle="refit"), "refit"),
    ],
)
def test_fit_options_are_supported_only_if_declared(fit_options, feature):
    problem = Problem.svc(X, Y)

    assert feature in SolverCapabilities().get_unsupported_reason(problem, fit_options)
    assert SolverCapabilities(features=[feature]).supports(problem, fit_options)


@pytest.mark.parametrize("fields", [{"biases": ["penalised"]}, {"losses": ["squared"]}])
def test_listed_variants_replace_default_variant(fields):
    assert not SolverCapabilities(**fields).supports(Problem.svc(X, Y))


def test_class_weights_do_not_cover_row_weights():
    assert not SolverCapabilities(features=["class-weights"]).supports(Problem.svc(X, Y, weights=[1, 2, 3]))


@pytest.mark.parametrize(("epsilon", "expected"), [(0.1, True), (0, False)])
def test_exclusion_rejects_only_excluded_value(epsilon, expected):
    capabilities = SolverCapabilities(formulations=["epsilon-svr"], excludes=["zero-epsilon"])

    assert capabilities.supports(Problem.svr(X, Y, epsilon=epsilon)) == expected


def test_capabilities_round_trip_through_json():
    capabilities = SolverCapabilities(
        features=["weights", "squared"], biases=["none"], tol=1e-6, versions={"a": "1"}
    )

    assert SolverCapabilities.from_dict(json.loads(json.dumps(capabilities.to_dict()))) == capabilities


@pytest.mark.parametrize(
    ("fields", "expected_message"),
    [
        ({"protocol": 2}, "supports version 1"),
        ({"kernel": ["rbf"]}, "unknown key 'kernel'"),
        ({"kernels": ["gauss"]}, "gauss"),
        ({"kernels": []}, "nothing to test"),
        ({"formulations": 3}, "list of names"),
        ({"tol": 0}, "tol"),
        ({"precision": "half"}, "precision"),
        ({"feasibility": 1}, "feasibility"),
        ({"name": 3}, "name must be a string"),
        ({"versions": ["1.2"]}, "versions must be a mapping"),
    ],
)
def test_from_dict_with_invalid_field_raises(fields, expected_message):
    with pytest.raises(InputError, match=expected_message):
        SolverCapabilities.from_dict({"protocol": 1, **fields})


def get_scale(problem, scale=1):
    return scale


DECORATED_FUNCTION = svmqp.solver(tol=1e-6)(get_scale)


@pytest.mark.parametrize(
    ("function", "expected_tol"),
    [
        pytest.param(get_scale, 1e-3, id="original"),
        pytest.param(DECORATED_FUNCTION, 1e-6, id="decorated"),
        pytest.param(functools.partial(DECORATED_FUNCTION, scale=2), 1e-6, id="partial"),
        pytest.param(svmqp.solver(get_scale), 1e-3, id="decorated-without-options"),
    ],
)
def test_decorator_declares_only_on_wrapper(function, expected_tol):
    assert InProcessClient(function).capabilities.tol == expected_tol


def test_decorator_preserves_name_and_arguments():
    assert DECORATED_FUNCTION.__name__ == "get_scale"
    assert DECORATED_FUNCTION(None, scale=5) == 5


def test_decorator_with_adapter_feature_raises():
    with pytest.raises(InputError, match="seed"):
        svmqp.solver(features=["seed"])


def test_decorator_with_positional_option_raises():
    with pytest.raises(InputError, match="by keyword"):
        svmqp.solver(["c-svc"])
