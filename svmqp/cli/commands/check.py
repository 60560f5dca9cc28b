"""`svmqp check`. It imports the proof and no solver."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from svmqp.cli.exit_codes import ExitCode
from svmqp.cli.options import RunOptionGroup
from svmqp.cli.output import emit_report, prepare_run


def run_check(
    certificate_path: Annotated[
        Path, Argument(metavar="CERTIFICATE", help="A file that the option --certificate wrote.")
    ],
    *,
    run_group: RunOptionGroup,
) -> ExitCode:
    """Check the proof in a certificate, without a solver.

    The exit code is 0 for a valid certificate, 1 for an invalid one, and 2 for an unreadable one.
    It is 3 for a valid certificate that proves neither an optimum nor infeasibility.
    """
    prepare_run(run_group, input_paths=[certificate_path])
    from svmqp import formats, proof
    from svmqp.formats.files import prefix_errors_with_path
    from svmqp.proof.certificate_bundle import is_bundle, parse_bundle
    from svmqp.render.aggregation import aggregate_reports
    from svmqp.render.certificate_report import build_certificate_report

    with prefix_errors_with_path(certificate_path):
        document = formats.read_json(certificate_path, "a file that svmqp solve --certificate wrote")
        if is_bundle(document):
            parts = [
                build_certificate_report(proof.check(part), name) for name, part in parse_bundle(document)
            ]
            report = aggregate_reports("check", parts, part_noun="certificate", subject=str(certificate_path))
        else:
            report = build_certificate_report(proof.check(document), str(certificate_path))
    return emit_report(report, run_group)
