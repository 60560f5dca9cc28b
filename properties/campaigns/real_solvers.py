"""Calibrate the verification on a real solver: count the outcomes, and confirm each `wrong` independently.

    python -m properties.campaigns.real_solvers libsvm 10000 [--ordinary]

A finding with the cause `wrong` is confirmed from the definitions: multipliers in 60-digit decimals, and a
linear model by its objective. The exit code is 1 if any such finding is not confirmed.
"""

import argparse
import sys
import warnings
from collections import Counter

import svmqp
from properties.campaigns.calibration.confirmation import is_confirmed_wrong
from properties.campaigns.calibration.problems import DEFAULT_ROW_COUNTS, generate_problem_and_tol
from properties.campaigns.calibration.solvers import SOLVERS

WRONG_CONFIRMED = "wrong, confirmed"
WRONG_NOT_CONFIRMED = "wrong, NOT CONFIRMED"
NO_MARGIN = "no margin"  # undecided by definition, since the optimum defines no classifier
PROGRESS_INTERVAL = 1000  # seeds


def classify_report(report, fit, tol):
    """Return the cause of the report's first finding, or its status if there is no cause."""
    cause = report.findings[0].cause
    if report.status == "undecided" and "degenerate" in [finding.id for finding in report.findings]:
        return NO_MARGIN
    if cause != "wrong":
        return str(cause or report.status)
    if is_confirmed_wrong(fit.problem, fit.solution, tol):
        return WRONG_CONFIRMED
    return WRONG_NOT_CONFIRMED


def run_campaign(
    solver_name, seeds, is_well_scaled=False, row_counts=DEFAULT_ROW_COUNTS, log=lambda *values: None
):
    """Fit and verify the problem of each seed, and count the outcomes."""
    counts = Counter()
    for seed in seeds:
        problem, tol = generate_problem_and_tol(seed, is_well_scaled, row_counts)
        try:
            with warnings.catch_warnings(action="ignore"):
                fit = SOLVERS[solver_name](problem, tol)
        except ValueError:
            counts["refused"] += 1
            continue
        report = svmqp.verify(
            fit.problem, fit.solution, tol, fit.precision, promise=fit.promise, diagnose=False
        )
        outcome = classify_report(report, fit, tol)
        counts[outcome] += 1
        if outcome in (WRONG_CONFIRMED, WRONG_NOT_CONFIRMED, "undecided"):
            log(seed, outcome, fit.problem, f"tol={tol}", report.findings[0].message)
        if (seed + 1) % PROGRESS_INTERVAL == 0:
            log(f"after {seed + 1} seeds:", dict(counts))
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("solver", choices=SOLVERS)
    parser.add_argument("problem_count", type=int)
    parser.add_argument("--ordinary", action="store_true", help="generate only well-scaled problems")
    arguments = parser.parse_args()
    counts = run_campaign(arguments.solver, range(arguments.problem_count), arguments.ordinary, log=print)
    print(arguments.solver, dict(counts.most_common()))
    if counts[WRONG_NOT_CONFIRMED]:
        sys.exit(1)


if __name__ == "__main__":
    main()
