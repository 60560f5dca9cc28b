"""`plant`: the planted solution must be the proved optimum."""

import subprocess
import sys

import numpy as np
import pytest

import svmqp
from svmqp import InputError, kernels
from svmqp.core.formulations import FORMULATIONS
from svmqp.suite.planted import plant

VARIANTS = [
    {"C": "inf"},
    {"C": 0.01},
    {"C": 64},
    {"loss": "squared"},
    {"bias": "none"},
    {"C": "inf", "bias": "none"},
    {"loss": "squared", "bias": "penalised", "bias_scale": 2},
]


def assert_planted_optimum(planted, row_count):
    problem, solution, objective = planted
    optimum = svmqp.solve(problem)
    assert problem.n == row_count
    assert optimum.status == "optimal"
    assert objective == pytest.approx(optimum.upper, rel=1e-8)
    assert svmqp.verify(problem, solution, tol=1e-7).status == "pass"


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "laplacian", "precomputed"])
@pytest.mark.parametrize("formulation", FORMULATIONS)
def test_plant_each_kernel_gives_proved_optimum(formulation, kernel):
    assert_planted_optimum(plant(1, formulation, kernel, 75), 75)


@pytest.mark.parametrize("options", VARIANTS, ids=str)
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("formulation", ["c-svc", "epsilon-svr"])
def test_plant_each_variant_gives_proved_optimum(formulation, kernel, options):
    assert_planted_optimum(plant(2, formulation, kernel, 60, **options), 60)


@pytest.mark.parametrize("n", [4, 5, 33, 34])
@pytest.mark.parametrize("formulation", FORMULATIONS)
def test_plant_smallest_sizes_give_proved_optimum(formulation, n):
    assert_planted_optimum(plant(0, formulation, "rbf", n), n)


@pytest.mark.parametrize("formulation", ["c-svc", "nu-svc", "epsilon-svr", "nu-svr"])
def test_plant_size_exceeding_gram_limit_passes_verify(formulation):
    problem, solution, _ = plant(0, formulation, "linear", 50_000)

    assert svmqp.verify(problem, solution, tol=1e-7).status == "pass"


def test_plant_seed_and_equivalent_generator_give_same_problem():
    assert plant(0, n=50).problem.data_hash == plant(np.random.default_rng(0), n=50).problem.data_hash


def test_plant_different_seeds_give_different_problems():
    assert plant(0, n=50).problem.data_hash != plant(1, n=50).problem.data_hash


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({"kernel": kernels.Sigmoid(1, -1)}, "semidefinite"),
        ({"kernel": kernels.Sigmoid(1, -1), "formulation": "epsilon-svr"}, "semidefinite"),
        ({"formulation": "nu-svc", "nu": 0.5}, "unknown key 'nu'"),
        ({"n": 3}, "n must be"),
        ({"seed": -1}, "seed must be"),
        ({"kernel": kernels.RBF(1e6), "loss": "squared"}, "too few rows lie outside the margin"),
    ],
)
def test_plant_invalid_arguments_raise(arguments, expected_message):
    with pytest.raises(InputError, match=expected_message):
        plant(**{"n": 40, **arguments})


def test_planted_module_does_not_import_hypothesis():
    script = "import sys, svmqp.suite.planted; print(*sys.modules)"

    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)

    assert "hypothesis" not in process.stdout.split()
