"""The option `certificate`: the proof of the optimum of each binary problem of a model."""

from collections.abc import Iterator
from typing import Any

from svmqp.base.deadline import Deadline
from svmqp.base.progress import report_progress
from svmqp.models.bound_model import BoundModel, SubproblemSolution
from svmqp.proof.certificate_bundle import build_bundle
from svmqp.reference.driver import solve
from svmqp.verification.nu_limits import clamp_nu

_MIN_SOLVE_SECONDS = 0.01  # `solve` rejects a time limit of 0


def build_model_certificate(model: BoundModel, time_limit: float) -> dict[str, Any]:
    """Return the certificate of a model's only problem, or a bundle with one for each of several.

    A verification stops refining once its verdict is decided, so each problem is solved again, to the
    default gap of `solve`. All of them share `time_limit`.
    """
    deadline = Deadline(time_limit)
    certificates = []
    for index, (name, subproblem) in enumerate(_iterate_subproblems(model)):
        report_progress("certificates built", index, len(model.parts))
        problem = clamp_nu(subproblem.problem, subproblem.tolerance.promise)
        optimum = solve(problem, time_limit=max(deadline.remaining_seconds, _MIN_SOLVE_SECONDS))
        certificates.append((name, optimum.certificate()))
    if len(certificates) == 1:
        return certificates[0][1]
    return build_bundle(certificates)


def _iterate_subproblems(model: BoundModel) -> Iterator[tuple[str, SubproblemSolution]]:
    if not model.members:
        yield from ((subproblem.name, subproblem) for subproblem in model.parts)
    for member in model.members:
        for name, subproblem in _iterate_subproblems(member):
            yield (f"{member.name}: {name}" if name else member.name), subproblem
