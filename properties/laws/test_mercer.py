"""A valid kernel's Gram matrix is symmetric and positive semidefinite, and so is that of a composite."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from properties.laws.assertions import expect_violation
from svmqp import Problem, kernels, proof

gammas = st.floats(0.01, 10)
BASIC_KERNELS = {
    "linear": st.just(kernels.Linear()),
    "poly": st.builds(kernels.Polynomial, gamma=gammas, coef0=st.floats(0, 3), degree=st.integers(0, 5)),
    "rbf": st.builds(kernels.RBF, gammas),
    "laplacian": st.builds(kernels.Laplacian, gammas, st.sampled_from([1, 2])),
    "fourier": st.builds(kernels.Fourier, st.integers(1, 6)),
    "bspline": st.builds(kernels.BSpline, st.sampled_from([1, 3, 5, 7])),
}
basic_kernels = st.one_of(*BASIC_KERNELS.values())
factors = st.floats(0, 5)
COMPOSITE_KERNELS = {
    "sum": st.builds(lambda k1, k2, a, b: a * k1 + b * k2, basic_kernels, basic_kernels, factors, factors),
    "product": st.builds(lambda k1, k2: k1 * k2, basic_kernels, basic_kernels),
    "tensor": st.builds(
        lambda k1, k2: kernels.TensorProduct([k1, k2], [[0], [1, 2]]), basic_kernels, basic_kernels
    ),
    "scaled": st.builds(kernels.Scaled, basic_kernels, st.sampled_from([np.sum, lambda x: np.cos(x[0])])),
    "nested": st.builds(lambda k1, k2, k3: (k1 + 1) * (k2 + k3), basic_kernels, basic_kernels, basic_kernels),
}
VALID_KERNELS = BASIC_KERNELS | COMPOSITE_KERNELS
INDEFINITE_KERNELS = {
    "sigmoid": kernels.Sigmoid(1, -1),
    "negative coef0": kernels.Polynomial(coef0=-1, degree=2),
    "difference of kernels": kernels.Function(lambda X, Z: kernels.RBF(0.1)(X, Z) - kernels.RBF(1)(X, Z) / 2),
    "B-spline of even degree": kernels.Function(lambda X, Z: (np.abs(X - Z.T) <= 0.5).astype(float)),
}

feature_values = st.integers(-300, 300).map(lambda hundredths: hundredths / 100)
feature_matrices = st.integers(2, 12).flatmap(
    lambda row_count: arrays(float, (row_count, 3), elements=feature_values, fill=st.nothing())
)


def assert_positive_semidefinite(K):
    tolerance = 1e-12 * np.abs(K).max() + 1e-300
    assert np.abs(K - K.T).max() <= tolerance
    assert np.linalg.eigvalsh(K)[0] >= -tolerance


def make_indefinite_problem(kernel_name):
    return Problem.one_class(np.arange(6)[:, None] / 2, kernel=INDEFINITE_KERNELS[kernel_name])


@pytest.mark.parametrize("kernel_name", VALID_KERNELS)
@given(data=st.data(), X=feature_matrices)
def test_gram_matrix_of_valid_kernel_is_positive_semidefinite(kernel_name, data, X):
    problem = Problem.one_class(X, kernel=data.draw(VALID_KERNELS[kernel_name]))

    assert_positive_semidefinite(problem.gram())
    assert proof.mercer(problem).valid
    assert proof.mercer(problem.to_precomputed()).valid is not False


@pytest.mark.parametrize("kernel_name", INDEFINITE_KERNELS)
def test_positive_semidefinite_rejects_indefinite_kernel(kernel_name):
    K = make_indefinite_problem(kernel_name).gram()
    with expect_violation():
        assert_positive_semidefinite(K)


@pytest.mark.parametrize("kernel_name", INDEFINITE_KERNELS)
def test_mercer_witness_of_indefinite_kernel_has_negative_curvature(kernel_name):
    problem = make_indefinite_problem(kernel_name)

    witness = proof.mercer(problem).witness

    assert witness @ problem.gram() @ witness < 0
