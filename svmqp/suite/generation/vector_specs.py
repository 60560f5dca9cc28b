"""The specs of the test vectors, each with the fault that its failure suggests."""

from collections.abc import Iterator
from itertools import cycle, product
from typing import Any, NamedTuple

from svmqp.core.formulations import Formulation
from svmqp.suite.generation.corner_cases import CORNERS
from svmqp.suite.generation.problems import VARIANTS, ProblemSpec

VECTOR_KERNELS = ("linear", "poly", "rbf", "laplacian", "precomputed")
VECTOR_FEATURES = ("weights", *VARIANTS)

_MAIN_KERNELS = ("linear", "poly", "rbf")
# These are stored as the "catches" of a vector.
_KERNEL_FAULT = "a wrong kernel formula or parameter"
_SCALE_FAULT = "an absolute threshold or a clipped value"
_SIZE_FAULT = "an iteration cap, or a fault in shrinking, a cache or a blocked loop"


class VectorSpec(NamedTuple):
    """`name` is the last part of a released vector id."""

    name: str
    catches: str
    problem_spec: ProblemSpec

    @property
    def id(self) -> str:
        return f"{self.problem_spec.formulation}/{self.problem_spec.kernel}/{self.name}"


def iter_vector_specs(formulation: Formulation) -> Iterator[VectorSpec]:
    """Yield the specs of one formulation, in the order of the vector file."""
    kernel_rotation = cycle(_MAIN_KERNELS)
    for kernel, relative_C in product(VECTOR_KERNELS, (0.3, 3, 30)):
        spec = _make_spec(formulation, kernel, relative_C=relative_C)
        yield VectorSpec(f"plain-{relative_C}", f"{_KERNEL_FAULT}, or a wrong bias", spec)
    yield from _iter_corner_vectors(formulation)
    yield from _iter_feature_vectors(formulation)
    for degree in range(8):
        spec = _make_spec(formulation, "poly", degree=degree, relative_C=3)
        yield VectorSpec(f"degree-{degree}", _KERNEL_FAULT, spec)
    yield from _iter_size_vectors(formulation, kernel_rotation)
    yield from _iter_scale_vectors(formulation, kernel_rotation)


def _make_spec(formulation: Formulation, kernel: str, *features: str, **fields: Any) -> ProblemSpec:
    return ProblemSpec(formulation.name, kernel, features=frozenset(features), **fields)


def _iter_corner_vectors(formulation: Formulation) -> Iterator[VectorSpec]:
    for corner_id, corner in CORNERS.items():
        if formulation.name not in corner.formulations:
            continue
        catches = f"a fault that shows only with {corner_id.replace('-', ' ')}"
        features = [] if corner.feature is None else [corner.feature]
        kernels = ["linear", "rbf"] if corner.kernel is None else [corner.kernel]
        for kernel in kernels:
            yield VectorSpec(
                corner_id, catches, _make_spec(formulation, kernel, *features, corners=(corner_id,))
            )


def _iter_feature_vectors(formulation: Formulation) -> Iterator[VectorSpec]:
    features = VECTOR_FEATURES if formulation.has_variants else ("weights",)
    for feature, kernel in product(features, _MAIN_KERNELS):
        spec = _make_spec(formulation, kernel, feature, relative_C=3)
        yield VectorSpec(feature, f"a fault in the feature {feature}", spec)
    if formulation.has_variants:
        for bias_feature in ("bias-none", "bias-penalised"):
            spec = _make_spec(formulation, "linear", "squared", bias_feature)
            yield VectorSpec(f"squared-{bias_feature}", "a fault in a linear solver's squared loss", spec)


def _iter_size_vectors(formulation: Formulation, kernel_rotation: Iterator[str]) -> Iterator[VectorSpec]:
    for column_count in (17, 65, 130):
        spec = _make_spec(formulation, next(kernel_rotation), columns=column_count, rows=6)
        yield VectorSpec(f"columns-{column_count}", "features that a blocked loop loses", spec)
    sizes: list[tuple[int, int, float]] = [(33, 3, 30), (65, 3, 10)]
    # Only a small C keeps the error band of a large problem narrow, and ν has no equivalent setting.
    if formulation.has_variants:
        sizes += [(129, 3, 30), (257, 3, 30), (1100, 1, 0.01)]
    for row_count, column_count, relative_C in sizes:
        spec = _make_spec(formulation, "rbf", rows=row_count, columns=column_count, relative_C=relative_C)
        yield VectorSpec(f"rows-{row_count}", _SIZE_FAULT, spec)


def _iter_scale_vectors(formulation: Formulation, kernel_rotation: Iterator[str]) -> Iterator[VectorSpec]:
    # From a scale of 1e3 on, the linear kernel's entire objective is below a QP solver's absolute tolerance.
    for kernel, exponents in (("linear", (-4, -2, 2)), ("rbf", (-4, -2, 2, 5))):
        for exponent in exponents:
            spec = _make_spec(formulation, kernel, feature_scale=10.0**exponent, relative_C=3)
            yield VectorSpec(f"features-1e{exponent}", _SCALE_FAULT, spec)
    if formulation.task == "regression":
        for exponent in (1, 3):
            spec = _make_spec(formulation, next(kernel_rotation), target_scale=10.0**exponent)
            yield VectorSpec(f"targets-1e{exponent}", _SCALE_FAULT, spec)
