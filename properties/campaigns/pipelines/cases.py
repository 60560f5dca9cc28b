"""The intact pipelines, each with its data set."""

import warnings
from dataclasses import dataclass
from typing import Any

from sklearn.base import clone, is_outlier_detector
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    BaggingRegressor,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, RobustScaler, StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC, NuSVC, NuSVR, OneClassSVM

from properties.campaigns.pipelines.data import load_split

LINEAR_OPTIONS = {"C": 1, "loss": "squared", "bias": "penalised"}


@dataclass(frozen=True)
class PipelineCase:
    """An unfitted estimator, and how its ONNX export is verified.

    The export is verified as the model, with `graph_options` for what a graph does not record; or as the
    estimator's `deployed=`, if `is_deployed`; or else not at all.
    """

    name: str
    dataset: str
    estimator: Any
    graph_options: dict[str, Any] | None = None
    is_deployed: bool = False

    def fit(self, seed):
        """Return the fitted estimator and its data."""
        split = load_split(self.dataset, seed)
        if is_outlier_detector(self.estimator):
            split = split.drop_targets()
        with warnings.catch_warnings(action="ignore"):
            return clone(self.estimator).fit(split.X, split.y), split


def make_table_pipeline(svm):
    """Return a pipeline that imputes and scales a DataFrame's numbers, and one-hot encodes its strings."""
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include="number")),
        (OneHotEncoder(sparse_output=False, handle_unknown="ignore"), ["sex"]),
    )
    return make_pipeline(columns, svm)


def make_scaled_pipeline(*steps):
    return make_pipeline(StandardScaler(), *steps)


CASES = (
    PipelineCase("binary", "cancer", make_scaled_pipeline(SVC(C=10)), {"C": 10}),
    PipelineCase("binary-unscaled", "svmguide1", SVC(), {"C": 1}),
    PipelineCase("binary-table", "diabetes-severity", make_table_pipeline(SVC()), {"C": 1}),
    PipelineCase("binary-pca", "magic", make_scaled_pipeline(PCA(6), NuSVC(nu=0.5)), {"nu": 0.5}),
    PipelineCase(
        "binary-linear", "cancer", make_pipeline(MinMaxScaler(), LinearSVC(random_state=0)), LINEAR_OPTIONS
    ),
    PipelineCase(
        "binary-search",
        "magic",
        GridSearchCV(make_pipeline(RobustScaler(), SelectKBest(k=6), SVC()), {"svc__C": [1, 10]}, cv=2),
    ),
    PipelineCase("multiclass", "wine", make_pipeline(MinMaxScaler(), SVC(kernel="poly", coef0=1)), {"C": 1}),
    PipelineCase("multiclass-table", "abalone-age", make_table_pipeline(SVC()), {"C": 1}),
    PipelineCase(
        "multiclass-linear", "iris", make_scaled_pipeline(LinearSVC(random_state=0)), LINEAR_OPTIONS
    ),
    PipelineCase("multiclass-digits", "digits", NuSVC(nu=0.3), {"nu": 0.3}),
    PipelineCase("one-vs-one", "iris", make_scaled_pipeline(OneVsOneClassifier(SVC()))),
    PipelineCase("one-vs-rest", "wine", make_scaled_pipeline(OneVsRestClassifier(SVC()))),
    PipelineCase("regression-table", "abalone", make_table_pipeline(SVR(C=10)), {"C": 10, "epsilon": 0.1}),
    PipelineCase("regression-pca", "wine_white", make_scaled_pipeline(PCA(8), NuSVR()), {"C": 1, "nu": 0.5}),
    PipelineCase(
        "regression-target",
        "calhousing",
        TransformedTargetRegressor(make_scaled_pipeline(SVR()), transformer=StandardScaler()),
    ),
    PipelineCase(
        "regression-bagging", "diabetes", make_table_pipeline(BaggingRegressor(SVR(C=100), 3, random_state=0))
    ),
    PipelineCase("one-class", "cancer", make_scaled_pipeline(OneClassSVM(nu=0.2)), {"nu": 0.2}),
    PipelineCase(
        "calibrated", "cancer", make_scaled_pipeline(CalibratedClassifierCV(SVC(), ensemble=False)), {"C": 1}
    ),
    PipelineCase(
        "calibrated-folds", "svmguide1", CalibratedClassifierCV(make_scaled_pipeline(SVC()), cv=3), None, True
    ),
    PipelineCase(
        "calibrated-multiclass",
        "iris",
        CalibratedClassifierCV(make_scaled_pipeline(SVC()), method="isotonic", ensemble=False),
    ),
    PipelineCase(
        "fixed-threshold", "magic", FixedThresholdClassifier(make_scaled_pipeline(SVC()), threshold=0.3)
    ),
    PipelineCase("tuned-threshold", "cancer", TunedThresholdClassifierCV(make_scaled_pipeline(SVC()), cv=2)),
    PipelineCase("bagging", "svmguide1", make_scaled_pipeline(BaggingClassifier(SVC(), 3, random_state=0))),
    PipelineCase(
        "boosting",
        "magic",
        make_scaled_pipeline(AdaBoostClassifier(SVC(C=100), n_estimators=3, random_state=0)),
    ),
    PipelineCase("stacking", "cancer", make_scaled_pipeline(StackingClassifier([("rbf", SVC())], cv=2))),
    PipelineCase(
        "voting",
        "iris",
        make_scaled_pipeline(
            VotingClassifier([("rbf", SVC()), ("nu", NuSVC()), ("linear", SVC(kernel="linear"))])
        ),
    ),
)
