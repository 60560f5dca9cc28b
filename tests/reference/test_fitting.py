"""`fit_model`: the order and the time limits of its solves, and the layout of its result."""

import functools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from svmqp import InputError, kernels
from svmqp.base.deadline import Deadline
from svmqp.core.multiclass import split_multiclass
from svmqp.core.training_data import TrainingData
from svmqp.reference import fitting
from svmqp.reference.fitting import FitSettings, fit_model

GENERATOR = np.random.default_rng(0)
X = GENERATOR.normal(size=(40, 4))
LABELS = (X + GENERATOR.normal(size=(40, 4))).argmax(axis=1)
PARAMETERS = {"formulation": "c-svc", "kernel": kernels.Linear()}
SEQUENTIAL = FitSettings(allow_batching=False, keep_w=True)


def split_classes(class_weights=None, first_is_positive=False):
    training = TrainingData.from_arrays("classification", X, LABELS)
    return split_multiclass(training, PARAMETERS, "ovo", class_weights, first_is_positive=first_is_positive)


def ignore_optimum(subproblem, optimum):
    pass


@pytest.mark.parametrize("class_weights", [None, np.array([1.0, 0, 0, 2])])
def test_fit_model_layout_is_independent_of_pair_orientation(class_weights):
    expected = fit_model(split_classes(class_weights, first_is_positive=True), SEQUENTIAL, ignore_optimum)

    model = fit_model(split_classes(class_weights), SEQUENTIAL, ignore_optimum)

    support = model.find_support_vectors()
    expected_support = expected.find_support_vectors()
    assert_array_equal(support.rows, expected_support.rows)
    assert_allclose(support.dual_coef, expected_support.dual_coef, atol=1e-5)
    assert_allclose(model.build_biases(), expected.build_biases(), atol=1e-5)
    assert_allclose(model.build_weight_matrix(), expected.build_weight_matrix(), atol=1e-5)
    assert_allclose(model.build_slacks(), expected.build_slacks(), atol=1e-5)


def test_fit_model_zero_weight_class_solves_only_other_pairs_in_order():
    names = []

    model = fit_model(
        split_classes(np.array([1.0, 0, 1, 1])),
        FitSettings(),
        lambda subproblem, _: names.append(subproblem.name),
    )

    assert names == ["0 vs 2", "0 vs 3", "2 vs 3"]
    # These are the pairs (0, 1), (1, 2) and (1, 3), where f > 0 means the earlier class.
    assert model.build_biases()[[0, 3, 4]].tolist() == [1, -1, -1]


def test_fit_model_one_class_with_weight_raises():
    with pytest.raises(InputError, match="at most one class has a positive weight"):
        fit_model(split_classes(np.array([0.0, 0, 1, 0])), FitSettings(), ignore_optimum)


@pytest.mark.parametrize(
    ("share_time_limit", "expected_limits"), [(False, [250] * 6), (True, [250, 150, 50, 1e-3, 1e-3, 1e-3])]
)
def test_fit_model_time_limit_applies_per_pair_or_in_total(monkeypatch, share_time_limit, expected_limits):
    time_limits = []
    original_solve = fitting.driver.solve

    def solve_without_limit(*arguments, time_limit, **options):
        time_limits.append(time_limit)
        return original_solve(*arguments, **options)

    # By this clock each solve takes 100 seconds.
    monkeypatch.setattr(
        fitting, "Deadline", functools.partial(Deadline, clock=lambda: 100 * len(time_limits))
    )
    monkeypatch.setattr(fitting.driver, "solve", solve_without_limit)
    settings = FitSettings(time_limit=250, share_time_limit=share_time_limit, allow_batching=False)

    fit_model(split_classes(), settings, ignore_optimum)

    assert time_limits == expected_limits
