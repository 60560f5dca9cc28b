"""The result of one call to a solver, and its JSON form, in which the worker returns it."""

import dataclasses
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple, Self

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core import Cause, Problem, Solution
from svmqp.core.tolerance import SolverTolerance
from svmqp.models.bound_model import SubproblemSolution

MAX_MESSAGE_CHARACTERS = 1000
MAX_STDERR_BYTES = 4000


class RefusalError(Exception):
    """An adapter raises this when the solver declines a problem."""


class ResultKind(StrEnum):
    ANSWER = "answer"
    REFUSED = "refused"
    RAISED = "raised"  # a Python exception, after which the process keeps running
    CRASH = "crash"
    TIMEOUT = "timeout"
    MALFORMED = "malformed"


class ModelFault(NamedTuple):
    """An inconsistency that an adapter found in a fitted model.

    `topic` is "support", "attributes" or "cannot-predict", and becomes the `PropertyResult.topic`.
    """

    topic: str
    message: str


class SolverPredictions(NamedTuple):
    """The predictions of the solver's model. Its decision values on X are in the solution.

    The labels of a binary problem are ±1, or 0 where the model predicts neither label. The labels of a
    multiclass fit are the classes.

    Attributes
    ----------
    labels : ndarray, optional
        The labels of the rows of X.
    point_values, point_labels : ndarray, optional
        The decision values and the labels of the new rows.
    single_row_value : ndarray, optional
        The decision value of the first row of X, when it is predicted alone.
    """

    labels: FloatArray | None = None
    point_values: FloatArray | None = None
    point_labels: FloatArray | None = None
    single_row_value: FloatArray | None = None


@dataclasses.dataclass(frozen=True, eq=False)
class SolverResult:
    """A solver's answer, or the reason why there is none.

    Attributes
    ----------
    kind : ResultKind
        Whether the solver answered, and otherwise what happened.
    message : str
        Why there is no answer.
    solution : Solution, optional
        The answer to a binary problem. It is None if the solver returns only labels.
    tolerance : SolverTolerance
        The accuracy that the solver promises for this call.
    predictions : SolverPredictions, optional
        The outputs of the solver's model.
    parts : tuple of SubproblemSolution
        The answers to the binary problems of a multiclass fit, if the solver returns them.
    scheme : {"ovo", "ovr"}
        The multiclass scheme that the solver declares.
    faults : tuple of ModelFault
        The inconsistencies of the fitted model.
    conventions : tuple of str
        Notes on differences from the protocol that are not faults.
    is_convergence_error : bool
        Whether the solver raised an exception that means that it did not converge.
    is_out_of_memory : bool
        Whether the solver raised MemoryError or exceeded the memory limit.
    stderr : str
        The end of the solver's output during this call, followed by any traceback.
    seconds : float
        The time that counted against the timeout.
    """

    kind: ResultKind
    message: str = ""
    solution: Solution | None = None
    tolerance: SolverTolerance = dataclasses.field(default_factory=SolverTolerance)
    predictions: SolverPredictions | None = None
    parts: tuple[SubproblemSolution, ...] = ()
    scheme: str = "ovo"
    faults: tuple[ModelFault, ...] = ()
    conventions: tuple[str, ...] = ()
    is_convergence_error: bool = False
    is_out_of_memory: bool = False
    stderr: str = ""
    seconds: float = 0.0

    @property
    def cause(self) -> Cause | None:
        """The cause to report for a call without an answer."""
        match self.kind:
            case ResultKind.ANSWER:
                return None
            case ResultKind.REFUSED:
                return Cause.REFUSED
            case ResultKind.TIMEOUT:
                return Cause.TIMEOUT
            case _:
                return Cause.CRASH

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that the worker sets, for `protocol.encode_line`. The client adds the others."""
        document: dict[str, Any] = {
            "kind": self.kind,
            "message": self.message,
            "tolerance": self.tolerance.to_dict(),
            "parts": [_serialize_part(part) for part in self.parts],
            "faults": self.faults,
            "conventions": self.conventions,
            "is_convergence_error": self.is_convergence_error,
            "out_of_memory": self.is_out_of_memory,
            "stderr": self.stderr,
        }
        if self.solution is not None:
            document["solution"] = self.solution.to_dict()
        if self.predictions is not None:
            document["predictions"] = self.predictions
        return document

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> Self:
        solution = None
        if "solution" in document:
            solution = Solution.from_dict(document["solution"])
        predictions = None
        if "predictions" in document:
            predictions = SolverPredictions(*map(_deserialize_optional_array, document["predictions"]))
        return cls(
            kind=ResultKind(document["kind"]),
            message=document["message"],
            solution=solution,
            tolerance=SolverTolerance.from_dict(document["tolerance"]),
            predictions=predictions,
            parts=tuple(map(_deserialize_part, document["parts"])),
            faults=tuple(ModelFault(topic, message) for topic, message in document["faults"]),
            conventions=tuple(document["conventions"]),
            is_convergence_error=document["is_convergence_error"],
            is_out_of_memory=document["out_of_memory"],
            stderr=document["stderr"],
        )


def _serialize_part(part: SubproblemSolution) -> dict[str, Any]:
    return {
        "name": part.name,
        "problem": part.problem.to_dict(),
        "solution": part.solution.to_dict(),
        "tolerance": part.tolerance.to_dict(),
        "rows": part.rows,
        "positive": part.positive,
        "negative": part.negative,
    }


def _deserialize_part(document: Mapping[str, Any]) -> SubproblemSolution:
    return SubproblemSolution(
        name=document["name"],
        problem=Problem.from_dict(document["problem"]),
        solution=Solution.from_dict(document["solution"]),
        tolerance=SolverTolerance.from_dict(document["tolerance"]),
        rows=np.array(document["rows"], dtype=int),
        positive=document["positive"],
        negative=document["negative"],
    )


def _deserialize_optional_array(values: list[float] | None) -> FloatArray | None:
    if values is None:
        return None
    return np.array(values, dtype=float)
