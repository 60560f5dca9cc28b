"""List all mutants, and run one against the laws that must detect it."""

from enum import Enum

from hypothesis import Phase

from properties.laws.methods import NoOptimumError
from properties.laws.mutants.mutant import apply_mutant
from properties.laws.mutants.program_mutants import generate_program_mutants
from properties.laws.mutants.smo_mutants import generate_smo_mutants
from properties.laws.runner import load_laws


class MutantOutcome(Enum):
    KILLED = "killed"
    NO_OPTIMUM = "killed: the program has no optimum"
    SURVIVED = "SURVIVED"


def load_mutants():
    """Return every mutant, by name."""
    mutants = {}
    for mutant in (
        *generate_program_mutants("primal"),
        *generate_program_mutants("dual"),
        *generate_smo_mutants(),
    ):
        if mutant.name in mutants:
            raise ValueError(f"two mutants have the name {mutant.name!r}")
        mutants[mutant.name] = mutant
    return mutants


def run_mutant(mutant):
    """Check the laws of `mutant.law_topic` with the mutant applied, and return the `MutantOutcome`.

    Only an AssertionError kills a mutant. Any other exception propagates.
    """
    laws = load_laws(mutant.law_topic)
    cases = [(law, kind) for law in laws for kind in law.kinds if kind in mutant.kinds]
    outcome = MutantOutcome.SURVIVED
    with apply_mutant(mutant):
        for law, kind in cases:
            try:
                # The first failure suffices, so it is not shrunk.
                law.check_kind(kind, mutant.method, phases=[Phase.generate], report_multiple_bugs=False)
            except NoOptimumError:
                outcome = MutantOutcome.NO_OPTIMUM
            except AssertionError:
                return MutantOutcome.KILLED
    return outcome
