"""The small seeded data set on which the tests of model verification train, and helpers to read reports."""

from typing import NamedTuple

import numpy as np

from svmqp import verify_model


class SampleData(NamedTuple):
    """80 rows of 4 features, with two classes (3, 7), four classes (2, 4, 5, 9) and regression targets."""

    X: np.ndarray
    binary_labels: np.ndarray
    multiclass_labels: np.ndarray
    targets: np.ndarray

    def select(self, target_name):
        """Return X and the field `target_name`."""
        return self.X, getattr(self, target_name)


def make_sample_data():
    """Return the data set. About 15% of the entries of X are 0, so that sparse files omit some."""
    random = np.random.default_rng(5)
    X = random.normal(size=(80, 4)) * (random.random((80, 4)) > 0.15)
    noisy_X = X + 0.6 * random.normal(size=X.shape)
    binary_labels = np.where(noisy_X[:, 0] + noisy_X[:, 1] > 0.3, 3, 7)
    multiclass_labels = np.array([5, 2, 9, 4])[(noisy_X[:, 0] > 0) + 2 * (noisy_X[:, 2] > 0)]
    targets = np.sin(X[:, 0]) + 0.5 * noisy_X[:, 1] + 2
    return SampleData(X, binary_labels, multiclass_labels, targets)


def get_model_status(*arguments, **options):
    """Return the status of `verify_model`, without the search for a failure's cause."""
    return verify_model(*arguments, diagnose=False, **options).status


def get_finding(report, finding_id):
    """Return the first finding of `report` that has this id."""
    return next(finding for finding in report.findings if finding.id == finding_id)
