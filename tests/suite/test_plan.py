"""The grid of a run contains every corner case, for every seed."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

import svmqp
from svmqp.base.inputs import is_sparse, to_dense
from svmqp.core.formulations import FORMULATIONS
from svmqp.harness import SolverCapabilities
from svmqp.suite import PROPERTIES, strategies
from svmqp.suite.cases import Case
from svmqp.suite.generation.families import DERIVED_FAMILIES
from svmqp.suite.planning.plan import CasePlan

MANUAL = (Path(__file__).parents[2] / "docs" / "testing.md").read_text(encoding="utf-8")
DEFAULT_CAPABILITIES = SolverCapabilities()
BROAD_CAPABILITIES = SolverCapabilities(
    formulations=FORMULATIONS,
    kernels=["linear", "poly", "rbf", "precomputed"],
    features=[*strategies.FEATURES, "class-weights", "multiclass", "points", "seed", "refit", "pickle"],
)


@cache
def build_grid_cases(capabilities, seed=0):
    plan = CasePlan(capabilities, seed, PROPERTIES)
    return [plan.build_case(index) for index in range(len(plan))]


def list_broad_calls():
    return [case.call for case in build_grid_cases(BROAD_CAPABILITIES)]


def list_missing_kinds(predicates, cases):
    """Return the names of the predicates that hold for no problem of `cases`."""
    problems = [case.call.problem for case in cases]
    return [name for name, predicate in predicates.items() if not any(map(predicate, problems))]


def count_distinct_rows(X):
    return len(np.unique(to_dense(X), axis=0))


def count_free_vectors(problem):
    alpha = np.abs(svmqp.smo.solve(problem).coef)
    return ((alpha > 0) & (alpha < problem.C)).sum()


def has_no_free_vector(problem):
    alpha = np.abs(svmqp.smo.solve(problem, 1e-9, max_iter=1000).coef)
    return np.isin(alpha, (0, problem.C)).all()


def has_singleton_class(problem):
    return abs(problem.y.sum()) == problem.n - 2


# In these predicates, p is a Problem.
DEFAULT_PROBLEM_KINDS = {
    "two rows": lambda p: p.n == 2,
    "a few hundred rows": lambda p: 256 < p.n < 500,
    "over 4,096 rows": lambda p: p.n > 4096,
    "a valid negative coef0": lambda p: getattr(p.kernel, "coef0", 0) < 0 < np.linalg.eigvalsh(p.gram())[0],
    "kernel values that underflow": lambda p: p.kernel.name == "rbf" and p.n < 9 and p.gram().min() == 0,
    "hundreds of free vectors": lambda p: p.n == 1500 and count_free_vectors(p) > 200,
    "a multiple of a block size": lambda p: p.n == 256,
    "one row more than a block size": lambda p: p.n == 257,
    "one row against a hundred": lambda p: p.n > 100 and has_singleton_class(p),
    "binary features": lambda p: p.n > 5 and set(p.X.ravel()) == {0, 1},
    "one feature": lambda p: p.d == 1,
    "hundreds of features": lambda p: p.d > 256 > p.n,
    "duplicates": lambda p: count_distinct_rows(np.c_[p.X, p.y]) < p.n,
    "conflicts": lambda p: count_distinct_rows(p.X) < count_distinct_rows(np.c_[p.X, p.y]),
    "a class with one row": lambda p: p.n > 4 and has_singleton_class(p),
    "a constant feature": lambda p: p.n > 3 and (np.ptp(p.X, axis=0) == 0).any(),
    "a zero row": lambda p: not p.X.any(axis=1).all(),
    "an offset": lambda p: p.X.min() > 4000 and np.ptp(p.X) < 10,
    "tiny features": lambda p: 0 < np.abs(p.X).max() < 1e-3,
    "huge features": lambda p: np.ptp(p.X) > 1e4,
    "a tiny C": lambda p: p.C <= 1e-5,
    "a huge C": lambda p: p.C >= 1e6,
    "a tiny gamma": lambda p: p.kernel.name == "rbf" and p.kernel.gamma < 1e-4,
    "a huge gamma": lambda p: p.kernel.name == "rbf" and p.kernel.gamma > 1e4,
    "no free vector": lambda p: 2 < p.n < 9 and has_no_free_vector(p),
    **{f"degree {k}": lambda p, k=k: getattr(p.kernel, "degree", 0) == k for k in range(1, 11)},
}
DECLARED_PROBLEM_KINDS = {
    "a first row of weight 0": lambda p: p.weights[0] == 0,
    "zero weights, precomputed": lambda p: p.kernel.name == "precomputed" and not p.weights.all(),
    "epsilon 0": lambda p: p.formulation == "epsilon-svr" and p.epsilon == 0,
    "no support vector": lambda p: p.formulation == "epsilon-svr" and 0 < np.ptp(p.y) < p.epsilon < p.y.min(),
    "constant targets": lambda p: p.is_regression and np.ptp(p.y) == 0,
    "huge targets": lambda p: p.y.std() > 1e4,
    "nu 1": lambda p: p.nu == 1,
    "an infeasible nu": lambda p: (
        p.formulation == "nu-svc" and p.nu > 1 - abs(p.y @ p.weights) / p.weights.sum()
    ),
    "a hard tube": lambda p: p.is_hard and p.is_regression,
    "a penalised bias, squared": lambda p: (p.bias, p.loss) == ("penalised", "squared"),
    "sparse rows": lambda p: is_sparse(p.X) and p.X.nnz < p.n * p.d / 2,
    "over 65,536 columns": lambda p: is_sparse(p.X) and p.n > 200 and p.X.indices.max() > 2**16,
    "unequal weights on thousands of rows": lambda p: p.n > 2000 and np.ptp(p.weights) > 1,
    "labels as text": lambda p: p.classes == ("no", "yes"),
}


@pytest.mark.parametrize("seed", [0, 1])
def test_default_grid_contains_each_problem_kind(seed):
    assert list_missing_kinds(DEFAULT_PROBLEM_KINDS, build_grid_cases(DEFAULT_CAPABILITIES, seed)) == []


@pytest.mark.parametrize("seed", [0, 1])
def test_default_grid_has_enough_cases_for_call_count_faults(seed):
    assert len(build_grid_cases(DEFAULT_CAPABILITIES, seed)) > 256


def test_broad_grid_skips_no_case():
    assert [case for case in build_grid_cases(BROAD_CAPABILITIES) if not isinstance(case, Case)] == []


def test_broad_grid_contains_each_declared_problem_kind():
    assert list_missing_kinds(DECLARED_PROBLEM_KINDS, build_grid_cases(BROAD_CAPABILITIES)) == []


def test_broad_grid_contains_each_derived_family():
    assert {case.family for case in build_grid_cases(BROAD_CAPABILITIES)} == {None, *DERIVED_FAMILIES}


def test_broad_grid_uses_class_weights_with_nu_svc():
    formulations = {call.problem.formulation for call in list_broad_calls() if call.fit_options.class_weights}

    assert "nu-svc" in formulations


def test_broad_grid_contains_three_to_ten_classes():
    calls = [call for call in list_broad_calls() if call.fit_options.classes]

    assert {len(set(call.fit_options.classes)) for call in calls} == set(range(3, 11))


def test_broad_grid_contains_three_classes_with_one_unweighted():
    class_counts = set()
    for call in list_broad_calls():
        if call.fit_options.classes:
            classes = np.array(call.fit_options.classes)
            class_counts.add((len(set(classes)), len(set(classes[call.problem.weights > 0]))))

    assert (3, 2) in class_counts


def test_broad_grid_contains_only_declared_life_cycles():
    assert {call.fit_options.life_cycle for call in list_broad_calls()} == {None, "refit", "pickle"}


def test_broad_grid_contains_large_multiclass_batch():
    assert 5000 in {call.fit_options.batch_size for call in list_broad_calls() if call.fit_options.classes}


def test_grid_without_linear_loss_and_free_bias_uses_declared_variants():
    capabilities = SolverCapabilities(kernels=["linear"], losses=["squared"], biases=["none", "penalised"])

    problems = [case.call.problem for case in build_grid_cases(capabilities)]

    variants = {(problem.loss, problem.bias) for problem in problems}
    assert variants == {("squared", "none"), ("squared", "penalised")}


@pytest.mark.parametrize(
    ("max_rows", "expected_row_counts"), [(70_000, {8195, 16_387, 32_771, 46_349, 65_539}), (90, {81})]
)
def test_max_rows_sets_largest_row_count(max_rows, expected_row_counts):
    plan = CasePlan(DEFAULT_CAPABILITIES, 0, PROPERTIES, max_rows)

    row_counts = {plan.get_entry(index).row_count for index in range(len(plan))}

    assert max(row_counts) == max_rows
    assert expected_row_counts <= row_counts


def test_build_case_is_independent_of_earlier_calls():
    new_plan = CasePlan(DEFAULT_CAPABILITIES, 5, PROPERTIES)
    used_plan = CasePlan(DEFAULT_CAPABILITIES, 5, PROPERTIES)
    used_plan.build_case(3 * len(used_plan))
    index = len(new_plan) + 7

    assert used_plan.build_case(index).to_dict() == new_plan.build_case(index).to_dict()


def test_build_case_depends_on_seed():
    plan = CasePlan(DEFAULT_CAPABILITIES, 5, PROPERTIES)
    other_plan = CasePlan(DEFAULT_CAPABILITIES, 6, PROPERTIES)
    index = len(plan) + 7

    assert plan.build_case(index).to_dict() != other_plan.build_case(index).to_dict()


def test_build_case_after_grid_draws_new_numbers():
    plan = CasePlan(DEFAULT_CAPABILITIES, 5, PROPERTIES)

    assert plan.build_case(7).to_dict() != plan.build_case(len(plan) + 7).to_dict()


def test_manual_lists_each_property_with_statement():
    table_rows = [f"| `{property_id}` | {statement} |" for property_id, statement in PROPERTIES.items()]

    assert [row for row in table_rows if row not in MANUAL] == []


def test_manual_lists_each_corner_case():
    assert [corner_id for corner_id in strategies.CORNERS if f"`{corner_id}`" not in MANUAL] == []
