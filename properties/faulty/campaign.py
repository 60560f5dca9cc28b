"""Measure the suite: make default runs on the faulty solvers, or on the correct ones.

python -m properties.faulty.campaign faulty --seeds 5
python -m properties.faulty.campaign realistic --seeds 1
python -m properties.faulty.campaign right --seeds 20
"""

import argparse
import itertools
import statistics
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import svmqp
from properties.faulty.correct_solvers import CORRECT_SOLVERS, SVMQP_SOLVERS
from tests.support.faulty_solvers import FAULTY_SOLVERS
from tests.support.realistic_faults import REALISTIC_FAULTS, REQUIRED_RUN_OPTIONS


class SolverGroup(NamedTuple):
    factories: Mapping[str, Callable[[], Any]]
    expected_status: str


GROUPS = {
    "faulty": SolverGroup(
        {name: solver_class.make_solver for name, solver_class in FAULTY_SOLVERS.items()}, "fail"
    ),
    "realistic": SolverGroup(REALISTIC_FAULTS, "fail"),
    "right": SolverGroup(CORRECT_SOLVERS, "pass"),
    "ours": SolverGroup(SVMQP_SOLVERS, "pass"),
}


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("group", choices=GROUPS)
    parser.add_argument("names", nargs="*", help="run only these solvers")
    parser.add_argument("--seeds", type=int, default=5, help="the number of seeds")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--save", help="a directory for the failing cases")
    return parser.parse_args()


def format_run(report):
    failures = "; ".join(
        f"{failure['kind']} ({failure['cause']}) on {failure['rows']} rows {failure['starts_at'] or ''}"
        for failure in report.details["failures"]
    )
    figures = report.figures
    return f"{report.status}, {figures['problems']} problems, {figures['limits']} limits. {failures}"


def main():
    arguments = parse_arguments()
    group = GROUPS[arguments.group]
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    statuses = []
    failing_row_counts = []
    for seed, name in itertools.product(seeds, arguments.names or group.factories):
        report = svmqp.verify_solver(
            group.factories[name](),
            seed,
            fail_fast=group.expected_status == "fail",  # this cannot change the status
            save=arguments.save,
            **REQUIRED_RUN_OPTIONS.get(name, {}),
        )
        statuses.append(report.status)
        if report.details["failures"]:
            failing_row_counts.append(report.details["failures"][0]["rows"])
        print(f"{name} seed {seed}: {format_run(report)}", flush=True)

    expected_count = statuses.count(group.expected_status)
    summary = f"{expected_count} of {len(statuses)} runs ended in {group.expected_status}"
    if failing_row_counts:
        summary += f"; the median failing case has {statistics.median(failing_row_counts):g} rows"
    print(summary)
    return int(expected_count < len(statuses))


if __name__ == "__main__":
    raise SystemExit(main())
