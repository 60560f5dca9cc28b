"""Tags: the names of a call's special characteristics, such as "sparse" or "equal-rows".

Failures are grouped by their tags, and the key of a known failure can contain them.
"""

import numpy as np

from svmqp.base.inputs import FloatArray, is_sparse
from svmqp.core import Problem
from svmqp.core.formulations import FORMULATIONS
from svmqp.harness.fit_options import LIFE_CYCLES
from svmqp.harness.timeouts import SMALL_PROBLEM_ROWS
from svmqp.suite.cases import SolverCall
from svmqp.suite.generation.problems import FEATURES, KERNELS

TAGS = (
    *FORMULATIONS,
    *KERNELS,
    *FEATURES,
    *LIFE_CYCLES,
    "zero-weights",
    "class-weights",
    "batch",
    "many-rows",
    "many-features",
    "equal-rows",
    "offset",
    "unscaled",
    "unscaled-targets",
    "c-not-1",
)
# These are so frequent that they describe a failure only if it is shown to require them.
COMMON_TAGS = frozenset({"linear", "c-not-1"})

_MAX_ORDINARY_SCALE = 30.0  # magnitudes within this factor of 1 get no tag
_MAX_ORDINARY_FEATURE_COUNT = 40


def compute_tags(call: SolverCall) -> tuple[str, ...]:
    """Return the tags of `call`, in the order in which a failure's key lists them."""
    problem = call.problem
    fit_options = call.fit_options
    X = extract_used_columns(problem)
    has_stored_gram = problem.stored_gram is not None
    feature_scale = float(np.abs(X).max())
    if has_stored_gram:
        feature_scale **= 0.5
    # Adding 0.0 turns −0.0 into 0.0, so that equal rows have equal bytes.
    distinct_row_count = len({row.tobytes() for row in X + 0.0})
    conditions = {
        problem.formulation: True,
        problem.kernel.name: True,
        "weights": (problem.weights != 1).any(),
        "zero-weights": not problem.weights.all(),
        "class-weights": fit_options.class_weights,
        "sparse": is_sparse(problem.X),
        "labels": problem.classes not in (None, (-1, 1)),
        "hard-margin": problem.is_hard,
        "squared": problem.loss == "squared",
        f"bias-{problem.bias}": problem.bias != "free",
        **{name: fit_options.life_cycle == name for name in LIFE_CYCLES},
        "batch": fit_options.batch_size is not None,
        "c-not-1": problem.C != 1 and not problem.is_hard,
        "many-rows": problem.n > SMALL_PROBLEM_ROWS,
        "many-features": not has_stored_gram and problem.d > _MAX_ORDINARY_FEATURE_COUNT,
        "equal-rows": distinct_row_count < problem.n,
        "offset": not has_stored_gram and compute_relative_offset(X) > _MAX_ORDINARY_SCALE,
        "unscaled": _is_extreme_scale(feature_scale),
        "unscaled-targets": _is_extreme_scale(float(np.abs(problem.y).max())),
    }
    return tuple(tag for tag, is_present in conditions.items() if is_present)


def extract_used_columns(problem: Problem) -> FloatArray:
    """Return X as a dense array. If X is sparse, its empty columns other than the first are dropped."""
    X = problem.X
    if is_sparse(X):
        return X[:, np.union1d(X.indices, [0])].toarray()
    return X


def compute_half_range(X: FloatArray) -> float:
    """Return half of the range of the column of `X` that varies most."""
    return float(np.ptp(X, axis=0).max()) / 2


def compute_relative_offset(X: FloatArray) -> float:
    """Return the distance of the rows from the origin over their spread: at least 1, or 0 for equal rows."""
    half_range = compute_half_range(X)
    if not half_range:
        return 0.0
    return max(1.0, float(np.abs(X.mean(axis=0)).max()) / half_range)


def _is_extreme_scale(scale: float) -> bool:
    return scale > 0 and not 1 / _MAX_ORDINARY_SCALE <= scale <= _MAX_ORDINARY_SCALE
