"""Build problem specs that stay within a solver's declared capabilities."""

import itertools
from typing import Any

from svmqp.core.formulations import FORMULATIONS
from svmqp.harness import SolverCapabilities
from svmqp.suite.generation.corner_cases import CORNERS
from svmqp.suite.generation.problems import KERNELS, VARIANTS, ProblemSpec
from svmqp.suite.generation.random_source import RandomSource

_COMMON_KERNELS = ("linear", "poly", "rbf")
_COMBINED_KERNELS = ("sum", "product", "tensor")
_COMBINED_KERNEL_OPERANDS = {"rbf", "poly"}
_MAX_ROTATION_START = 59


class SpecBuilder:
    """Builds the specs of one formulation for one solver.

    Attributes
    ----------
    kernels : list of str
        The declared kernels that can be generated.
    main_kernels : list of str
        The kernels that get most of the problems: the declared ones among linear, poly and rbf, or else
        the first of `kernels`.
    other_kernels : list of str
        The rest of `kernels`.
    features : list of str
        The declared features that a spec of this formulation can use.
    """

    def __init__(self, capabilities: SolverCapabilities, formulation: str, random: RandomSource) -> None:
        self.capabilities = capabilities
        self.formulation = FORMULATIONS[formulation]
        self.random = random
        self.kernels = _select_kernels(capabilities)
        self.main_kernels = [name for name in self.kernels if name in _COMMON_KERNELS] or self.kernels[:1]
        self.other_kernels = [name for name in self.kernels if name not in self.main_kernels]
        self.features = _select_features(capabilities, self.formulation.has_variants)
        self._rotation = itertools.count(random.draw_integer(0, _MAX_ROTATION_START))

    @property
    def main_kernel_triple(self) -> list[str]:
        """Each main kernel, repeated as needed to give three problems."""
        return (self.main_kernels * 3)[:3]

    @property
    def weight_features(self) -> list[str]:
        """The feature list ["weights"] if the solver declares weights, and otherwise an empty list."""
        return [name for name in self.features if name == "weights"]

    def build_spec(self, kernel: str | None = None, *features: str, **fields: Any) -> ProblemSpec:
        """Return a spec with these features and `ProblemSpec` fields.

        If `kernel` is None, the main kernels are used in rotation. A solver that lacks the linear loss
        or the free bias gets a loss or a bias mode that it declares.
        """
        used_features = set(features)
        if self._should_use_squared_loss():
            used_features.add("squared")
        has_bias_feature = not used_features.isdisjoint(("bias-none", "bias-penalised"))
        if "free" not in self.capabilities.biases and not has_bias_feature:
            bias = self.random.draw_option(list(self.capabilities.biases))
            used_features.add(f"bias-{bias}")
        kernel = kernel or self.select_next_kernel(self.main_kernels)
        return ProblemSpec(self.formulation.name, kernel, features=frozenset(used_features), **fields)

    def build_small_spec(self, kernel: str | None = None, *features: str, **fields: Any) -> ProblemSpec:
        """Return a spec as `build_spec` does, with 3 to 8 rows."""
        return self.build_spec(kernel, *features, rows=self.random.draw_integer(3, 8), **fields)

    def select_next_kernel(self, kernels: list[str]) -> str:
        """Return one of `kernels`. Successive calls go through them in rotation."""
        return kernels[next(self._rotation) % len(kernels)]

    def filter_corners(self, *corner_ids: str) -> tuple[str, ...]:
        """Return the corner cases among `corner_ids` that exist for this formulation and solver."""
        return tuple(corner_id for corner_id in corner_ids if self._supports_corner(corner_id))

    def _supports_corner(self, corner_id: str) -> bool:
        corner = CORNERS[corner_id]
        return (
            self.formulation.name in corner.formulations
            and corner.feature in (None, *self.features)
            and corner.kernel in (None, *self.kernels)
        )

    def _should_use_squared_loss(self) -> bool:
        losses = self.capabilities.losses
        if "linear" not in losses:
            return True
        if "squared" in losses and self.kernels == ["linear"]:
            # A linear solver has a different algorithm for each loss, so each gets half of every axis.
            return self.random.draw_option((False, True))
        return False


def _select_kernels(capabilities: SolverCapabilities) -> list[str]:
    declared_kernels = set(capabilities.kernels)
    if not declared_kernels.issuperset(_COMBINED_KERNEL_OPERANDS):
        declared_kernels.difference_update(_COMBINED_KERNELS)
    return [name for name in KERNELS if name in declared_kernels]


def _select_features(capabilities: SolverCapabilities, has_variants: bool) -> list[str]:
    features = [name for name in ("weights", "sparse", "labels") if name in capabilities.features]
    if "integer-labels" in capabilities.features:
        features.append("labels")
    if has_variants:
        features += [name for name in VARIANTS if name in capabilities.features]
    return features
