"""Computations on a LIBSVM model file that use LIBSVM's own reader and nothing from svmqp."""

import re
from itertools import combinations
from math import comb

import numpy as np
import pytest
from scipy.spatial.distance import cdist

# LIBSVM's numbers for its formulations. The smaller ones are C-SVC and nu-SVC, the larger ones regression.
_ONE_CLASS_TYPE = 2


def compute_class_probabilities(path, decision_values, class_count):
    """Apply Platt's sigmoid to each pair's f, and couple the results by Wu, Lin and Weng's second method."""
    text = path.read_text()
    slopes = np.array(re.search("probA (.*)", text)[1].split(), float)
    offsets = np.array(re.search("probB (.*)", text)[1].split(), float)
    pair_probabilities = (1 / (1 + np.exp(slopes * decision_values + offsets))).clip(1e-7, 1 - 1e-7)
    return np.array([_couple_probabilities(row, class_count) for row in pair_probabilities])


def _couple_probabilities(pair_probabilities, class_count):
    r = np.zeros((class_count, class_count))
    for (i, j), probability in zip(combinations(range(class_count), 2), pair_probabilities, strict=True):
        r[i, j] = probability
        r[j, i] = 1 - probability
    Q = np.diag((r**2).sum(axis=0)) - r * r.T
    ones = np.ones((class_count, 1))
    return np.linalg.solve(np.block([[Q, ones], [ones.T, 0]]), np.eye(class_count + 1)[-1])[:-1]


def compute_kkt_violations(path, X, y, parameters):
    """Return the largest KKT violation of each binary problem. `parameters` holds C, nu or epsilon."""
    svmutil = pytest.importorskip("libsvm.svmutil", reason="libsvm-official is not installed")
    model = svmutil.svm_load_model(str(path))
    first_index = 0 if any(0 in vector for vector in model.get_SV()) else 1
    values = _compute_decision_values(svmutil, model, X, first_index)
    labels = model.get_labels() if model.get_svm_type() < _ONE_CLASS_TYPE else []
    coefficients = _assign_coefficients(model, X, y, labels, first_index)
    if labels:
        return _compute_pair_violations(coefficients, values, y, labels, parameters)
    if model.get_svm_type() == _ONE_CLASS_TYPE:
        return [_compute_max_violation(coefficients[:, 0], 1, -values[:, 0])]
    return [_compute_regression_violation(coefficients[:, 0], y - values[:, 0], parameters)]


def _compute_decision_values(svmutil, model, X, first_index):
    # svmutil.svm_predict allocates only one value for a multiclass nu-SVC, so the C function is called.
    values = np.zeros((len(X), comb(model.nr_class, 2)))
    for row, row_values in zip(X.tolist(), values, strict=True):
        features = {column + first_index: value for column, value in enumerate(row) if value}
        nodes, _ = svmutil.gen_svm_nodearray(features)
        svmutil.libsvm.svm_predict_values(model, nodes, np.ctypeslib.as_ctypes(row_values))
    return values


def _assign_coefficients(model, X, y, labels, first_index):
    """Return the coefficients by row of X. Each support vector takes the nearest unused row of its class."""
    vectors = np.array(
        [[vector.get(column + first_index, 0) for column in range(X.shape[1])] for vector in model.get_SV()]
    )
    distances = cdist(vectors, X)
    if labels:
        vector_labels = np.repeat(labels, model.nSV[: len(labels)])
        distances += vector_labels[:, None] != y
    coefficients = np.zeros((len(X), len(model.get_sv_coef()[0])))
    for vector_distances, vector_coefficients in zip(distances, model.get_sv_coef(), strict=True):
        row = np.argmin(vector_distances)
        coefficients[row] = vector_coefficients
        distances[:, row] = np.inf
    return coefficients


def _compute_pair_violations(coefficients, values, y, labels, parameters):
    violations = []
    for column, (i, j) in enumerate(combinations(range(len(labels)), 2)):
        is_first = y == labels[i]
        is_second = y == labels[j]
        alpha = abs(np.concatenate([coefficients[is_first, j - 1], coefficients[is_second, i]]))
        shortfall = 1 - np.concatenate([values[is_first, column], -values[is_second, column]])
        upper_bound = parameters.get("C") or alpha.sum() / (parameters["nu"] * len(alpha))
        violations.append(_compute_max_violation(alpha, upper_bound, shortfall))
    return violations


def _compute_regression_violation(coef, residuals, parameters):
    """For C = 1. nu-SVR chooses its own ε, so take the smallest that covers every row below the bound."""
    epsilon = parameters.get("epsilon", abs(residuals[abs(coef) < 1]).max(initial=0))
    return max(
        _compute_max_violation((sign * coef).clip(0), 1, sign * residuals - epsilon) for sign in (1, -1)
    )


def _compute_max_violation(alpha, upper_bound, shortfall):
    """A positive shortfall requires α at its upper bound, and a negative one requires α = 0."""
    is_below_bound = alpha < upper_bound * (1 - 1e-6)
    return max(shortfall[is_below_bound].max(initial=0), (-shortfall[alpha > 0]).max(initial=0))
