"""A sample of the mutation campaign. `python -m properties.campaigns.law_mutations` runs all of it."""

from dataclasses import replace
from pathlib import Path

import pytest

from properties.laws.mutants.execution import MutantOutcome, load_mutants, run_mutant
from properties.laws.mutants.mutant import apply_mutant, read_module_source
from properties.laws.runner import SEEDS, load_laws
from svmqp import qp
from tests.support.example_problems import make_example_problem

MUTANTS = load_mutants()
UPPER_BOUND_DELETED = MUTANTS["dual.loss_terms: alpha <= cost deleted"]
# A mutant of svmqp.smo.pairs takes seconds to compile.
FAST_MUTANT_NAMES = [name for name, mutant in MUTANTS.items() if mutant.module_name != "svmqp.smo.pairs"]
SAMPLE_NAMES = [
    UPPER_BOUND_DELETED.name,
    "dual.bias_terms: cp.sum(coef) == 0 deleted",
    *FAST_MUTANT_NAMES[::9],
]


@pytest.mark.parametrize("name", SAMPLE_NAMES)
def test_mutant_is_killed_by_assigned_law(name):
    assert run_mutant(MUTANTS[name]) != MutantOutcome.SURVIVED


@pytest.mark.parametrize(
    "name",
    [
        UPPER_BOUND_DELETED.name,
        "primal.sign_constraints: xi >= 0 deleted",
        "smo.reductions: no upper bound",
        "smo.dual: start below the lower bound",
        "smo.textbook: crosses 0 in one step",
        pytest.param("smo.pairs: clipped above the upper bound", marks=pytest.mark.slow),
    ],
)
def test_original_source_applied_as_mutant_survives(name):
    mutant = MUTANTS[name]
    original = replace(mutant, source=read_module_source(mutant.module_name), kinds=("c-svc",))

    assert run_mutant(original) == MutantOutcome.SURVIVED


def test_apply_mutant_restores_original_code():
    problem = make_example_problem("c-svc")

    with apply_mutant(UPPER_BOUND_DELETED):
        mutated_constraint = qp.dual(problem).constraints["upper"]
    restored_constraint = qp.dual(problem).constraints["upper"]

    # The mutant multiplies the constraint by 0.
    assert "0.0" in str(mutated_constraint)
    assert "0.0" not in str(restored_constraint)


def test_every_pinned_seed_belongs_to_law():
    topics = [path.stem.removeprefix("test_") for path in Path(__file__).parent.glob("test_*.py")]

    law_names = {law.name for topic in topics for law in load_laws(topic)}

    assert SEEDS.keys() <= law_names
