"""Hypothesis strategies for SVM problems. They use the same generator as a suite run.

@given(strategies.problems("c-svc", kernels=["linear", "rbf"]))
def test_my_solver(problem):
    assert_optimal(problem, my_solver(problem))
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from hypothesis import strategies as st

from svmqp.base import inputs
from svmqp.base.errors import InputError
from svmqp.core import Problem
from svmqp.core.formulations import FORMULATIONS
from svmqp.suite.generation.corner_cases import CORNERS
from svmqp.suite.generation.hypothesis_source import HypothesisSource
from svmqp.suite.generation.problems import FEATURES, KERNELS, ProblemSpec, generate_problem

__all__ = [
    "CORNERS",
    "FEATURES",
    "KERNELS",
    "nu_svc_problems",
    "nu_svr_problems",
    "one_class_problems",
    "problems",
    "svc_problems",
    "svr_problems",
]

_MAX_ROWS = 5000
_MAX_CORNERS_PER_PROBLEM = 2
_ILL_CONDITIONED_CORNERS = (
    "long-run",
    "separable",
    "near-duplicates",
    "small-nu",
    "unequal-scales",
    "extreme-weights",
)
# In these tuples, repeating a value makes it more likely.
_EXTRA_COLUMN_COUNTS = (0, 0, 0, 0, 0, 0, 5, 17, 66)
_SCALE_AND_OFFSET_FIELDS = (None, None, "feature_scale", "target_scale", "feature_offset", "target_offset")


def problems(
    formulations: str | Iterable[str] = tuple(FORMULATIONS),
    *,
    kernels: str | Iterable[str] = ("linear", "poly", "rbf"),
    features: str | Iterable[str] = (),
    always: str | Iterable[str] = (),
    corners: str | Iterable[str] | None = None,
    min_rows: int = 2,
    max_rows: int = 40,
    tame: bool = False,
) -> st.SearchStrategy[Problem]:
    """Return a Hypothesis strategy that generates SVM problems.

    `svc_problems`, `svr_problems`, `nu_svc_problems`, `nu_svr_problems` and `one_class_problems` are
    this function with `formulations` fixed.

    Parameters
    ----------
    formulations : str or iterable of str, default: all
        The formulations to generate, such as "c-svc".
    kernels : str or iterable of str, default: linear, poly and rbf
        Members of `KERNELS`.
    features : str or iterable of str, default: none
        Members of `FEATURES` that some of the problems use.
    always : str or iterable of str, default: none
        Members of `FEATURES` that every problem uses.
    corners : str or iterable of str, optional
        Keys of `CORNERS`. Each problem is one of these corner cases; pass () for none. By default,
        about half of the problems are a corner case of any kind.
    min_rows, max_rows : int, default: 2 and 40
        The range of the number of rows.
    tame : bool, default: False
        Keep features and targets near unit scale, and omit the worst-conditioned corner cases.

    Returns
    -------
    hypothesis.strategies.SearchStrategy of Problem

    Raises
    ------
    InputError
        If an argument is invalid, or no problem satisfies all of them.
    """
    formulations = _validate_names("formulations", formulations, FORMULATIONS)
    kernels = _validate_names("kernels", kernels, KERNELS)
    features = _validate_names("features", features, FEATURES)
    always = _validate_names("always", always, FEATURES)
    min_rows = inputs.validate_integer("min_rows", min_rows, minimum=2, maximum=_MAX_ROWS)
    max_rows = inputs.validate_integer("max_rows", max_rows, minimum=min_rows, maximum=_MAX_ROWS)
    if corners is None:
        corner_ids = _list_default_corners([*features, *always], tame)
    else:
        corner_ids = _validate_names("corners", corners, CORNERS)

    corners_by_type = _group_corners(formulations, kernels, corner_ids)
    if not corners_by_type:
        raise InputError(
            f"no problem matches formulations={formulations}, kernels={kernels} and corners={corners!r}; "
            "allow more of them"
        )
    space = _ProblemSpace(
        corners_by_type=corners_by_type,
        corner_counts=_list_corner_counts(corner_ids, corners is not None, tame),
        optional_features=features,
        required_features=always,
        min_rows=min_rows,
        max_rows=max_rows,
        is_tame=tame,
    )
    return _draw_problem(space)


svc_problems = partial(problems, "c-svc")
svr_problems = partial(problems, "epsilon-svr")
nu_svc_problems = partial(problems, "nu-svc")
nu_svr_problems = partial(problems, "nu-svr")
one_class_problems = partial(problems, "one-class")


@dataclass(frozen=True, repr=False)
class _ProblemSpace:
    """The validated arguments of `problems`.

    `corners_by_type` maps each (formulation, kernel) pair that can be drawn to its corner cases.
    The number of corner cases in a problem is drawn from `corner_counts`.
    """

    corners_by_type: dict[tuple[str, str], list[str]]
    corner_counts: tuple[int, ...]
    optional_features: list[str]
    required_features: list[str]
    min_rows: int
    max_rows: int
    is_tame: bool


def _validate_names(parameter: str, names: str | Iterable[str], options: Collection[str]) -> list[str]:
    if isinstance(names, str):
        names = [names]
    return [inputs.validate_choice(parameter, name, options) for name in names]


def _list_default_corners(features: list[str], is_tame: bool) -> list[str]:
    corner_ids = []
    for corner_id, corner in CORNERS.items():
        is_extreme = corner_id in _ILL_CONDITIONED_CORNERS or corner.kernel is not None
        if corner.feature in (None, *features) and not (is_tame and is_extreme):
            corner_ids.append(corner_id)
    return corner_ids


def _group_corners(
    formulations: list[str], kernels: list[str], corner_ids: list[str]
) -> dict[tuple[str, str], list[str]]:
    """Map each (formulation, kernel) pair to its corner cases.

    A pair with none of `corner_ids` is omitted, unless `corner_ids` is empty.
    """
    corners_by_type = {}
    for formulation, kernel in product(formulations, kernels):
        applicable_ids = [
            corner_id
            for corner_id in corner_ids
            if formulation in CORNERS[corner_id].formulations and CORNERS[corner_id].kernel in (None, kernel)
        ]
        if applicable_ids or not corner_ids:
            corners_by_type[formulation, kernel] = applicable_ids
    return corners_by_type


def _list_corner_counts(corner_ids: list[str], are_requested: bool, is_tame: bool) -> tuple[int, ...]:
    if not corner_ids:
        return (0,)
    if are_requested:
        return (1,)
    if is_tame:
        return (0, 1)
    return (0, 0, 1, 2)


@st.composite
def _draw_problem(draw: st.DrawFn, space: _ProblemSpace) -> Problem:
    # Every value is drawn whether it is used or not, so that shrinking one does not shift the others.
    random = HypothesisSource(draw)
    spec = _draw_spec(space, random)
    default_row_limit = random.draw_option((6, 6, 12, space.max_rows))
    corner_row_limits = [CORNERS[corner_id].row_range[1] for corner_id in spec.corners]
    row_limit = min(max(corner_row_limits, default=default_row_limit), space.max_rows)
    arrays = random.draw_base_arrays(random.draw_integer(2, row_limit), space.min_rows, space.max_rows)
    extra_column_count = random.draw_option((0,) if space.is_tame else _EXTRA_COLUMN_COUNTS)
    extra_columns = random.draw_normal_array(len(arrays.X), extra_column_count).round(2)
    return generate_problem(spec, random, arrays._replace(X=np.hstack([arrays.X, extra_columns])))


def _draw_spec(space: _ProblemSpace, random: HypothesisSource) -> ProblemSpec:
    formulation, kernel = random.draw_option(list(space.corners_by_type))
    candidates = space.corners_by_type[formulation, kernel] or [""]
    corner_ids = [random.draw_option(candidates) for _ in range(_MAX_CORNERS_PER_PROBLEM)]
    corner_ids = corner_ids[: random.draw_option(space.corner_counts)]
    # A corner case that sets the kernel goes last, because it chooses the rows for that kernel.
    corner_ids.sort(key=lambda corner_id: CORNERS[corner_id].kernel is not None)
    features = [feature for feature in space.optional_features if random.draw_option((False, True))]
    fields = {} if space.is_tame else _draw_extreme_fields(random)
    return ProblemSpec(
        formulation, kernel, tuple(corner_ids), frozenset([*space.required_features, *features]), **fields
    )


def _draw_extreme_fields(random: HypothesisSource) -> dict[str, Any]:
    """Return `ProblemSpec` fields: a degree of up to 10, and at most one extreme scale or offset."""
    field_name = random.draw_option(_SCALE_AND_OFFSET_FIELDS)
    exponent = random.draw_integer(-4, 4)
    fields: dict[str, Any] = {"degree": random.draw_option((2, 3, 1, *range(4, 11)))}
    if field_name in ("feature_offset", "target_offset"):
        exponent = abs(exponent)
    if field_name is not None:
        fields[field_name] = 10.0**exponent
    return fields
