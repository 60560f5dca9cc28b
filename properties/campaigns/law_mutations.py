"""Run each mutant against the laws that must detect it.

    python -m properties.campaigns.law_mutations [SUBSTRING ...]

The arguments select the mutants whose names contain any of them. The exit code is 1 unless every selected
mutant fails an assertion.
"""

import argparse
import sys
import time
from collections import Counter

import tests.support.pytest_configuration  # noqa: F401  (loads the Hypothesis profile of the tests)
from properties.laws.mutants.execution import MutantOutcome, load_mutants, run_mutant


def run_campaign(mutants):
    """Print the outcome of each mutant and a summary. Return whether all were killed."""
    start_time = time.perf_counter()
    counts = Counter()
    for mutant in mutants:
        try:
            label = run_mutant(mutant).value
        except Exception as error:
            label = f"NOT KILLED: raised {type(error).__name__}"
        counts[label] += 1
        print(f"{mutant.name}  [{mutant.law_topic}]  {label}", flush=True)
    summary = ", ".join(f"{count} {label}" for label, count in counts.items())
    print(f"{len(mutants)} mutants in {time.perf_counter() - start_time:.0f} s: {summary}")
    return counts[MutantOutcome.KILLED.value] + counts[MutantOutcome.NO_OPTIMUM.value] == len(mutants)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("substrings", nargs="*", metavar="SUBSTRING")
    substrings = parser.parse_args().substrings
    mutants = list(load_mutants().values())
    if substrings:
        mutants = [mutant for mutant in mutants if any(text in mutant.name for text in substrings)]
    if not mutants:
        parser.error(f"no mutant's name contains any of {substrings}")
    if not run_campaign(mutants):
        sys.exit(1)


if __name__ == "__main__":
    main()
