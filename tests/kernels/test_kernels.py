import math
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics import pairwise

from svmqp import InputError, LimitError, kernels
from svmqp.kernels import RBF, BSpline, Fourier, Laplacian, Linear, Polynomial, Sigmoid, TensorProduct

RANDOM = np.random.default_rng(0)
X, Z = (RANDOM.normal(size=(rows, 3)) * (RANDOM.random((rows, 3)) < 0.7) for rows in (7, 5))


def evaluate_dirichlet(t, degree):
    return math.sin((degree + 0.5) * t) / math.sin(t / 2) if t else 2 * degree + 1


def evaluate_cubic_spline(t):
    return (max(2 - abs(t), 0) ** 3 - 4 * max(1 - abs(t), 0) ** 3) / 6


FORMULAS = [
    (Linear(), lambda x, z: x @ z),
    (Polynomial(gamma=0.5, coef0=2, degree=4), lambda x, z: (x @ z / 2 + 2) ** 4),
    (Polynomial(degree=0), lambda x, z: 1),
    (RBF(0.3), lambda x, z: math.exp(-0.3 * math.dist(x, z) ** 2)),
    (Laplacian(0.3), lambda x, z: math.exp(-0.3 * abs(x - z).sum())),
    (Laplacian(0.3, norm=2), lambda x, z: math.exp(-0.3 * math.dist(x, z))),
    (Sigmoid(0.3, -1), lambda x, z: math.tanh(0.3 * x @ z - 1)),
    (Fourier(2), lambda x, z: math.prod(evaluate_dirichlet(t, 2) for t in x - z)),
    (BSpline(1), lambda x, z: math.prod(max(1 - abs(t), 0) for t in x - z)),
    (BSpline(3), lambda x, z: math.prod(map(evaluate_cubic_spline, x - z))),
    (1 + np.float64(2) * Linear() * Linear() + Linear(), lambda x, z: 1 + 2 * (x @ z) ** 2 + x @ z),
    (TensorProduct([Linear(), Linear()], [[0, 2], [1]]), lambda x, z: (x[::2] @ z[::2]) * x[1] * z[1]),
]
PYTHON_FORMULAS = [
    (kernels.Scaled(Linear(), lambda x: x[0] + 1), lambda x, z: (x[0] + 1) * (x @ z) * (z[0] + 1)),
    (kernels.Function(lambda A, B: 3 * A @ B.T), lambda x, z: 3 * x @ z),
]


@pytest.mark.parametrize(("kernel", "formula"), FORMULAS + PYTHON_FORMULAS)
@pytest.mark.parametrize("x_type", [np.array, sparse.csr_array])
@pytest.mark.parametrize("z_type", [np.array, sparse.csr_array])
def test_kernel_matches_formula(kernel, formula, x_type, z_type):
    gram = kernel(x_type(X), z_type(Z))
    assert type(gram) is np.ndarray
    assert_allclose(gram, [[formula(x, z) for z in Z] for x in X], rtol=1e-12, atol=1e-13)
    assert_allclose(kernel.compute_diagonal(x_type(X)), [formula(x, x) for x in X], rtol=1e-12)


@pytest.mark.parametrize("kernel", [kernel for kernel, _ in FORMULAS])
def test_kernel_document_round_trips(kernel):
    assert kernels.from_dict(kernel.to_dict()) == kernel


@pytest.mark.parametrize("matrix_type", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    "kernel", [Linear(), Polynomial(gamma=0.1, coef0=1), RBF(0.01), Laplacian(0.01), Sigmoid(0.01, 1)]
)
def test_kernel_matches_sklearn_on_large_matrix(kernel, matrix_type):
    matrix = np.random.default_rng(1).normal(size=(330, 100))
    parameters = {key: value for key, value in kernel.to_dict().items() if key not in ("name", "norm")}
    expected = pairwise.pairwise_kernels(matrix, metric=kernel.name, **parameters)
    assert_allclose(kernel(matrix_type(matrix)), expected, rtol=1e-11, atol=1e-11)


@pytest.mark.parametrize("matrix_type", [np.array, sparse.csr_array])
def test_rbf_far_from_origin_stays_accurate(matrix_type):
    near = np.random.default_rng(2).integers(3, size=(330, 100)).astype(float)
    far = near.copy()
    far[:165, 0] += 1e9
    assert_allclose(RBF(0.01)(matrix_type(far))[:165, :165], RBF(0.01)(near[:165]), rtol=1e-12)


def test_laplacian_wide_sparse_rows_use_bounded_memory():
    wide = sparse.eye_array(6000, format="csr")
    Laplacian()(wide[:1])
    tracemalloc.start()
    blocks = Laplacian()(wide, wide[:2]), Laplacian()(wide[:2], wide).T
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000 * 6000 * 8 / 4
    for block in blocks:
        assert_allclose(block, np.where(np.eye(6000, 2), 1, math.exp(-2)))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: RBF(0), "gamma must be greater than 0"),
        (lambda: RBF("scale"), "gamma must be a number"),
        (lambda: Sigmoid(coef0=math.nan), "coef0 must be finite"),
        (lambda: Polynomial(degree=2.5), "degree must be an integer"),
        (lambda: Polynomial(degree=10**6), "degree must be an integer"),
        (lambda: Laplacian(norm=3), "norm must be"),
        (lambda: BSpline(2), "must be odd"),
        (lambda: -1 * Linear(), "must be at least 0"),
        (lambda: Linear() + kernels.Precomputed(), "cannot be built from"),
        (lambda: kernels.Sum([]), "non-empty list"),
        (lambda: kernels.Scaled(Linear(), 3), "g must be a function"),
        (lambda: TensorProduct([Linear()], [0]), "one non-empty list of columns"),
        (lambda: TensorProduct([Linear()], [[3]])(X), "names column 3"),
        (lambda: Linear()(X, Z[:, :2]), "X has 3 features and Z has 2"),
        (lambda: kernels.Precomputed()(X), "no formula"),
        (lambda: kernels.Function(lambda A, B: 1.0)(X), "one value for each pair"),
        (lambda: kernels.from_dict([]), "must look like"),
    ],
)
def test_kernel_invalid_argument_names_cause(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_from_dict_enforces_size_and_depth_limits():
    document = {"name": "linear"}
    with pytest.raises(LimitError, match="parts of a kernel"):
        kernels.from_dict({"name": "sum", "kernels": [document] * 1000})
    for _ in range(5000):
        document = {"name": "sum", "kernels": [document]}
    with pytest.raises(LimitError, match="nesting"):
        kernels.from_dict(document)


def test_operators_enforce_document_depth_limit():
    kernel = kernels.Linear()
    with pytest.raises(InputError, match="nesting of a kernel"):
        for _ in range(20):
            kernel = kernel * kernels.Linear() + kernels.Linear()
            assert kernels.from_dict(kernel.to_dict()) == kernel
            built = kernel
    assert built == kernel
