"""`crosscheck` fails the one method whose source code is mutated, and names it."""

import pytest

from properties.laws.mutants.execution import load_mutants
from properties.laws.mutants.mutant import apply_mutant

# Imported before any mutant is applied: a module that is first imported under a mutant would keep it.
from svmqp import crosscheck
from tests.support.example_problems import make_example_problem
from tests.support.unscaled_problems import EXTREME_SCALES, make_unscaled_problem

MUTANTS = load_mutants()


def run_mutated_crosscheck(mutant_name, problem_kind):
    with apply_mutant(MUTANTS[mutant_name]):
        return crosscheck(make_example_problem(problem_kind))


@pytest.mark.parametrize(
    ("mutant_name", "method"),
    [
        ("dual.loss_terms: alpha <= cost deleted", "dual"),
        ("dual.bias_terms: cp.sum(coef) == 0 deleted", "dual"),
        ("dual.loss_terms: alpha >= 0 deleted", "dual"),
        ("primal.sign_constraints: xi >= 0 deleted", "primal"),
        ("primal.c_svc: cp.multiply(y, f) >= 1 - xi tightened", "primal"),
        ("primal.sign_constraints: xi >= 0 tightened", "primal"),
        ("smo.reductions: bias negated", "SMO"),
        ("smo.reductions: smaller box", "SMO"),
    ],
)
def test_crosscheck_fails_only_mutated_method(mutant_name, method):
    report = run_mutated_crosscheck(mutant_name, "c-svc")

    causes = {part.subject: part.findings[0].cause for part in report.parts if part.status != "pass"}
    assert causes == {method: "wrong"}
    assert report.status == "fail"
    assert f"{method} is wrong" in report.summary


def test_crosscheck_fails_wrong_objective_with_correct_answer():
    report = run_mutated_crosscheck("dual.one_class: -space.norm_squared(alpha) / 2 enlarged", "one-class")

    assert [part.status for part in report.parts] == ["pass", "fail", "pass"]


@pytest.mark.parametrize(
    ("mutant_name", "method_index"),
    [
        ("dual.bias_terms: cp.sum(coef) == 0 deleted", 1),
        ("dual.loss_terms: alpha <= cost relaxed", 1),
        ("primal.epsilon_svr: f - y <= epsilon + xi tightened", 0),
        ("smo.reductions: bias negated", 2),
    ],
)
def test_crosscheck_fails_mutant_where_multipliers_cancel(mutant_name, method_index):
    with apply_mutant(MUTANTS[mutant_name]):
        report = crosscheck(make_unscaled_problem("epsilon-svr", EXTREME_SCALES))

    assert report.parts[method_index].status == "fail"
