"""The Mercer check separates indefinite kernels from semidefinite ones with rounded entries."""

import numpy as np
import pytest

import svmqp
from svmqp import Problem, kernels, proof
from svmqp.proof.interval import to_rationals
from svmqp.proof.semidefinite import KernelNorm, bound_new_row_norms, is_psd_by_elimination

X = np.random.default_rng(0).normal(size=(25, 2))
LABELS = np.where(X[:, 0] * X[:, 1] > 0, 1, -1)
each_indefinite_kernel = pytest.mark.parametrize(
    "kernel",
    [kernels.Sigmoid(1, -1), kernels.Polynomial(coef0=-1, degree=2), lambda A, B: abs(A[:, :1] - B[:, 0])],
)


def make_precomputed_problem(gram, weights=None):
    return Problem.one_class(gram, kernel="precomputed", weights=weights)


def check_gram(gram, weights=None):
    return proof.mercer(make_precomputed_problem(gram, weights))


def test_mercer_semidefinite_formula_needs_no_shift():
    problem = Problem.one_class(X, kernel=kernels.RBF(1) + kernels.Linear())

    assert proof.mercer(problem) == proof.MercerResult(True)


@each_indefinite_kernel
def test_mercer_indefinite_kernel_returns_witness(kernel):
    problem = Problem.svc(X, LABELS, kernel=kernel)

    result = proof.mercer(problem)

    assert result.valid is False
    assert result.witness @ problem.gram() @ result.witness < 0


@each_indefinite_kernel
@pytest.mark.parametrize("method", ["smo", "dual", "primal"])
def test_solve_indefinite_kernel_is_only_stationary(kernel, method):
    optimum = svmqp.solve(Problem.svc(X, LABELS, kernel=kernel), method)

    assert (optimum.status, optimum.upper) == ("stationary", np.inf)


def test_mercer_small_negative_eigenvalue_is_indefinite():
    basis = np.linalg.qr(np.random.default_rng(1).normal(size=(6, 6)))[0]
    gram = basis @ np.diag([3, 2, 1, 1, 1, -1e-8]) @ basis.T

    assert proof.mercer(Problem.svr(gram, np.zeros(6), kernel="precomputed", bias="none")).valid is False


@pytest.mark.parametrize("first_diagonal", [1, 1e9])
def test_mercer_negative_minor_outside_sample_is_indefinite(first_diagonal):
    gram = np.eye(400)
    gram[0, 0] = first_diagonal
    gram[1, 3] = 1.5
    gram[3, 1] = 1.5

    assert check_gram(gram).valid is False


@pytest.mark.parametrize("last_diagonal", [1e6, 1e12, 1e30])
@pytest.mark.parametrize("last_weight", [0, 1])
def test_mercer_negative_minor_beside_large_row_is_indefinite(last_diagonal, last_weight):
    gram = np.array([[1, 3, 0], [3, 1, 0], [0, 0, last_diagonal]])

    assert check_gram(gram, weights=[1, 1, last_weight]).valid is False


def test_mercer_zero_diagonal_with_nonzero_entry_is_indefinite():
    assert check_gram(np.array([[0, 1e-20], [1e-20, 0]])).valid is False


def test_mercer_zero_matrix_is_valid():
    assert check_gram(np.zeros((2, 2))).valid


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_mercer_rounded_low_rank_gram_returns_sufficient_shift(dtype):
    problem = make_precomputed_problem((X @ X.T).astype(dtype))

    result = proof.mercer(problem)

    assert result.valid
    assert 0 < result.shift < 1000 * np.finfo(dtype).eps
    assert not is_psd_by_elimination(problem, np.arange(25), 0.0, proof.EXACT)
    assert is_psd_by_elimination(problem, np.arange(25), -result.shift, proof.EXACT)


def test_mercer_exact_singular_integer_gram_needs_no_shift():
    integers = np.round(3 * X)
    problem = make_precomputed_problem(integers @ integers.T)

    assert proof.mercer(problem, proof.EXACT) == proof.MercerResult(True)


@pytest.mark.parametrize("number_format", ["%.6f", "%.6g", "%.10f"])
def test_mercer_text_rounding_of_small_rows_is_valid(number_format):
    rows = np.random.default_rng(3).normal(size=(200, 2)) * np.geomspace(1e-3, 1, 200)[:, None]

    assert check_gram(np.char.mod(number_format, rows @ rows.T).astype(float)).valid


def test_mercer_centering_error_of_central_row_is_valid():
    rows = np.vstack([X, -X, [0, 0]])
    centering = np.eye(51) - 1 / 51

    assert check_gram(centering @ (rows @ rows.T + 1) @ centering).valid


def test_mercer_indefinite_weightless_row_is_excluded():
    result = check_gram(np.array([[1.0, 0, 3], [0, 1, 0], [3, 0, 1]]), weights=[1, 1, 0])

    assert result.valid
    assert result.excluded_rows.tolist() == [False, False, True]
    assert result.restrict_to_coef(np.array([1.0, 1, 0])).valid
    assert not result.restrict_to_coef(np.array([1.0, 0, -1])).valid


def test_mercer_harmless_weightless_row_is_included():
    assert check_gram(np.eye(3), weights=[1, 1, 0]).excluded_rows is False


def check_large_rbf_gram(gamma):
    """Return the results of counting roundings in float64, and of computing the residual in double-double."""
    problem = make_precomputed_problem(kernels.RBF(gamma)(np.random.default_rng(4).normal(size=(700, 3))))
    return proof.mercer(problem, proof.FLOAT64), proof.mercer(problem, proof.DOUBLE_DOUBLE_SUMS)


def test_mercer_large_singular_gram_doubled_reduces_shift():
    float64_result, doubled_result = check_large_rbf_gram(0.01)

    assert float64_result.valid
    assert doubled_result.valid
    assert 0 < doubled_result.shift < float64_result.shift < 1e-10


def test_mercer_large_definite_gram_needs_no_shift():
    float64_result, doubled_result = check_large_rbf_gram(300)

    assert float64_result.valid
    assert doubled_result.valid
    assert float64_result.shift == 0


@pytest.mark.parametrize("is_precomputed", [True, False])
def test_new_row_norms_bound_value_of_any_direction(is_precomputed):
    rng = np.random.default_rng(5)
    kernel = kernels.Polynomial(degree=2)
    new_rows = rng.normal(size=(5, 2))
    values = kernel(new_rows, X)
    if is_precomputed:
        values[4] += rng.normal(size=25)  # outside the range of the Gram matrix
        problem = make_precomputed_problem(kernel(X))
    else:  # a negative coef0 requires the Mercer check
        problem = Problem.one_class(X, kernel=kernels.Polynomial(coef0=-1e-30, degree=2))

    norm = KernelNorm(proof.mercer(problem), 2 * proof.mercer(problem).shift)

    norms, residual_norms = bound_new_row_norms(problem, values if is_precomputed else new_rows, norm)

    assert np.allclose(norms[:4], np.sqrt(kernel.compute_diagonal(new_rows[:4])), rtol=1e-3)
    assert residual_norms[:4].max() < 1e-9
    shifted_gram = to_rationals(problem.gram()) + to_rationals(np.eye(25) * norm.shifts)
    for direction in (*np.linalg.eigh(problem.gram())[1].T, *values):
        kernel_norm = float(to_rationals(direction) @ shifted_gram @ to_rationals(direction)) ** 0.5
        bounds = norms * kernel_norm + residual_norms * np.linalg.norm(direction)
        assert np.all(abs(values @ direction) <= bounds)
