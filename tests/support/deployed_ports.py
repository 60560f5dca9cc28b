"""Small fitted pipelines, and helpers to verify a port of one."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, OneClassSVM

from svmqp import verify_model
from tests.support.model_data import make_sample_data

TRAINING_ROW_COUNT = 50


class FittedCase(NamedTuple):
    """A model with its 50 training rows and 30 test rows."""

    model: Any
    X: Any
    y: Any
    X_test: Any

    def verify(self, deployed, **options):
        return verify_model(self.model, self.X, self.y, X_test=self.X_test, deployed=deployed, **options)

    def compute_values(self, X):
        """Return the decision values, or a regressor's predictions."""
        return getattr(self.model, "decision_function", self.model.predict)(X)

    def refit(self, model):
        return self._replace(model=model.fit(self.X, self.y))


@cache
def fit_case(task):
    """Return a pipeline for "binary", "multiclass", "regression" or "one-class", on unscaled features."""
    data = make_sample_data()
    X = data.X * [1, 2, 0.5, 1.5] + [1, -1, 0.5, 0]
    svm, y = {
        "binary": (SVC(class_weight={"no": 3}), np.where(data.binary_labels == 3, "no", "yes")),
        "multiclass": (SVC(decision_function_shape="ovo"), data.multiclass_labels),
        "regression": (SVR(), data.targets),
        "one-class": (OneClassSVM(nu=0.3), data.targets),
    }[task]
    case = FittedCase(None, X[:TRAINING_ROW_COUNT], y[:TRAINING_ROW_COUNT], X[TRAINING_ROW_COUNT:])
    return case.refit(make_pipeline(StandardScaler(), svm))


def get_port_faults(report):
    """Return the likely causes of a difference of the deployed outputs."""
    return [finding.figures["fault"] for finding in report.findings if "fault" in finding.figures]
