"""Remove each error term of the proof in turn, in a copy of the repository, and check that a test fails.

    python -m properties.campaigns.proof_mutations [NAME ...]

Each mutation names a test that kills it, and all the proof's tests run only if that one passes. A mutation
without a test removes a term that the derivation needs, but that is smaller than the margin of the other
terms, so that no input exposes it. It runs only if named. docs/rounding.md gives the reason for each.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parents[2]
ALL_PROOF_TESTS = ["tests/proof", "properties/campaigns/test_proof_bounds.py"]


class Mutation(NamedTuple):
    """Replace `code` by `replacement` in svmqp/proof/`module`.py. `test_id` is a pytest node id, or None."""

    name: str
    module: str
    code: str
    replacement: str
    test_id: str | None

    @property
    def path(self):
        return Path("svmqp", "proof", f"{self.module}.py")


INTERVAL_TESTS = "tests/proof/test_interval.py::test_"
PRODUCT_TESTS = "tests/proof/test_products.py::test_"
BOUND_TESTS = "tests/proof/test_bounds.py::test_"
ERROR_BOUND_TESTS = "tests/proof/test_error_bounds.py::test_"
EIGENVALUE_TESTS = "tests/proof/test_eigenvalues.py::test_"
ROUNDED_GRAM_TESTS = "tests/proof/test_rounded_gram.py::test_"

INTERVAL_OPERATORS_TEST = f"{INTERVAL_TESTS}operator_extreme_values_encloses_exact_result"
SHORT_SUM_TEST = f"{INTERVAL_TESTS}sum_short_array_encloses_exact_result"
LIBRARY_ERROR_TEST = f"{INTERVAL_TESTS}library_error_of_four_ulps_is_enclosed"
FEATURE_SUMS_TEST = f"{INTERVAL_TESTS}feature_sums_enclose_exact_result"
FLOAT_PRODUCTS_TEST = f"{PRODUCT_TESTS}float_products_enclose_exact_result"
PAIRED_PRODUCTS_TEST = f"{PRODUCT_TESTS}paired_products_enclose_exact_result"
HARD_TUBE_TEST = f"{BOUND_TESTS}upper_bound_outside_hard_tube_covers_optimum"
DISTANT_MAXIMUM_TEST = f"{BOUND_TESTS}upper_bound_under_shift_covers_distant_maximum"
MINIMAL_SHIFT_TEST = f"{BOUND_TESTS}upper_bound_minimal_shift_holds_from_distant_candidate"
INDEFINITE_DUAL_TEST = f"{BOUND_TESTS}dual_bound_indefinite_gram_covers_off_diagonal_entries"
NOISY_CANDIDATE_TEST = f"{ERROR_BOUND_TESTS}error_bounds_noisy_candidate_contain_optimum"
UNTRUSTED_FACTOR_TEST = f"{EIGENVALUE_TESTS}residual_bound_untrusted_factor_holds"
WORST_ROUNDING_TEST = f"{EIGENVALUE_TESTS}counting_bound_worst_product_rounding_holds"
UNTRUSTED_SOLUTION_TEST = f"{EIGENVALUE_TESTS}decompose_columns_untrusted_solution_holds"
KKT_POINTS_TEST = f"{ROUNDED_GRAM_TESTS}bounds_generated_problems_cover_every_kkt_point"
DUPLICATE_SHIFTS_TEST = f"{ROUNDED_GRAM_TESTS}row_shifts_duplicate_rows_make_matrix_semidefinite"
PAIR_BOUNDS_TEST = "tests/proof/test_pair_bounds.py::test_pair_bounds_adversarial_coef_hold"

# For each module: (name, code, replacement, test_id).
# `loops` comes last, because changing it invalidates numba's cache for all later mutations.
_MUTATIONS_BY_MODULE = {
    "interval": [
        ("round down", "np.nextafter(lo, -math.inf)", "lo", INTERVAL_OPERATORS_TEST),
        ("round up", "np.nextafter(hi, math.inf)", "hi", INTERVAL_OPERATORS_TEST),
        ("round scalar down", "math.nextafter(lo, -math.inf)", "lo", SHORT_SUM_TEST),
        ("round scalar up", "math.nextafter(hi, math.inf)", "hi", SHORT_SUM_TEST),
        (
            "long sum's error",
            ", direction * 2 * ((len(values) + 2) * FLOAT64_ROUNDOFF) ** 2 * magnitude",
            "",
            f"{INTERVAL_TESTS}sum_cancelling_past_double_double_is_enclosed",
        ),
        ("library error", "LIBRARY_ERROR = 16 * FLOAT64_ROUNDOFF", "LIBRARY_ERROR = 0", LIBRARY_ERROR_TEST),
        ("library underflow", "abs(lo) + UNDERFLOW_ERROR)", "abs(lo))", LIBRARY_ERROR_TEST),
        (
            "cosine's slope",
            "self.hi - self.lo + LIBRARY_ERROR",
            "LIBRARY_ERROR",
            f"{INTERVAL_TESTS}cos_wide_interval_covers_interior_maximum",
        ),
        ("root rounded up", "+ int(value != 0)", "", f"{INTERVAL_TESTS}rational_sqrt_rounds_up"),
        ("safety factor", "SAFETY_FACTOR = 1.01", "SAFETY_FACTOR = 1.0", None),
    ],
    "arithmetic": [
        (
            "inner product",
            "SAFETY_FACTOR * FLOAT64_ROUNDOFF * (abs(X) @ abs(Z).T) + UNDERFLOW_ERROR",
            "UNDERFLOW_ERROR",
            FEATURE_SUMS_TEST,
        ),
        ("inner product underflow", "abs(Z).T) + UNDERFLOW_ERROR", "abs(Z).T)", FEATURE_SUMS_TEST),
        (
            "distance",
            "SAFETY_FACTOR * FLOAT64_ROUNDOFF * sums + UNDERFLOW_ERROR",
            "UNDERFLOW_ERROR",
            FEATURE_SUMS_TEST,
        ),
        (
            "distance underflow",
            "FLOAT64_ROUNDOFF * sums + UNDERFLOW_ERROR",
            "FLOAT64_ROUNDOFF * sums",
            FEATURE_SUMS_TEST,
        ),
        (
            "vanishing ball",
            "arb(0).union(cutoff.exp())",
            "arb(0)",
            f"{INTERVAL_TESTS}ball_exp_huge_negative_argument_stays_positive",
        ),
    ],
    "sums": [
        (
            "compensated sum",
            "2 * ((term_count + 2) * FLOAT64_ROUNDOFF) ** 2 * accumulator[MAGNITUDE]",
            "0",
            FLOAT_PRODUCTS_TEST,
        ),
        (
            "sum's underflow",
            " + term_count * UNDERFLOW_ERROR",
            "",
            f"{PRODUCT_TESTS}weight_products_underflowing_terms_are_enclosed",
        ),
        (
            "underflow times gamma",
            "UNDERFLOW_ERROR * (2 * feature_count + 4) * (1 + gamma)",
            "0.0",
            FLOAT_PRODUCTS_TEST,
        ),
        (
            "coef0's rounding",
            " + slope * abs(kernel.coef0)",
            "",
            f"{PRODUCT_TESTS}polynomial_high_degree_covers_coef0_rounding",
        ),
        ("doubled coef0's rounding", "slope * abs(kernel.coef0) + ", "", None),
        ("center's norm", " + center_norm", "", FLOAT_PRODUCTS_TEST),
        ("centre's roundings", " + _CENTERING_ROUNDINGS", "", None),
        (
            "overflowing distance",
            " or not is_rbf_overflow_free(kernel.gamma, max_abs_entry)",
            "",
            FLOAT_PRODUCTS_TEST,
        ),
        (
            "rows far from the center",
            "< _MAX_NORM_ERROR",
            "< np.inf",
            f"{PRODUCT_TESTS}rbf_distant_clusters_enclosure_is_narrow",
        ),
        ("width of a kernel value", "+= widths + ", "+= ", FLOAT_PRODUCTS_TEST),
    ],
    "products": [
        ("paired error", " + RationalInterval(-radius, radius)", "", PAIRED_PRODUCTS_TEST),
        (
            "paired remainder",
            " or (to_rationals(low_coef) != remainder).any()",
            "",
            f"{PRODUCT_TESTS}paired_products_have_25_digits",
        ),
    ],
    "bounds": [
        (
            "repair, first order",
            " + (self.repair * self.coef_products.values).sum() * 2.0",
            "",
            NOISY_CANDIDATE_TEST,
        ),
        ("repair, second order", " + self.repair_norm.square()", "", INDEFINITE_DUAL_TEST),
        ("large entries", " + self.mercer.entry_excess", "", INDEFINITE_DUAL_TEST),
        (
            "shift",
            "self._compute_gap_terms(shifts, form)",
            "self._compute_gap_terms(0.0, form)",
            DISTANT_MAXIMUM_TEST,
        ),
        ("balanced sum", "self.balance_coef(self.mercer.anchor)", "self", KKT_POINTS_TEST),
        ("balanced values", "self.bits) * self.excess_sum", "self.bits) * 0.0", KKT_POINTS_TEST),
        ("positive one-class optimum", " and not may_be_positive", "", KKT_POINTS_TEST),
        ("shift against a squared loss", " / curvature", "", MINIMAL_SHIFT_TEST),
        ("shift in the residual", "residuals - beta * shift", "residuals", MINIMAL_SHIFT_TEST),
        (
            "hard margin rescaled",
            "self.objective / margin / margin",
            "self.objective",
            f"{BOUND_TESTS}upper_bound_inside_hard_margin_covers_optimum",
        ),
        ("hard tube, first order", " + (norm_squared * h_squared).sqrt()", "", HARD_TUBE_TEST),
        ("hard tube, second order", " + h_squared * 0.5", "", HARD_TUBE_TEST),
    ],
    "eigenvalues": [
        (
            "Cholesky's residual",
            "abs(difference - (head @ tail.T + tail @ factor.T))",
            "0",
            UNTRUSTED_FACTOR_TEST,
        ),
        ("residual's rounding", " + FLOAT64_ROUNDOFF * abs(difference)", "", None),
        (
            "width of the matrix",
            " + (gram.hi - gram.lo)\n",
            "\n",
            f"{EIGENVALUE_TESTS}residual_bound_wide_enclosure_covers_every_matrix",
        ),
        (
            "shifted diagonal",
            " + FLOAT64_ROUNDOFF * np.abs(shifted.diagonal()).max()",
            "",
            UNTRUSTED_FACTOR_TEST,
        ),
        ("rest's products", "(n + 2) * FLOAT64_ROUNDOFF * tail_norm * (head_norm + factor_norm) +", "", None),
        ("Cholesky's underflow", " + n * n * UNDERFLOW_ERROR", "", UNTRUSTED_FACTOR_TEST),
        ("counted roundings", "(height + 3 + step) * FLOAT64_ROUNDOFF", "0", WORST_ROUNDING_TEST),
        (
            "counted underflow",
            " + n * UNDERFLOW_ERROR * (n + math.sqrt(max_diagonal))",
            "",
            WORST_ROUNDING_TEST,
        ),
        (
            "counted width",
            "2 * _bound_norms(gram.hi - gram.lo, axis=None)",
            "0",
            f"{ROUNDED_GRAM_TESTS}counting_bound_wide_enclosure_covers_every_matrix",
        ),
        ("quick shifted diagonal", "FLOAT64_ROUNDOFF * max_diagonal + ", "", None),
        ("new row: residual", "_bound_norms(values.lo - shifted @ a) + ", "", UNTRUSTED_SOLUTION_TEST),
        (
            "new row: rounding",
            "(n + 3) * FLOAT64_ROUNDOFF * _bound_norms(shifted, None)",
            "0",
            f"{EIGENVALUE_TESTS}decompose_columns_cancelling_product_covers_rounding",
        ),
        (
            "new row: width of the matrix",
            " + _bound_norms(gram.hi - gram.lo, None)",
            "",
            UNTRUSTED_SOLUTION_TEST,
        ),
        (
            "new row: width of the values",
            " + _bound_norms(values.hi - values.lo)",
            "",
            UNTRUSTED_SOLUTION_TEST,
        ),
        (
            "new row: residual in the norm",
            "Interval.from_value(a_norms) * r_norms * 2.0",
            "Interval.from_value(0.0)",
            UNTRUSTED_SOLUTION_TEST,
        ),
    ],
    "semidefinite": [
        (
            "anchor's shift",
            " + shifts[self.anchor.row]",
            "",
            f"{ROUNDED_GRAM_TESTS}feature_norms_with_anchor_include_both_shifts",
        ),
        (
            "duplicates' shift",
            "Interval.from_value(group_shifts) / counts",
            "group_shifts",
            DUPLICATE_SHIFTS_TEST,
        ),
        (
            "duplicates' common shift",
            "Interval.from_value(group_sizes) * common_shift",
            "Interval.from_value(common_shift)",
            DUPLICATE_SHIFTS_TEST,
        ),
        (
            "excluded rows",
            "if (coef[self.excluded_rows] != 0).any():",
            "if False:",
            "tests/proof/test_semidefinite.py::test_mercer_indefinite_weightless_row_is_excluded",
        ),
    ],
    "pair_bounds": [
        ("pairs: error of the norm", "sum_slices(abs(coef) * g_error) + ", "", PAIR_BOUNDS_TEST),
        (
            "pairs: error of the slack",
            "(g_error + 4 * FLOAT64_ROUNDOFF",
            "(4 * FLOAT64_ROUNDOFF",
            PAIR_BOUNDS_TEST,
        ),
        ("pairs: balance", "(1 - shrinkage - sum_error)", "(1 - sum_error)", PAIR_BOUNDS_TEST),
        ("pairs: repair", "np.sqrt(norm_squared) + repair_norm", "np.sqrt(norm_squared)", PAIR_BOUNDS_TEST),
        ("pairs: box", "is_in_box & ", "", PAIR_BOUNDS_TEST),
    ],
    "distances": [
        ("distance of the repair", "_get_upper_endpoint(bounds.repair_norm)", "0.0", NOISY_CANDIDATE_TEST),
        ("balanced distance", "bounds.balance_coef(mercer.anchor)", "bounds", KKT_POINTS_TEST),
        ("balanced distance under a shift", "bounds.balance_coef(anchor)", "bounds", KKT_POINTS_TEST),
        ("every KKT point", "(bounds, 4 * shifts)", "(bounds, shifts)", KKT_POINTS_TEST),
        ("shift in the norm", "2 * shifts, anchor", "0 * shifts, anchor", KKT_POINTS_TEST),
        (
            "repair under a shift",
            "(bounds.repair.square() * shifts).sum()",
            "bounds.repair.sum() * 0.0",
            None,
        ),
        (
            "penalised bias under a shift",
            "abs(bias_mismatch)",
            "bias_mismatch * 0.0",
            f"{ROUNDED_GRAM_TESTS}distance_penalised_bias_covers_coef_outside_box",
        ),
        (
            "hard margin under a shift",
            "upper if 2 * upper < limit else math.inf",
            "upper",
            f"{ROUNDED_GRAM_TESTS}distance_hard_margin_without_kkt_point_is_infinite",
        ),
    ],
    "anchoring": [
        (
            "anchored new row",
            "columns - self._enclose_entries(problem, rows)[:, None]",
            "columns",
            f"{ROUNDED_GRAM_TESTS}new_row_norms_with_anchor_cover_difference_from_anchor",
        ),
    ],
    "error_bounds": [
        ("balanced new row", " * bounds.excess_sum", " * 0.0", KKT_POINTS_TEST),
        ("anchor's value", "values + self._anchor_error", "values", KKT_POINTS_TEST),
        (
            "weights' sums",
            "1 + 2 * (problem.n + 8) * FLOAT64_ROUNDOFF",
            "1",
            f"{ERROR_BOUND_TESTS}optimal_biases_rounded_weight_sums_cover_interval",
        ),
        (
            "weights' underflow",
            "problem.n * UNDERFLOW_ERROR",
            "0",
            f"{ERROR_BOUND_TESTS}optimal_biases_underflowing_multipliers_contain_optimum",
        ),
    ],
    "loops": [
        (
            "round long arrays",
            "bits + (bits >> 63 | 1)",
            "bits",
            f"{INTERVAL_TESTS}round_outward_long_array_matches_nextafter",
        ),
        ("product's low part", "sum_error + fma(a, b, -product)", "sum_error", FLOAT_PRODUCTS_TEST),
        ("sum's low part", "sum_error + fma(a, b, -product)", "fma(a, b, -product)", FLOAT_PRODUCTS_TEST),
        ("exp", "exponent_error + EXP_ERROR", "exponent_error", FLOAT_PRODUCTS_TEST),
        ("rbf exponent", "fma(slope, x_norms[i] + z_norm, floor)", "floor", FLOAT_PRODUCTS_TEST),
        ("rbf exponent by differences", "fma(slope, exponents[i], floor)", "floor", FLOAT_PRODUCTS_TEST),
        ("rbf clamp", "EXP_ERROR, KERNEL_UNDERFLOW)", "EXP_ERROR, 0.0)", FLOAT_PRODUCTS_TEST),
        ("doubled exp", " + DOUBLED_EXP_ERROR", "", FLOAT_PRODUCTS_TEST),
        ("doubled rbf exponent", "fma(slope, exponent, floor)", "floor", None),
        (
            "doubled rbf clamp",
            "relative_errors[i], KERNEL_UNDERFLOW)",
            "relative_errors[i], 0.0)",
            FLOAT_PRODUCTS_TEST,
        ),
        (
            "base's error",
            "fma(FLOAT64_ROUNDOFF, base_bound, base_error)",
            "FLOAT64_ROUNDOFF * base_bound",
            FLOAT_PRODUCTS_TEST,
        ),
        ("base's error in the slope", "abs(base) + base_error", "abs(base)", FLOAT_PRODUCTS_TEST),
        ("power's slope", "errors[i] *= base_bounds[i]", "pass", FLOAT_PRODUCTS_TEST),
        ("power's degree", "degree * fma(FLOAT64_ROUNDOFF", "fma(FLOAT64_ROUNDOFF", FLOAT_PRODUCTS_TEST),
        ("power's rounding", "fma(FLOAT64_ROUNDOFF, base_bound, base_error)", "base_error", None),
        ("power's underflow", "errors[i] + KERNEL_UNDERFLOW", "errors[i]", FLOAT_PRODUCTS_TEST),
        ("doubled base's error propagated", "+ abs(high[i]) * base_error", "", FLOAT_PRODUCTS_TEST),
        (
            "doubled power's error propagated",
            "errors[i] * (abs(base[i]) + base_error) +",
            "",
            FLOAT_PRODUCTS_TEST,
        ),
        (
            "doubled power's rounding",
            "fma(DOUBLED_STEP_ERROR, abs(high[i]), KERNEL_UNDERFLOW)",
            "KERNEL_UNDERFLOW",
            None,
        ),
        (
            "doubled power's underflow",
            "abs(high[i]), KERNEL_UNDERFLOW)",
            "abs(high[i]), 0.0)",
            FLOAT_PRODUCTS_TEST,
        ),
        ("low part of w", "vector[LOW, column] * entry", "0.0", FLOAT_PRODUCTS_TEST),
        ("error of w", "error += vector[ERROR, column] * abs(entry)", "pass", FLOAT_PRODUCTS_TEST),
    ],
}
MUTATIONS = [
    Mutation(name, module, code, replacement, test_id)
    for module, entries in _MUTATIONS_BY_MODULE.items()
    for name, code, replacement, test_id in entries
]


def mutate_source(source, mutation):
    return source.replace(mutation.code, mutation.replacement)


def find_failed_test(test_ids, directory):
    """Run pytest in `directory`, and return its summary line for the first failure, or None."""
    command = [sys.executable, "-m", "pytest", "-xq", "--tb=no", "-rf", "--color=no", *test_ids]
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    if process.returncode == pytest.ExitCode.OK:
        return None
    if process.returncode != pytest.ExitCode.TESTS_FAILED:
        raise RuntimeError(f"pytest exited with {process.returncode}:\n{process.stdout}{process.stderr}")
    return next(line for line in process.stdout.splitlines() if line.startswith("FAILED"))


def find_killing_test(mutation, directory):
    """Apply `mutation` in `directory`, and return the summary line of a test that fails, or None."""
    path = directory / mutation.path
    source = path.read_text(encoding="utf-8")
    path.write_text(mutate_source(source, mutation), encoding="utf-8")
    try:
        if mutation.test_id and (failure := find_failed_test([mutation.test_id], directory)):
            return failure
        return find_failed_test(ALL_PROOF_TESTS, directory)
    finally:
        path.write_text(source, encoding="utf-8")


def select_mutations(names):
    if not names:
        return [mutation for mutation in MUTATIONS if mutation.test_id]
    if unknown_names := set(names) - {mutation.name for mutation in MUTATIONS}:
        sys.exit(f"unknown mutations: {sorted(unknown_names)}")
    return [mutation for mutation in MUTATIONS if mutation.name in names]


def main():
    mutations = select_mutations(sys.argv[1:])
    survivor_count = 0
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory, "repository")
        shutil.copytree(ROOT, directory, ignore=shutil.ignore_patterns(".*"))
        # A test that already fails would appear to kill every mutant.
        if failure := find_failed_test(ALL_PROOF_TESTS, directory):
            sys.exit(f"a test fails without any mutation: {failure}")
        for mutation in mutations:
            failure = find_killing_test(mutation, directory)
            survivor_count += failure is None
            print(f"{mutation.name}: {failure or 'SURVIVED'}", flush=True)
    print(f"{len(mutations) - survivor_count} of {len(mutations)} mutants killed")
    return int(survivor_count > 0)


if __name__ == "__main__":
    sys.exit(main())
