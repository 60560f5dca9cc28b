"""The grid: the fixed part of a round.

The grid covers every axis on which solvers differ, with each declared kernel. It therefore includes
each corner case for every seed, and the seed only chooses the numbers.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations, product
from typing import Any

from svmqp.harness import FitOptions
from svmqp.harness.fit_options import LIFE_CYCLES
from svmqp.suite.generation.corner_cases import CORNERS
from svmqp.suite.generation.families import DERIVED_FAMILIES
from svmqp.suite.generation.problems import ProblemSpec, generate_problem
from svmqp.suite.generation.random_source import RandomSource
from svmqp.suite.generation.spec_builder import SpecBuilder

DEFAULT_MAX_ROWS = 5000

# Sizes lie on both sides of the powers of two at which blocks and vectorized loops end.
_ROW_COUNTS = (*range(2, 14), 15, 16, 17, 23, 31, 32, 33, 40, 51, 64, 65, 81, 100)
_BLOCK_ROW_COUNTS = (127, 128, 255, 256, 257)
_PLANTED_ROW_COUNTS = (521, 1031, 2053)
# From 46,341 rows on, n² overflows a signed 32-bit integer.
_LARGE_ROW_COUNTS = (46_349, *(2**exponent + 3 for exponent in range(13, 23)))
_SMALL_COLUMN_COUNTS = (*range(1, 10), 12, 16, 17)
_LARGE_COLUMN_COUNTS = (33, 65, 130, 301, 1100)
_DEGREES = range(11)
_TINY_PROBLEM_PAIR_COUNT = 24
_PREDICTION_BATCH_SIZE = 5000
# The corner case that makes a family's transform applicable.
_CORNER_BY_FAMILY = {"row-copies": "unequal-weights", "weightless-rows": "zero-weights"}
# Moderate kernel parameters and column count, which keep large problems fast to solve.
_LARGE_PROBLEM_FIELDS: dict[str, Any] = {"columns": 8, "relative_gamma": 1.0, "degree": 2, "coef0": 1.0}
_LIFE_CYCLE_FIELDS: dict[str, Any] = {"rows": 12, "columns": 3, "relative_C": 3.0}


@dataclass(frozen=True)
class GridEntry:
    """The description of one case. `is_slow` marks a problem that is far slower than others of its size."""

    spec: ProblemSpec = field(default_factory=ProblemSpec)
    family: str | None = None
    class_count: int = 2
    fit_options: FitOptions = field(default_factory=FitOptions)
    is_slow: bool = False

    @property
    def row_count(self) -> int:
        """The number of rows, or 0 if it is drawn later. A drawn number is always small."""
        return self.spec.rows or 0


def iter_grid_entries(builder: SpecBuilder, max_rows: int) -> Iterator[GridEntry]:
    """Yield the grid of one formulation. The order of the sections determines the problems of a seed."""
    if not builder.kernels:
        return
    for iter_specs in (
        _iter_corner_specs,
        _iter_row_count_specs,
        _iter_column_count_specs,
        _iter_degree_specs,
        _iter_feature_scale_specs,
        _iter_feature_offset_specs,
        _iter_parameter_scale_specs,
        _iter_target_and_weight_scale_specs,
        _iter_declared_feature_specs,
        _iter_infeasible_specs,
    ):
        yield from map(GridEntry, iter_specs(builder))
    yield from _iter_derived_family_entries(builder)
    yield from map(GridEntry, _iter_text_like_specs(builder))
    # A Gram matrix of thousands of rows is too large to send to the solver.
    if builder.main_kernels != ["precomputed"]:
        yield from _iter_planted_entries(builder)
        yield from map(GridEntry, _iter_large_specs(builder, max_rows))
        yield from _iter_slow_entries(builder)
    if builder.formulation.task == "classification":
        yield from _iter_class_entries(builder)
    yield from _iter_fitted_model_entries(builder)


def _iter_corner_specs(builder: SpecBuilder) -> Iterator[ProblemSpec]:
    for corner_id in builder.filter_corners(*CORNERS):
        for kernel in _select_corner_kernels(builder, corner_id):
            yield builder.build_spec(kernel, corners=(corner_id,))
    for index in range(_TINY_PROBLEM_PAIR_COUNT):
        yield builder.build_spec(rows=2 + index % 3, columns=1 + index % 2)
        row_count = 4 if index % 4 == 0 else 3
        yield builder.build_spec(builder.main_kernels[0], corners=("orthogonal",), rows=row_count)


def _select_corner_kernels(builder: SpecBuilder, corner_id: str) -> list[str]:
    """Return the kernel of each problem of a corner case."""
    corner = CORNERS[corner_id]
    other_kernels = builder.other_kernels
    if corner.feature is None and other_kernels:
        other_kernels = [builder.select_next_kernel(other_kernels)]
    if corner.kernel:
        return [corner.kernel] * 3
    return [*builder.main_kernel_triple, *other_kernels]


def _iter_row_count_specs(builder: SpecBuilder) -> Iterator[ProblemSpec]:
    for row_count in _ROW_COUNTS:
        yield builder.build_spec(rows=row_count)
    for kernel in builder.kernels:
        yield builder.build_spec(kernel, rows=builder.random.draw_integer(52, 70))
        if kernel in builder.other_kernels:
            yield builder.build_spec(kernel, rows=300, relative_C=1.0)
    # These run long enough for a solver's shrinking heuristic and kernel cache to start. One size has
    # unequal box constraints, if the solver takes weights.
    for row_count, features, relative_C in ((129, [], 30), (211, builder.weight_features, 30), (330, [], 3)):
        for kernel in builder.main_kernels:
            yield builder.build_spec(kernel, *features, rows=row_count, columns=5, relative_C=relative_C)
    for row_count in _BLOCK_ROW_COUNTS:
        yield builder.build_spec(rows=row_count, columns=4, relative_C=1.0)
    yield builder.build_spec(rows=150, corners=builder.filter_corners("lone-row"), relative_C=3.0)


def _iter_column_count_specs(builder: SpecBuilder) -> Iterator[ProblemSpec]:
    for column_count in _SMALL_COLUMN_COUNTS:
        yield builder.build_spec(columns=column_count, rows=builder.random.draw_integer(4, 12))
    for column_count, kernel in product(_LARGE_COLUMN_COUNTS, builder.main_kernels):
        yield builder.build_spec(kernel, columns=column_count, rows=builder.random.draw_integer(4, 12))
    yield builder.build_spec(columns=90, rows=60)


def _iter_degree_specs(builder: SpecBuilder) -> Iterator[ProblemSpec]:
    if "poly" in builder.kernels:
        for degree, relative_C in product(_DEGREES, (1.0, 30.0)):
            row_count = builder.random.draw_integer(4, 9)
            yield builder.build_spec("poly", degree=degree, relative_C=relative_C, rows=row_count)


def _iter_feature_scale_specs(builder: SpecBuilder) -> Iterator[ProblemSpec]:
    for exponent, kernel in product((-4, -3, -2, -1, 1, 2, 3, 4), builder.main_kernel_triple):
        yield builder.build_small_spec(kernel, feature_scale=10.0**exponent)
    for exponent, kernel in product((-6, -5, 5, 6), builder.main_kernels):
        # γ absorbs these scales, but the linear kernel would need a C of 1e±12.
        if kernel != "linear":
            yield builder.build_small_spec(kernel, feature_scale=10.0**exponent)
    if "poly" in builder.kernels:
        for coef0 in (0.01, 20.0, 200.0):
            yield builder.build_small_spec("poly", degree=2, coef0=coef0)
    if builder.formulation.has_variants:
        # Unstandardised features, which make every multiplier tiny relative to C.
        kernel = builder.main_kernels[0]
        for scale in (1e2, 1e3, 1e4):
            yield builder.build_small_spec(kernel, C=1.0, feature_scale=scale, corners=("separable",))


def _iter_feature_offset_specs(builder: SpecBuilder) -> Iterator[ProblemSpec]:
    for offset, kernel in product((10.0, 100.0, 1000.0), builder.main_kernels):
        yield builder.build_small_spec(kernel, feature_offset=offset)
    if "linear" in builder.kernels:
        for offset, relative_C in product((4096.0, 10000.0), (1.0, 10.0)):
            yield builder.build_small_spec("linear", feature_offset=offset, relative_C=relative_C, columns=1)


def _iter_parameter_scale_specs(builder: SpecBuilder) -> Iterator[ProblemSpec]:
    for kernel, exponents in (("rbf", (-3, -2, -1, 1, 2, 3)), ("poly", (-2, -1, 1, 2))):
        if kernel in builder.kernels:
            for exponent in exponents:
                yield builder.build_small_spec(kernel, relative_gamma=10.0**exponent)
    if "C" not in builder.formulation.parameters:
        return
    for exponent, kernel in product(range(-5, 3), builder.main_kernel_triple):
        yield builder.build_small_spec(kernel, C=10.0**exponent)
    for exponent in range(3, 7):
        C = 10.0**exponent
        # The bound C is active on a conflicting pair, and SMO reaches it in one step.
        yield builder.build_spec(C=C, rows=2, corners=("conflicts",))
        corners = builder.filter_corners("separable")
        yield builder.build_small_spec(builder.main_kernels[-1], C=C, corners=corners)


def _iter_target_and_weight_scale_specs(builder: SpecBuilder) -> Iterator[ProblemSpec]:
    if builder.formulation.task == "regression":
        for exponent in (-4, -3, -2, -1, 1, 2, 3, 4, 5):
            for _ in range(2):
                yield builder.build_small_spec(target_scale=10.0**exponent)
        for offset in (-100.0, 1000.0, 1e5):
            yield builder.build_small_spec(target_offset=offset)
    if "weights" in builder.features:
        for exponent in (-3, -1, 1, 3):
            yield builder.build_small_spec(None, "weights", weight_scale=10.0**exponent)


def _iter_declared_feature_specs(builder: SpecBuilder) -> Iterator[ProblemSpec]:
    for feature, kernel, relative_C in product(builder.features, builder.kernels, (0.3, 10.0)):
        yield builder.build_spec(kernel, feature, relative_C=relative_C)
    for feature_pair in combinations(builder.features, 2):
        yield builder.build_spec(None, *feature_pair)
    if "sparse" in builder.features:
        for corner_id, kernel in product(("mostly-zeros", "zero-row", "zero-feature"), builder.main_kernels):
            yield builder.build_spec(kernel, "sparse", corners=(corner_id,))


def _iter_infeasible_specs(builder: SpecBuilder) -> Iterator[ProblemSpec]:
    if "hard-margin" in builder.features:
        for kernel in builder.main_kernel_triple:
            yield builder.build_spec(kernel, "hard-margin", is_infeasible=True, rows=4)
    if builder.formulation.task == "classification" and "nu" in builder.formulation.parameters:
        for row_count in (3, 5, 8):
            yield builder.build_spec(corners=("lone-row",), is_infeasible=True, rows=row_count)


def _iter_derived_family_entries(builder: SpecBuilder) -> Iterator[GridEntry]:
    for (family_id, family), kernel in product(DERIVED_FAMILIES.items(), builder.main_kernel_triple):
        # The spec is built even for an unsupported family. Skipping it would shift all later draws.
        spec = _build_family_spec(builder, family_id, kernel)
        if not _supports_family(builder, family_id):
            continue
        sample_problem = generate_problem(replace(spec, features=frozenset()), RandomSource(0))
        if family.applies(sample_problem):
            yield GridEntry(spec, family_id)


def _build_family_spec(builder: SpecBuilder, family_id: str, kernel: str) -> ProblemSpec:
    corners: tuple[str, ...] = ()
    if family_id in _CORNER_BY_FAMILY:
        corners = (_CORNER_BY_FAMILY[family_id],)
    features = builder.weight_features if family_id == "no-state" else []
    row_count = builder.random.draw_integer(5, 12)
    relative_C = builder.random.draw_log_uniform(0, 1.3)
    return builder.build_spec(kernel, *features, corners=corners, rows=row_count, relative_C=relative_C)


def _supports_family(builder: SpecBuilder, family_id: str) -> bool:
    if family_id == "precomputed-path":
        return "precomputed" in builder.kernels
    if family_id == "sparse-path":
        return "sparse" in builder.features
    if family_id in _CORNER_BY_FAMILY:
        return "weights" in builder.features
    return True


def _iter_text_like_specs(builder: SpecBuilder) -> Iterator[ProblemSpec]:
    """Yield wide, sparse problems, like those of text classification."""
    if "sparse" not in builder.features:
        return
    for kernel in builder.main_kernels:
        spec = builder.build_spec(
            kernel, "sparse", density=0.08, relative_C=3.0, relative_gamma=1.0, degree=2
        )
        yield replace(spec, rows=300, columns=150, column_stride=2**15)
    yield replace(spec, rows=700, columns=1300)  # over 2¹⁶ stored values


def _iter_planted_entries(builder: SpecBuilder) -> Iterator[GridEntry]:
    if builder.main_kernels == ["sigmoid"]:
        return  # planting needs a positive semidefinite kernel
    smallest_row_count, *larger_row_counts = _PLANTED_ROW_COUNTS
    for kernel in builder.main_kernels:
        yield GridEntry(ProblemSpec(builder.formulation.name, kernel, rows=smallest_row_count), "planted")
    for row_count in larger_row_counts:
        kernel = builder.random.draw_option(builder.main_kernels)
        yield GridEntry(ProblemSpec(builder.formulation.name, kernel, rows=row_count), "planted")


def _iter_large_specs(builder: SpecBuilder, max_rows: int) -> Iterator[ProblemSpec]:
    """Yield problems with thousands of rows or more, and few support vectors."""
    fields = {"corners": ("few-vectors",), **_LARGE_PROBLEM_FIELDS}
    for row_count in sorted({*_LARGE_ROW_COUNTS, min(DEFAULT_MAX_ROWS, max_rows), max_rows}):
        if row_count <= DEFAULT_MAX_ROWS or row_count == max_rows:
            for kernel in builder.main_kernels:
                yield builder.build_spec(kernel, rows=row_count, **fields)
        else:
            yield builder.build_spec(rows=row_count, **fields)
    for feature in builder.features:
        if feature != "hard-margin":
            yield builder.build_spec(None, feature, rows=4099, **fields)


def _iter_slow_entries(builder: SpecBuilder) -> Iterator[GridEntry]:
    """Yield problems with overlapping rows and hundreds of free vectors.

    They run long enough to start a solver's shrinking heuristic and to fill its kernel cache.
    """
    weight_features = builder.weight_features
    spec = builder.build_spec(
        builder.main_kernels[0], *weight_features, rows=1500, relative_C=0.3, **_LARGE_PROBLEM_FIELDS
    )
    yield GridEntry(spec, is_slow=True)
    for row_count, features, relative_C in ((1500, [], 20.0), (2500, weight_features, 3.0), (4099, [], 1.5)):
        spec = builder.build_spec(
            builder.main_kernels[-1],
            *features,
            rows=row_count,
            relative_C=relative_C,
            **_LARGE_PROBLEM_FIELDS,
        )
        yield GridEntry(replace(spec, relative_gamma=2.0), is_slow=True)


def _iter_class_entries(builder: SpecBuilder) -> Iterator[GridEntry]:
    """Yield classification problems with class weights, or with more than two classes."""
    declared_features = builder.capabilities.features
    feature_lists: list[list[str]] = [[]]
    if "weights" in declared_features:
        feature_lists.append(["weights"])
    # Without row weights, class weights affect only a formulation that has a C.
    can_weight_classes = "C" in builder.formulation.parameters or "weights" in declared_features
    uses_class_weights = "class-weights" in declared_features and can_weight_classes
    for kernel, features in product(builder.main_kernel_triple, feature_lists):
        fit_options = FitOptions(class_weights=uses_class_weights)
        if uses_class_weights:
            spec = builder.build_spec(kernel, *features, relative_C=0.5, rows=8)
            yield GridEntry(spec, fit_options=fit_options)
        if "multiclass" in declared_features:
            spec = builder.build_spec(kernel, *features, relative_C=3.0, rows=9, columns=3)
            yield GridEntry(spec, class_count=3)
            spec = builder.build_spec(kernel, *features, relative_C=3.0, rows=12, columns=3)
            yield GridEntry(spec, class_count=4, fit_options=fit_options)
    if "multiclass" in declared_features:
        for class_count, row_count in ((5, 20), (6, 24), (7, 28), (8, 32), (9, 36), (10, 40), (10, 400)):
            spec = builder.build_spec(relative_C=10.0, rows=row_count, columns=3)
            yield GridEntry(spec, class_count=class_count)


def _iter_fitted_model_entries(builder: SpecBuilder) -> Iterator[GridEntry]:
    """Yield cases that exercise a fitted model: a second fit, a warm start, pickling and a large batch."""
    declared_features = builder.capabilities.features
    all_fit_options = [FitOptions(life_cycle=name) for name in LIFE_CYCLES if name in declared_features]
    if "points" in declared_features:
        all_fit_options.append(FitOptions(batch_size=_PREDICTION_BATCH_SIZE))
    for fit_options in all_fit_options:
        for kernel in (*builder.main_kernel_triple, *builder.other_kernels):
            yield GridEntry(builder.build_spec(kernel, **_LIFE_CYCLE_FIELDS), fit_options=fit_options)
        for feature in builder.features:
            yield GridEntry(builder.build_spec(None, feature, **_LIFE_CYCLE_FIELDS), fit_options=fit_options)
        if "multiclass" in declared_features and builder.formulation.task == "classification":
            yield GridEntry(builder.build_spec(**_LIFE_CYCLE_FIELDS), class_count=3, fit_options=fit_options)
