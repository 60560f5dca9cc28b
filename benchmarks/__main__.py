"""Time svmqp and the libraries that it is compared with.

Run `python -m benchmarks` from the repository's root, on an idle machine. Each section rewrites its table in
docs/speed.md. The sections kernels and linear also list their single comparisons in benchmarks/cases.md.
"""

import argparse
import os
import re
from pathlib import Path

SECTION_NAMES = ("kernels", "linear", "estimators", "degenerate", "verdicts", "large", "commands")
# These variables would restrict OpenBLAS to the code for an older processor.
_OPENBLAS_OVERRIDES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


def parse_arguments() -> argparse.Namespace:
    section_list = ", ".join(SECTION_NAMES)
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {section_list}")
    parser.add_argument(
        "--only",
        type=re.compile,
        help="a regular expression, such as 'magic rbf', that selects rows of kernels, linear and "
        "estimators; no page is written",
    )
    parser.add_argument(
        "--baseline", type=Path, help="a checkout of the last release, to compare peak memory with"
    )
    arguments = parser.parse_args()
    for name in arguments.sections:
        if name not in SECTION_NAMES:
            parser.error(f"unknown section {name}; choose from {section_list}")
    if arguments.baseline is not None:
        if not (arguments.baseline / "svmqp").is_dir():
            parser.error(f"--baseline {arguments.baseline} has no directory svmqp")
        arguments.baseline = arguments.baseline.resolve()
    return arguments


def main() -> None:
    arguments = parse_arguments()
    for name in _OPENBLAS_OVERRIDES:
        os.environ.pop(name, None)
    # OpenBLAS reads its variables when numpy is first imported, so this import must follow their removal.
    from benchmarks.runner import run_sections

    run_sections(arguments.sections or SECTION_NAMES, arguments.only, arguments.baseline)


if __name__ == "__main__":
    main()
