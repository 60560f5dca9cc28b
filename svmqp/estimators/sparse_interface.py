"""The types of the sparse attributes of a fitted estimator."""

import sklearn
from scipy import sparse

from svmqp.base.inputs import Matrix


def convert_to_configured_type(matrix: Matrix) -> Matrix:
    """Return a sparse `matrix` as the CSR class that scikit-learn's `sparse_interface` setting selects."""
    if not sparse.issparse(matrix):
        return matrix
    if sklearn.get_config()["sparse_interface"] == "sparray":
        return sparse.csr_array(matrix)
    return sparse.csr_matrix(matrix)


def convert_to_type_of(template: Matrix, matrix: Matrix) -> Matrix:
    """Return `matrix` as the class of `template` if that is sparse, and otherwise unchanged."""
    if sparse.issparse(template):
        return type(template)(matrix)
    return matrix
