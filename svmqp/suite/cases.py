"""A case: everything needed to repeat a test of a solver, and its file format."""

import dataclasses
import hashlib
import json
from collections.abc import Mapping
from itertools import groupby
from typing import Any, Self

import numpy as np

from svmqp.base import inputs, limits
from svmqp.base.errors import InputError
from svmqp.core import Problem
from svmqp.harness import FitOptions

FORMAT = "svmqp-case"
VERSION = 2
# Version 2 only added fit options, so one reader serves both.
READABLE_VERSIONS = (1, 2)

_CASE_KEYS = (
    "format",
    "version",
    "problem",
    "manner",
    "law",
    "seed",
    "planted",
    "history",
    "attempts",
    "strict",
)
_HISTORY_ENTRY_KEYS = ("problem", "manner", "times")
_MAX_CALLS = 100_000
_MAX_SEED = 2**32
_PREDICTION_POINT_COUNT = 3
_DIGEST_LENGTH = 8


@dataclasses.dataclass(frozen=True, eq=False)
class SolverCall:
    """The arguments of one call of a solver."""

    problem: Problem
    fit_options: FitOptions = dataclasses.field(default_factory=FitOptions)

    def with_problem(self, problem: Problem, fit_options: FitOptions | None = None) -> SolverCall:
        """Return a call on `problem`, by default with the same fit options.

        Prediction points are recomputed, because they depend on the rows.
        """
        call = SolverCall(problem, fit_options or self.fit_options)
        if call.fit_options.points is None:
            return call
        return call.with_prediction_points()

    def with_prediction_points(self) -> SolverCall:
        """Request predictions between training rows, where rounding error is no larger than on those rows."""
        rows = np.resize(np.flatnonzero(self.problem.weights), _PREDICTION_POINT_COUNT + 1)
        X = self.problem.X[rows]
        return SolverCall(self.problem, self.fit_options.replace(points=0.75 * X[:-1] + 0.25 * X[1:]))

    def to_dict(self) -> dict[str, Any]:
        document = {"problem": self.problem.to_dict()}
        fit_options = self.fit_options.to_dict()
        if fit_options:
            document["manner"] = fit_options
        return document

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> Self:
        problem = Problem.from_dict(document["problem"])
        fit_options = FitOptions.from_dict(document.get("manner", {}))
        fit_options.validate_shape(problem)
        return cls(problem, fit_options)


@dataclasses.dataclass(frozen=True, eq=False)
class Case:
    """One call of a solver, with the context that its test needs.

    Attributes
    ----------
    family : str or None
        The id of the family that derives further calls from `call`.
    seed : int
        The seed with which the family derives those calls.
    planted_objective : float or None
        The optimal objective, if it is known by construction.
    history : tuple of SolverCall
        The calls that a restarted solver receives before `call`.
    max_attempts : int
        The maximum number of runs of the case, for a solver that fails at random.
    is_strict : bool
        Whether a numerical limit fails the case too.
    """

    call: SolverCall
    family: str | None = None
    seed: int = 0
    planted_objective: float | None = None
    history: tuple[SolverCall, ...] = ()
    max_attempts: int = 1
    is_strict: bool = False

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    def to_dict(self) -> dict[str, Any]:
        """Return the case document, without the keys that have their default value.

        A case that is only a problem is written as a problem document, which every other command reads too.
        """
        document = self.call.to_dict()
        if self.family is not None:
            document["law"] = self.family
        if self.seed != 0:
            document["seed"] = self.seed
        if self.planted_objective is not None:
            document["planted"] = self.planted_objective
        if self.history:
            document["history"] = [
                {**call.to_dict(), "times": len(list(repeats))} for call, repeats in groupby(self.history)
            ]
        if self.max_attempts != 1:
            document["attempts"] = self.max_attempts
        if self.is_strict:
            document["strict"] = True
        if document.keys() == {"problem"}:
            return document["problem"]
        return {"format": FORMAT, "version": VERSION, **document}

    @classmethod
    def from_dict(cls, document: Any) -> Self:
        """Read a case document of any released version, or a problem document."""
        if not isinstance(document, Mapping) or "format" not in document:
            return cls(SolverCall(Problem.from_dict(document)))
        _validate_case_header(document)
        family = document.get("law")
        if not isinstance(family, str | None):
            raise InputError(f"law must be the id of a family, not {inputs.format_value(family)}")
        is_strict = document.get("strict", False)
        if not isinstance(is_strict, bool):
            raise InputError(f"strict must be true or false, not {inputs.format_value(is_strict)}")
        call = SolverCall.from_dict(document)
        seed = inputs.validate_integer("seed", document.get("seed", 0), minimum=0, maximum=_MAX_SEED)
        planted_objective = document.get("planted")
        if planted_objective is not None:
            planted_objective = inputs.validate_number("planted", planted_objective)
        history = _parse_history(document.get("history", []))
        max_attempts = inputs.validate_integer(
            "attempts", document.get("attempts", 1), minimum=1, maximum=_MAX_CALLS
        )
        return cls(call, family, seed, planted_objective, history, max_attempts, is_strict)

    def compute_digest(self) -> str:
        """Return a short hash of the case document."""
        return hashlib.sha256(json.dumps(self.to_dict()).encode()).hexdigest()[:_DIGEST_LENGTH]


def _validate_case_header(document: Mapping[str, Any]) -> None:
    if document["format"] != FORMAT:
        format_name = inputs.format_value(document["format"])
        raise InputError(f"format is {format_name}, so this is not a case or a problem document")
    if document.get("version") not in READABLE_VERSIONS:
        version = inputs.format_value(document.get("version"))
        raise InputError(f"the case has version {version}; this svmqp reads 1 to {VERSION}, so upgrade it")
    inputs.validate_keys("the case", document, _CASE_KEYS, ["problem"])


def _parse_history(entries: Any) -> tuple[SolverCall, ...]:
    if not isinstance(entries, list):
        raise InputError(f"history must be a list of earlier calls, not {inputs.format_value(entries)}")
    calls: list[SolverCall] = []
    for entry in entries:
        inputs.validate_keys("an earlier call", entry, _HISTORY_ENTRY_KEYS, ["problem"])
        repeat_count = inputs.validate_integer("times", entry.get("times", 1), minimum=1, maximum=_MAX_CALLS)
        calls += [SolverCall.from_dict(entry)] * repeat_count
        limits.enforce_limit("earlier calls in a case", len(calls), _MAX_CALLS)
    return tuple(calls)
