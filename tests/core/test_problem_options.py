"""The caller's options override what a model or a problem document records."""

import pytest

from svmqp import InputError, Problem, kernels
from svmqp.core.problem_options import ProblemOptions

SVR_PROBLEM = Problem.svr([[0.0], [1]], [0, 1], C=3, epsilon=0.2, kernel=kernels.RBF(0.5), loss="squared")


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"formulation": "svdd"}, "formulation must be one of"),
        ({"precision": "float16"}, "precision must be one of"),
        ({"tol": -1}, "tol must be at least 0"),
        ({"c": 1}, "unknown key 'c'"),
    ],
)
def test_from_mapping_invalid_option_is_rejected(options, expected_message):
    with pytest.raises(InputError, match=expected_message):
        ProblemOptions.from_mapping(options)


@pytest.mark.parametrize(
    ("options", "task", "has_targets", "expected"),
    [
        ({}, None, True, "c-svc"),
        ({}, None, False, "one-class"),
        ({"nu": 0.5}, None, True, "nu-svc"),
        ({"epsilon": 0.1}, None, True, "epsilon-svr"),
        ({"C": 1, "nu": 0.5}, None, True, "nu-svr"),
        ({"nu": 0.5}, "regression", True, "nu-svr"),
        ({}, "one-class", True, "one-class"),
        ({"formulation": "NU_SVC"}, "classification", True, "nu-svc"),
    ],
)
def test_resolve_formulation_without_model_formulation_follows_options(options, task, has_targets, expected):
    assert ProblemOptions(**options).resolve_formulation(None, task, has_targets) == expected


def test_resolve_formulation_of_other_task_is_rejected():
    with pytest.raises(InputError, match="this is a regression model"):
        ProblemOptions(formulation="c-svc").resolve_formulation("nu-svr", "regression", True)


def test_with_problem_defaults_fills_only_missing_options():
    options = ProblemOptions(C=7).with_problem_defaults(SVR_PROBLEM)

    assert (options.formulation, options.C, options.epsilon, options.loss) == (
        "epsilon-svr",
        7,
        0.2,
        "squared",
    )


def test_with_problem_defaults_of_other_formulation_fills_only_kernel():
    options = ProblemOptions(formulation="nu-svr").with_problem_defaults(SVR_PROBLEM)

    assert options == ProblemOptions(formulation="nu-svr", kernel=kernels.RBF(0.5))


def test_merge_parameters_drops_parameters_of_other_formulation():
    base = {"formulation": "c-svc", "C": 2, "kernel": kernels.Linear()}

    parameters = ProblemOptions(nu=0.3).merge_parameters("nu-svc", base)

    assert parameters == {"formulation": "nu-svc", "nu": 0.3, "kernel": kernels.Linear()}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, kernels.Polynomial(gamma=2, coef0=1, degree=2)),
        ({"kernel": "POLY", "degree": 4}, kernels.Polynomial(gamma=2, coef0=1, degree=4)),
        ({"kernel": "rbf", "gamma": 3}, kernels.RBF(3)),
        ({"kernel": kernels.RBF(1), "gamma": 3}, kernels.RBF(3)),
    ],
)
def test_merge_kernel_options_override_base(options, expected):
    assert ProblemOptions(**options).merge_kernel(kernels.Polynomial(gamma=2, coef0=1, degree=2)) == expected


def test_merge_kernel_other_kernel_without_parameters_is_rejected():
    with pytest.raises(InputError, match=r"needs gamma \(--gamma\) and coef0 \(--coef0\)"):
        ProblemOptions(kernel="sigmoid").merge_kernel(kernels.RBF(1))


def test_merge_kernel_other_kernel_with_default_gamma_uses_defaults():
    assert ProblemOptions(kernel="poly").merge_kernel(None, default_gamma=0.25) == kernels.Polynomial(
        gamma=0.25
    )


def test_find_unused_kernel_options_lists_those_that_kernel_lacks():
    assert ProblemOptions(gamma=1, degree=2).find_unused_kernel_options("rbf") == ["degree"]
