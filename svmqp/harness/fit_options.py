"""How a problem is passed to a solver. No option changes the optimum of a binary problem."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core import Problem, problem_document
from svmqp.core.multiclass import BinarySubproblem, split_problem

LIFE_CYCLES = ("refit", "warm-start", "pickle")

# The keys of the object "manner" in a saved case.
_STORED_KEYS = ("class_weights", "points", "batch", "life_cycle", "seed", "classes")
_MAX_BATCH_SIZE = 1_000_000
_MAX_SEED = 2**32 - 1
_MAX_CLASS_LABEL = 2**31


class WeightFactors(NamedTuple):
    """Factors of a problem's weights: row i has the weight class_weights[y[i]] · row_weights[i]."""

    class_weights: dict[Any, float]
    row_weights: FloatArray


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class FitOptions:
    """The options of one call to a solver.

    Attributes
    ----------
    class_weights : bool
        A flag, not weights: whether the largest row weight of each class is passed as its class weight.
    points : matrix, optional
        New rows for the solver to predict.
    batch_size : int, optional
        The number of rows to predict instead of `points`. They are interpolated between training rows.
    life_cycle : {"refit", "warm-start", "pickle"}, optional
        The extra step that an estimator goes through: an earlier fit, a warm start, or pickling.
    seed : int, optional
        The solver's random state.
    classes : tuple of int, optional
        A class for each row. The solver is fitted with these instead of the problem's labels.
    """

    class_weights: bool = False
    points: Any = None
    batch_size: int | None = None
    life_cycle: str | None = None
    seed: int | None = None
    classes: Any = None

    def __post_init__(self) -> None:
        fields: dict[str, Any] = {"class_weights": bool(self.class_weights)}
        if self.points is not None:
            fields["points"] = inputs.validate_matrix(
                "points", problem_document.deserialize_matrix(self.points)
            )
        if self.batch_size is not None:
            fields["batch_size"] = inputs.validate_integer(
                "batch", self.batch_size, minimum=1, maximum=_MAX_BATCH_SIZE
            )
        if self.life_cycle is not None:
            fields["life_cycle"] = inputs.validate_choice("life_cycle", self.life_cycle, LIFE_CYCLES)
        if self.seed is not None:
            fields["seed"] = inputs.validate_integer("seed", self.seed, minimum=0, maximum=_MAX_SEED)
        if self.classes is not None:
            fields["classes"] = tuple(
                inputs.validate_integer("a class", label, minimum=-_MAX_CLASS_LABEL, maximum=_MAX_CLASS_LABEL)
                for label in inputs.validate_vector("classes", self.classes)
            )
        for name, value in fields.items():
            object.__setattr__(self, name, value)

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> Self:
        inputs.validate_keys("manner", document, _STORED_KEYS)
        return cls(
            class_weights=document.get("class_weights", False),
            points=document.get("points"),
            batch_size=document.get("batch"),
            life_cycle=document.get("life_cycle"),
            seed=document.get("seed"),
            classes=document.get("classes"),
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the options that differ from their defaults, as JSON values."""
        document: dict[str, Any] = {}
        if self.class_weights:
            document["class_weights"] = True
        if self.points is not None:
            document["points"] = problem_document.serialize_value(self.points)
        if self.batch_size is not None:
            document["batch"] = self.batch_size
        if self.life_cycle is not None:
            document["life_cycle"] = self.life_cycle
        if self.seed is not None:
            document["seed"] = self.seed
        if self.classes is not None:
            document["classes"] = list(self.classes)
        return document

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    def select_rows(self, rows: Any) -> Self:
        """Return the options for `problem.select_rows(rows)`."""
        if self.classes is None:
            return self
        return self.replace(classes=np.array(self.classes)[rows])

    def iter_required_features(self) -> Iterator[str]:
        """Yield the features that a solver must declare in order to be called with these options."""
        if self.class_weights:
            yield "class-weights"
        if self.points is not None or self.batch_size is not None:
            yield "points"
        if self.seed is not None:
            yield "seed"
        if self.classes is not None:
            yield "multiclass"
        if self.life_cycle is not None:
            yield self.life_cycle

    def validate_shape(self, problem: Problem) -> None:
        """Raise InputError unless `points` and `classes` match `problem`."""
        if self.points is not None and self.points.shape[1] != problem.d:
            raise InputError(f"points has {self.points.shape[1]} features, but X has {problem.d}")
        if self.classes is not None and (len(self.classes) != problem.n or not problem.is_classification):
            raise InputError(
                f"classes needs a classification problem and one label for each of its {problem.n} rows; "
                f"got {len(self.classes)} labels for a {problem.formulation} problem"
            )

    def get_labels(self, problem: Problem) -> np.ndarray:
        """Return the labels or targets with which the solver is fitted."""
        if self.classes is None:
            return problem.labels
        return np.array(self.classes)

    def get_points(self, problem: Problem) -> Matrix | None:
        """Return the new rows to predict, if any. They are dense unless the problem's X is sparse."""
        if self.batch_size is not None:
            return _interpolate_rows(problem, self.batch_size)
        if inputs.is_sparse(problem.X):
            return self.points
        return inputs.to_dense(self.points)

    def split_classes(self, problem: Problem, scheme: str) -> Iterator[BinarySubproblem]:
        """Yield the binary problems of a fit with `classes`. A class of weight 0 has none."""
        return split_problem(problem, self.classes, scheme)

    def split_weights(self, problem: Problem) -> WeightFactors:
        """Factor the problem's weights. The weight of a class is the largest weight of its rows."""
        labels = self.get_labels(problem)
        row_weights = problem.weights.copy()
        class_weights = {}
        for label in np.unique(labels).tolist():
            is_member = labels == label
            class_weights[label] = float(row_weights[is_member].max()) or 1.0
            row_weights[is_member] /= class_weights[label]
        return WeightFactors(class_weights, row_weights)


DEFAULT_FIT_OPTIONS = FitOptions()


def _interpolate_rows(problem: Problem, point_count: int) -> Matrix:
    """Return points between consecutive rows of positive weight, each with a different mixing ratio."""
    from scipy import sparse

    weighted_rows = np.flatnonzero(problem.weights)
    point_indices = np.arange(point_count)
    fractions = (point_indices + 1) / (point_count + 1)
    endpoint_rows = weighted_rows[np.concatenate([point_indices, point_indices + 1]) % len(weighted_rows)]
    mixing_matrix = sparse.csr_array(
        (np.append(fractions, 1 - fractions), (np.tile(point_indices, 2), endpoint_rows)),
        shape=(point_count, problem.n),
    )
    return inputs.validate_matrix("points", mixing_matrix @ problem.X)
