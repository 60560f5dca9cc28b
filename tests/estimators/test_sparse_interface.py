"""After a sparse fit, attribute types follow the `sparse_interface` setting of scikit-learn."""

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import svm

import svmqp

X = np.random.default_rng(0).normal(size=(30, 3))
LABELS = np.arange(30) % 3
KERNEL_CASES = [
    ("SVC", LABELS),
    ("SVC", LABELS > 0),
    ("NuSVC", X.argmax(axis=1)),
    ("SVR", LABELS),
    ("NuSVR", LABELS),
    ("OneClassSVM", None),
]
each_interface = pytest.mark.parametrize("interface", ["sparray", "spmatrix"])


def get_attribute_types(estimator):
    return [type(estimator.coef_), type(estimator.dual_coef_), type(estimator.support_vectors_)]


@each_interface
@pytest.mark.parametrize("input_type", [sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize(("name", "y"), KERNEL_CASES)
def test_sparse_fit_attribute_types_match_sklearn(name, y, input_type, interface):
    rows = input_type(X + 2)
    with sklearn.config_context(sparse_interface=interface):
        estimator = getattr(svmqp, name)(kernel="linear").fit(rows, y)
        expected_types = get_attribute_types(getattr(svm, name)(kernel="linear").fit(rows, y))

    assert get_attribute_types(estimator) == expected_types
    assert get_attribute_types(estimator.to_sklearn()) == expected_types


@each_interface
@pytest.mark.parametrize("name", ["LinearSVC", "LinearSVR"])
def test_linear_estimator_sparse_fit_has_dense_coef(name, interface):
    with sklearn.config_context(sparse_interface=interface):
        estimator = getattr(svmqp, name)().fit(sparse.csr_array(X), LABELS)

    assert type(estimator.coef_) is np.ndarray


@each_interface
@pytest.mark.parametrize(("name", "y"), [("SVC", LABELS), ("SVC", LABELS > 0), ("NuSVR", LABELS)])
def test_sparse_fit_coef_equals_dense_fit(name, y, interface):
    estimator_class = getattr(svmqp, name)
    with sklearn.config_context(sparse_interface=interface):
        coef = estimator_class(kernel="linear").fit(sparse.csr_array(X), y).coef_

    assert_allclose(coef.toarray(), estimator_class(kernel="linear").fit(X, y).coef_, atol=1e-4)
