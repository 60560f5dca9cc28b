"""`svmqp vectors`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from svmqp.base.file_output import write_atomic
from svmqp.cli.console import print_message
from svmqp.cli.exit_codes import ExitCode
from svmqp.cli.options import RunOptionGroup, drop_missing_options, make_option
from svmqp.cli.output import prepare_run


def _make_filter_option(flag: str, examples: str) -> Any:
    return make_option(flag, metavar="NAME", help=f"Such as {examples}. Repeatable; by default all.")


def run_vectors(
    output_path: Annotated[Path, Argument(metavar="OUT.json", help="The file to write.")],
    formulations: Annotated[
        list[str] | None, _make_filter_option("--formulation", "c-svc or epsilon-svr")
    ] = None,
    kernels: Annotated[list[str] | None, _make_filter_option("--kernel", "linear or rbf")] = None,
    features: Annotated[
        list[str] | None, _make_filter_option("--feature", "weights or squared, or none")
    ] = None,
) -> ExitCode:
    """Write test vectors: problems, with bounds on a correct solver's decision values.

    \b
    Example: svmqp vectors vectors.json --formulation c-svc --kernel rbf --feature none
    """
    prepare_run(RunOptionGroup(quiet=True), output_paths=[output_path])
    from svmqp.suite.vectors import serialize_vectors, vector_cases

    filters = drop_missing_options(
        formulations=_parse_names(formulations),
        kernels=_parse_names(kernels),
        features=_parse_names(features),
    )
    cases = vector_cases(**filters)
    write_atomic(output_path, serialize_vectors(cases))
    print_message(f"wrote {len(cases):,} cases to {output_path}")
    return ExitCode.PASS


def _parse_names(entries: list[str] | None) -> list[str] | None:
    """Return the names in a repeated option, whose values may be comma-separated. "none" selects nothing."""
    if not entries:
        return None
    return [name for entry in entries for name in entry.split(",") if name != "none"]
