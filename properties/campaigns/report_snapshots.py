"""Record the JSON reports of several hundred seeded cases, and compare them after a refactoring.

    python -m properties.campaigns.report_snapshots record DIRECTORY [PATTERN]
    python -m properties.campaigns.report_snapshots compare DIRECTORY [PATTERN] [--sentences]
    python -m properties.campaigns.report_snapshots --list

PATTERN is a group's name, or a substring or glob of "group/case". Several are separated by commas.

The comparison is exact, including the order of keys and the type of each number. It ignores versions, and
requires of a sentence only that one is still present. Reports hold no timings, and only relative paths.
The last bits of the figures depend on the processor and on BLAS, so record and compare on one machine.

The cases are in snapshots/. Each generator there yields (name, function), where the function returns the
value to record. They use only released names and the command line, so that they run on 0.2.0 and later.
"""

import argparse
import contextlib
import fnmatch
import json
import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

import svmqp
from properties.campaigns.snapshots.capture import capture_result
from properties.campaigns.snapshots.cli_cases import generate_cli_cases
from properties.campaigns.snapshots.comparison_cases import generate_compare_cases, generate_crosscheck_cases
from properties.campaigns.snapshots.differences import find_differences, print_sentence_pairs
from properties.campaigns.snapshots.estimator_cases import generate_estimator_cases
from properties.campaigns.snapshots.file_cases import generate_file_cases
from properties.campaigns.snapshots.model_cases import (
    generate_model_cases,
    generate_watch_cases,
    generate_wrapper_cases,
)
from properties.campaigns.snapshots.solve_cases import generate_solve_cases
from properties.campaigns.snapshots.suite_cases import generate_suite_cases
from properties.campaigns.snapshots.verify_cases import generate_verify_cases

MAX_PRINTED_DIFFERENCES = 6
GROUPS = {
    "verify": generate_verify_cases,
    "solve": generate_solve_cases,
    "models": generate_model_cases,
    "files": generate_file_cases,
    "wrappers": generate_wrapper_cases,
    "watch": generate_watch_cases,
    "compare": generate_compare_cases,
    "crosscheck": generate_crosscheck_cases,
    "cli": generate_cli_cases,
    "suite": generate_suite_cases,
    "estimators": generate_estimator_cases,
}


def run_case(function):
    """Run one case in an empty working directory, so that the paths in its report are relative."""
    with (
        tempfile.TemporaryDirectory() as directory,
        contextlib.chdir(directory),
        warnings.catch_warnings(action="ignore"),
    ):
        return capture_result(function)


def select_cases(patterns):
    """Yield (group, {name: function}) for each group that has a case matching one of `patterns`."""
    for group, generate_cases in GROUPS.items():
        cases = {
            name: function
            for name, function in generate_cases()
            if any(matches_pattern(group, name, pattern) for pattern in patterns)
        }
        if cases:
            yield group, cases


def matches_pattern(group, name, pattern):
    if pattern in GROUPS:
        return pattern == group
    return fnmatch.fnmatchcase(f"{group}/{name}", f"*{pattern}*")


def record_snapshots(directory, patterns):
    for group, cases in select_cases(patterns):
        start_time = time.process_time()
        (directory / group).mkdir(parents=True, exist_ok=True)
        for name, function in cases.items():
            (directory / group / f"{name}.json").write_text(json.dumps(run_case(function)), encoding="utf-8")
        print(f"{group}: {len(cases)} cases recorded in {time.process_time() - start_time:.1f} s", flush=True)


def compare_snapshots(directory, patterns, show_sentences):
    """Print the differences from the recording. Return whether some case ran and none differs."""
    counts = Counter()
    sentence_pairs = []
    for group, cases in select_cases(patterns):
        different_count = 0
        for name, function in cases.items():
            old = json.loads((directory / group / f"{name}.json").read_text(encoding="utf-8"))
            differences = list(find_differences(old, run_case(function), f"{group}/{name}", sentence_pairs))
            different_count += bool(differences)
            for line in differences[:MAX_PRINTED_DIFFERENCES]:
                print(f"DIFFERENT {line}")
            if len(differences) > MAX_PRINTED_DIFFERENCES:
                print(f"  and {len(differences) - MAX_PRINTED_DIFFERENCES} more in this case")
        counts.update(cases=len(cases), different=different_count)
        print(f"{group}: {different_count} of {len(cases)} cases differ", flush=True)
    if show_sentences:
        print_sentence_pairs(sentence_pairs)
    print(
        f"{counts['different']} of {counts['cases']} cases differ; {len(sentence_pairs)} sentences reworded"
    )
    return counts["cases"] > 0 and counts["different"] == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", nargs="?", choices=("record", "compare"))
    parser.add_argument("directory", nargs="?", type=Path)
    parser.add_argument("patterns", nargs="*", metavar="PATTERN")
    parser.add_argument(
        "--list", action="store_true", help="list the groups, or the cases that match PATTERN"
    )
    parser.add_argument("--sentences", action="store_true", help="also print old and new sentences")
    options = parser.parse_intermixed_args()
    patterns = ",".join(options.patterns).split(",")
    if options.list:
        for group, cases in select_cases(patterns):
            print(f"{group}: {len(cases)} cases", *(cases if options.patterns else ()), sep="\n  ")
        return 0
    if options.directory is None:
        parser.error("give record or compare, and DIRECTORY")
    directory = options.directory.resolve()
    svmqp.configure(threads=1)
    if options.action == "record":
        record_snapshots(directory, patterns)
        return 0
    return int(not compare_snapshots(directory, patterns, options.sentences))


if __name__ == "__main__":
    sys.exit(main())
