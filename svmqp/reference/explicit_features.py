"""Whether a kernel has few enough explicit features to refine its solution in w."""

from svmqp.core import Problem
from svmqp.proof import feature_map, formulas

_MAX_FEATURE_ENTRIES = 20_000_000  # rows × features


def count_explicit_features(problem: Problem) -> int | None:
    """Return the number of explicit features, or None if there are too many or the kernel has none."""
    feature_count = feature_map.count_monomials(problem.kernel, problem.X, _MAX_FEATURE_ENTRIES)
    # With more features than this, the linear systems of crossover are smaller than those in w.
    max_count = min(problem.n, max(problem.n // 5, 300), 1_000)
    if feature_count and feature_count <= max_count and formulas.is_psd_by_formula(problem):
        return feature_count
    return None


def has_exact_features(problem: Problem) -> bool:
    """Return whether the table of explicit features is also small enough for exact arithmetic."""
    return bool(count_explicit_features(problem) and feature_map.count_monomials(problem.kernel, problem.X))
