"""Test vectors: small problems, each with a band that contains a correct solver's decision values."""

import json
import zlib
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray
from svmqp.core import Problem
from svmqp.core.formulations import FORMULATIONS, get_formulation
from svmqp.core.tolerance import SolverTolerance
from svmqp.harness import SolverCapabilities
from svmqp.reference.driver import solve
from svmqp.suite.generation.problems import generate_problem
from svmqp.suite.generation.random_source import RandomSource, round_significant
from svmqp.suite.generation.vector_specs import VECTOR_FEATURES, VECTOR_KERNELS, VectorSpec, iter_vector_specs
from svmqp.verification.stopping import get_stopping_rule

FORMAT = "svmqp-vectors"
VERSION = 1

_TOLERANCE = SolverTolerance(tol=1e-3, precision="float32-kernel")
_MAX_ATTEMPTS = 8
_TRAINING_POINT_COUNT = 8
_NEW_POINT_COUNT = 4
_POINT_DIGITS = 6
# The widening of a band is its distance from the optimum's enclosure, as a fraction of the scale of f.
_TARGET_WIDENING = 0.01
_MAX_WIDENING = 0.1


@dataclass(frozen=True, eq=False)
class Vector:
    """One test vector.

    Attributes
    ----------
    id : str
        "formulation/kernel/name".
    catches : str
        The fault that a failure of this vector suggests.
    needs : tuple of str
        The features that a solver must support to run it.
    problem : Problem
        The problem to solve, at a tolerance of 0.001.
    points : ndarray
        The rows at which to evaluate the decision function.
    low, high : ndarray
        A correct solver's decision value at each of `points` lies between `low` and `high`.
    """

    id: str
    catches: str
    needs: tuple[str, ...]
    problem: Problem
    points: FloatArray
    low: FloatArray
    high: FloatArray

    def check(self, f: Callable[[FloatArray], ArrayLike]) -> None:
        """Assert that a decision function lies in the band.

        Parameters
        ----------
        f : callable
            Maps a matrix of rows to their decision values, as a model's `decision_function` does.

        Raises
        ------
        AssertionError
            If a value lies outside the band, or is NaN.
        """
        values = np.reshape(f(np.array(self.points)), len(self.points))
        is_inside = (self.low <= values) & (values <= self.high)
        if not is_inside.all():
            index = is_inside.argmin()
            raise AssertionError(
                f"{self.id}: f at point {index} is {values[index]:.9g}, and should lie between "
                f"{self.low[index]:.9g} and {self.high[index]:.9g}. The case catches {self.catches}."
            )

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "catches": self.catches,
            "needs": list(self.needs),
            "problem": self.problem.to_dict(),
            "points": self.points.tolist(),
            "low": self.low.tolist(),
            "high": self.high.tolist(),
        }

    def __repr__(self) -> str:
        return self.id


def vector_cases(
    formulations: Collection[str] = tuple(FORMULATIONS),
    kernels: Collection[str] = VECTOR_KERNELS,
    features: Collection[str] = VECTOR_FEATURES,
) -> list[Vector]:
    """Generate the test vectors that a solver supports. A vector is the same in every selection.

    Parameters
    ----------
    formulations : collection of str, default: all
        The solver's formulations, such as "c-svc".
    kernels : collection of str, default: linear, poly, rbf, laplacian and precomputed
        The solver's kernels.
    features : collection of str, default: all
        The solver's features, among "weights", "hard-margin", "squared", "bias-none" and "bias-penalised".

    Returns
    -------
    list of Vector

    Raises
    ------
    InputError
        If a name is unknown, or the selection has no vector.
    """
    capabilities = SolverCapabilities(formulations=formulations, kernels=kernels, features=features)
    candidates = [
        _generate_vector(spec)
        for formulation in capabilities.formulations
        for spec in iter_vector_specs(FORMULATIONS[formulation])
        if spec.problem_spec.kernel in capabilities.kernels
        if spec.problem_spec.features.issubset(capabilities.features)
    ]
    vectors = [vector for vector in candidates if vector is not None]
    if not vectors:
        raise InputError(
            f"there is no vector for kernels={list(capabilities.kernels)}; "
            f"choose among {', '.join(VECTOR_KERNELS)}"
        )
    return vectors


def serialize_vectors(vectors: Iterable[Vector]) -> str:
    """Return the text of the JSON file, with one line for each vector."""
    header = {"format": FORMAT, "version": VERSION, "tol": _TOLERANCE.tol, "precision": _TOLERANCE.precision}
    open_header = json.dumps(header).removesuffix("}")
    lines = ",\n".join(json.dumps(vector.to_dict(), separators=(",", ":")) for vector in vectors)
    return f'{open_header}, "cases": [\n{lines}\n]}}\n'


def _generate_vector(spec: VectorSpec) -> Vector | None:
    """Return the first attempt with a narrow band, or else the narrowest. Return None if all are too wide."""
    best_vector = None
    best_widening = _MAX_WIDENING
    for attempt in range(_MAX_ATTEMPTS):
        random = RandomSource([zlib.crc32(spec.id.encode()), attempt])
        problem = generate_problem(spec.problem_spec, random)
        optimum = solve(problem)
        if optimum.status != "optimal":
            continue
        points = _choose_points(problem, random)
        X = points if problem.stored_gram is None else None
        low, high = get_stopping_rule(_TOLERANCE).compute_error_band(optimum, X)
        if not np.isfinite([low, high]).all():
            continue
        # The band's total width is not used: if the bias is not unique, the enclosure itself is wide.
        enclosure_low, _ = optimum.enclose(X)
        widening = (enclosure_low - low).max() / _compute_value_scale(problem, optimum.values)
        if widening < best_widening:
            best_widening = widening
            needs = tuple(sorted(spec.problem_spec.features))
            best_vector = Vector(spec.id, spec.catches, needs, problem, points, *_round_outward(low, high))
        if best_widening <= _TARGET_WIDENING:
            break
    return best_vector


def _round_outward(low: FloatArray, high: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Round each edge outward, by at most 1% of the band's width, so that the file has short numbers."""
    scale = 10.0 ** np.ceil(2 - np.log10(high - low))
    return np.floor(low * scale) / scale, np.ceil(high * scale) / scale


def _choose_points(problem: Problem, random: RandomSource) -> FloatArray:
    """Return some training rows, and new points that interpolate and extrapolate pairs of rows."""
    if problem.stored_gram is not None:
        return problem.X
    X = problem.X[problem.weights > 0]
    training_points = X[np.unique(np.linspace(0, len(X) - 1, _TRAINING_POINT_COUNT).astype(int))]
    starts = X[random.rng.integers(len(X), size=_NEW_POINT_COUNT)]
    ends = X[random.rng.integers(len(X), size=_NEW_POINT_COUNT)]
    fractions = np.resize((0.5, -0.25), (_NEW_POINT_COUNT, 1))
    new_points = np.vectorize(round_significant)(starts + fractions * (ends - starts), _POINT_DIGITS)
    return np.vstack([training_points, new_points])


def _compute_value_scale(problem: Problem, values: FloatArray) -> float:
    """Return the range of the optimal decision values, or the natural unit of the task if that is larger."""
    units = {"classification": 1.0, "regression": np.ptp(problem.y) or 1.0, "one-class": _TOLERANCE.tol}
    return float(max(units[get_formulation(problem).task], np.ptp(values)))
