"""`verify_model` on wrappers: a correct one passes, and one whose training data is unknown is refused."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    BaggingRegressor,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.frozen import FrozenEstimator
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, KFold
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier, OutputCodeClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR

import svmqp
from svmqp import InputError, verify_model

WATCH_ADVICE_PATTERN = r"svmqp\.watch"
SAMPLE_WEIGHTS = 1 + np.arange(80) % 4


def make_linear_svc(**parameters):
    return LinearSVC(tol=1e-8, **parameters)


def get_status(*arguments, **options):
    return verify_model(*arguments, diagnose=False, **options).status


def assert_passes_only_at_fitted_c(model, X, y):
    """The failure at another C shows that the pass is not vacuous."""
    assert get_status(model, X, y) == "pass"
    assert get_status(model, X, y, C=0.01) == "fail"


class TrainingNoise(TransformerMixin, BaseEstimator):
    """Like a cross-fitted encoder, it gives the training rows other values than it gives new rows."""

    def __init__(self, seed=0):
        self.seed = seed

    def fit(self, X, y=None):
        self.fitted_ = True
        return self

    def transform(self, X):
        return X

    def fit_transform(self, X, y=None):
        return self.fit(X).transform(X) + np.random.default_rng(self.seed).normal(size=X.shape)


class TargetEncoderSubclass(TargetEncoder):
    pass


class OversamplingPipeline(ClassifierMixin, BaseEstimator):
    """Like a pipeline with SMOTE, it adds synthetic rows to the smaller class in `fit`, and only there."""

    def __init__(self, classifier, seed=None):
        self.classifier = classifier
        self.seed = seed

    def fit(self, X, y):
        self.classes_, class_sizes = np.unique(y, return_counts=True)
        minority_class = self.classes_[class_sizes.argmin()]
        added_count = np.ptp(class_sizes)
        rng = np.random.default_rng(self.seed)
        starts, ends = rng.choice(X[y == minority_class], size=(2, added_count))
        added_rows = starts + rng.random((added_count, 1)) * (ends - starts)
        resampled_X = np.vstack([X, added_rows])
        resampled_y = np.append(y, np.full(added_count, minority_class))
        self.classifier_ = clone(self.classifier).fit(resampled_X, resampled_y)
        return self

    def predict(self, X):
        return self.classifier_.predict(X)


MULTICLASS_WRAPPERS = {
    "pipeline": make_pipeline(StandardScaler(), "passthrough", PCA(3), SVC()),
    "search": GridSearchCV(make_pipeline(StandardScaler(), SVC()), {"svc__C": [0.3, 3]}, cv=2),
    "inner search": make_pipeline(StandardScaler(), GridSearchCV(make_linear_svc(), {"C": [1, 3]}, cv=2)),
    "one-vs-rest": OneVsRestClassifier(make_pipeline(StandardScaler(), SVC())),
    "one-vs-one": OneVsOneClassifier(make_pipeline(StandardScaler(), SVC(class_weight="balanced"))),
    "training noise": make_pipeline(TrainingNoise(), make_linear_svc()),
    "one-vs-one with training noise": OneVsOneClassifier(make_pipeline(TrainingNoise(), make_linear_svc())),
    "unseeded features": make_pipeline(RBFSampler(n_components=8), make_linear_svc()),
    "calibrated": CalibratedClassifierCV(SVC(), ensemble=False, cv=2),
    "calibrated one-vs-rest": OneVsRestClassifier(CalibratedClassifierCV(SVC(), ensemble=False)),
    "selector": RFE(make_linear_svc(), n_features_to_select=2),
    "L1 selector": make_pipeline(SelectFromModel(LinearSVC(penalty="l1")), SVC()),
    "svmqp estimator": make_pipeline(StandardScaler(), svmqp.SVC()),
}
BINARY_WRAPPERS = {
    **MULTICLASS_WRAPPERS,
    "folds": CalibratedClassifierCV(make_linear_svc()),
    "folds of unseeded features": CalibratedClassifierCV(
        make_pipeline(RBFSampler(), make_linear_svc()), cv=2
    ),
    "bagging": BaggingClassifier(SVC(), 3, max_features=3, n_jobs=1),
    "linear bagging": make_pipeline(StandardScaler(), BaggingClassifier(make_linear_svc(), 3)),
    "boosting": AdaBoostClassifier(make_linear_svc(C=100), n_estimators=3),
    "stacking": StackingClassifier([("a", SVC()), ("b", LogisticRegression())], make_linear_svc(), cv=2),
    "voting": VotingClassifier([("a", SVC()), ("b", make_linear_svc())]),
    "threshold": FixedThresholdClassifier(SVC(), threshold=0.5),
}


@pytest.fixture(scope="module")
def binary_data(sample_data):
    return sample_data.X, sample_data.binary_labels


@pytest.fixture(scope="module")
def named_class_data(sample_data):
    """Three classes, whose labels are strings."""
    names = {2: "pear", 4: "fig", 5: "lime", 9: "fig"}
    return sample_data.X, np.array([names[label] for label in sample_data.multiclass_labels])


@pytest.fixture(scope="module")
def indicator_matrix(sample_data):
    labels = sample_data.multiclass_labels
    return np.column_stack([sample_data.binary_labels == 3, labels > 4, labels == 2]).astype(int)


@pytest.mark.parametrize("name", BINARY_WRAPPERS)
def test_wrapper_two_classes_passes(name, binary_data):
    assert_passes_only_at_fitted_c(clone(BINARY_WRAPPERS[name]).fit(*binary_data), *binary_data)


@pytest.mark.parametrize("name", MULTICLASS_WRAPPERS)
def test_wrapper_three_named_classes_passes(name, named_class_data):
    model = clone(MULTICLASS_WRAPPERS[name]).fit(*named_class_data)

    assert_passes_only_at_fitted_c(model, *named_class_data)


def test_calibrated_one_vs_rest_with_reordered_classes_passes():
    # On iris the class with the highest calibrated probability is not always that of the largest f.
    X, y = load_iris(return_X_y=True)

    assert_passes_only_at_fitted_c(clone(MULTICLASS_WRAPPERS["calibrated one-vs-rest"]).fit(X, y), X, y)


def test_wrapper_that_encodes_labels_reports_user_labels(named_class_data):
    X, y = named_class_data
    model = CalibratedClassifierCV(SVC(class_weight={0: 2}), method="temperature", ensemble=False).fit(X, y)

    report = verify_model(model, X, y, X_test=X[:9], y_test=["kiwi", *y[1:9]], class_weight={"fig": 2})

    assert report.status == "pass"
    assert report.parts[0].subject == "'fig' vs 'lime'"
    assert report.figures["test_score"] > 0.5


def test_multi_output_regressor_passes(sample_data):
    y = np.column_stack([sample_data.targets, sample_data.targets**2])

    assert_passes_only_at_fitted_c(MultiOutputRegressor(SVR()).fit(sample_data.X, y), sample_data.X, y)


@pytest.mark.parametrize(
    ("wrapper", "convert_labels"),
    [
        (OneVsRestClassifier(make_linear_svc()), np.asarray),
        (OneVsRestClassifier(SVC()), sparse.csr_matrix),
        (ClassifierChain(make_linear_svc()), np.asarray),
    ],
)
def test_multilabel_wrapper_passes(wrapper, convert_labels, sample_data, indicator_matrix):
    y = convert_labels(indicator_matrix)

    assert_passes_only_at_fitted_c(wrapper.fit(sample_data.X, y), sample_data.X, y)


def test_output_code_classifier_passes(named_class_data):
    model = OutputCodeClassifier(make_linear_svc(), random_state=1).fit(*named_class_data)

    assert_passes_only_at_fitted_c(model, *named_class_data)


def test_bagging_regressor_passes(sample_data):
    X = sample_data.X
    y = sample_data.targets

    assert_passes_only_at_fitted_c(BaggingRegressor(SVR(), 2).fit(X, y), X, y)


@pytest.fixture
def frame(sample_data):
    return (
        pd.DataFrame(sample_data.X * 100)
        .add_prefix("x")
        .assign(kind=sample_data.multiclass_labels.astype(str))
    )


@pytest.fixture
def frame_pipeline(frame, sample_data):
    """A pipeline fitted on the first 60 rows of `frame`."""
    columns = make_column_transformer((OneHotEncoder(), ["kind"]), remainder=StandardScaler())
    return make_pipeline(columns, SVC()).fit(frame[:60], sample_data.binary_labels[:60])


def test_pipeline_test_rows_are_transformed_as_in_predict(frame_pipeline, frame, sample_data):
    y = sample_data.binary_labels

    report = verify_model(frame_pipeline, frame[:60], y[:60], X_test=frame[60:], y_test=y[60:])

    assert report.figures["test_rows"] == 20
    assert report.figures["test_score"] == frame_pipeline.score(frame[60:], y[60:])


def test_pipeline_test_rows_without_column_raise(frame_pipeline, frame, sample_data):
    X_test = frame[60:].drop(columns="kind")

    with pytest.raises(InputError, match="refuses X_test"):
        verify_model(frame_pipeline, frame[:60], sample_data.binary_labels[:60], X_test=X_test)


def test_threshold_wrapper_summary_attributes_predictions_to_svm(binary_data):
    X, y = binary_data

    report = verify_model(clone(BINARY_WRAPPERS["threshold"]).fit(X, y), X, y, X_test=X)

    assert "before the FixedThresholdClassifier acts" in report.summary


def test_ensemble_summary_counts_changed_labels_of_worst_member(binary_data):
    X, y = binary_data

    report = verify_model(CalibratedClassifierCV(SVC(tol=1.5), cv=2).fit(X, y), X, y, X_test=X)

    changed_count = max(part.figures["test_changed"] for part in report.parts)
    assert changed_count > 0
    assert report.summary.startswith(f"For its worst SVM, {changed_count} of 80 test labels differ")


def test_transformed_target_is_scored_in_user_units(sample_data):
    X = sample_data.X
    y = sample_data.targets * 50
    model = TransformedTargetRegressor(SVR(), transformer=StandardScaler()).fit(X, y)

    report = verify_model(model, X, y, X_test=X, y_test=y)

    assert_passes_only_at_fitted_c(model, X, y)
    expected_error = np.sqrt(np.mean((model.predict(X) - y) ** 2))
    assert report.figures["test_score"] == pytest.approx(expected_error)


def test_one_vs_one_precomputed_kernel_scores_test_rows(named_class_data):
    X, y = named_class_data
    gram = laplacian_kernel(X)
    model = OneVsOneClassifier(SVC(kernel="precomputed")).fit(gram, y)

    report = verify_model(model, gram, y, X_test=gram[:30], y_test=y[:30])

    assert report.status == "pass"
    assert report.figures["test_score"] == model.score(gram[:30], y[:30])


def fit_pipeline_with_step_weights(X, y):
    pipeline = make_pipeline(StandardScaler(), make_linear_svc())
    return pipeline.fit(X, y, linearsvc__sample_weight=SAMPLE_WEIGHTS)


def fit_calibrator_with_weights(X, y):
    return CalibratedClassifierCV(make_linear_svc(), cv=2).fit(X, y, SAMPLE_WEIGHTS)


@config_context(enable_metadata_routing=True)
def fit_one_vs_one_with_requested_weights(X, y):
    wrapper = OneVsOneClassifier(make_linear_svc().set_fit_request(sample_weight=True))
    return wrapper.fit(X, y, sample_weight=SAMPLE_WEIGHTS)


@config_context(enable_metadata_routing=True)
def fit_pipeline_with_auto_requested_weights(X, y):
    """scikit-learn routes the weights to both steps, although neither requests them explicitly."""
    return make_pipeline(StandardScaler(), make_linear_svc()).fit(X, y, sample_weight=SAMPLE_WEIGHTS)


@pytest.mark.parametrize(
    "fit_wrapper",
    [
        fit_pipeline_with_step_weights,
        fit_calibrator_with_weights,
        fit_one_vs_one_with_requested_weights,
        fit_pipeline_with_auto_requested_weights,
    ],
)
def test_weighted_wrapper_passes_with_weights(fit_wrapper, named_class_data):
    assert get_status(fit_wrapper(*named_class_data), *named_class_data, SAMPLE_WEIGHTS) == "pass"


def test_weighted_svm_after_unweighted_scaler_fails_without_weights(named_class_data):
    assert get_status(fit_pipeline_with_step_weights(*named_class_data), *named_class_data) == "fail"


@pytest.mark.parametrize(
    "fit_wrapper",
    [
        fit_calibrator_with_weights,
        fit_one_vs_one_with_requested_weights,
        fit_pipeline_with_auto_requested_weights,
    ],
)
def test_weighted_wrapper_without_weights_is_not_reproduced(fit_wrapper, named_class_data):
    with pytest.raises(InputError, match="sample_weight"):
        verify_model(fit_wrapper(*named_class_data), *named_class_data)


@pytest.mark.parametrize(
    "make_encoder",
    [
        lambda library: TargetEncoderSubclass(cv=KFold(3)),
        lambda library: library.LeaveOneOutEncoder(cols=[0, 1]),
        lambda library: library.CatBoostEncoder(cols=[0]),
    ],
    ids=["target", "leave-one-out", "CatBoost"],
)
def test_cross_fitted_encoder_passes(make_encoder, sample_data):
    encoder = make_encoder(pytest.importorskip("category_encoders"))
    X = np.round(sample_data.X)
    y = sample_data.binary_labels == 3

    assert_passes_only_at_fitted_c(make_pipeline(encoder, make_linear_svc()).fit(X, y), X, y)


def test_seeded_resampling_passes_on_resampled_rows(binary_data):
    X, y = binary_data

    model = OversamplingPipeline(make_linear_svc(), seed=0).fit(X, y)

    assert_passes_only_at_fitted_c(model, X, y)
    assert verify_model(model, X, y).problem["rows"] > len(X)


@pytest.mark.parametrize(
    "wrapper",
    [
        make_pipeline(TrainingNoise(seed=None), make_linear_svc()),
        make_pipeline(TrainingNoise(seed=None), SVC()),
        OversamplingPipeline(make_linear_svc(), seed=None),
        CalibratedClassifierCV(make_linear_svc(), cv=KFold(2, shuffle=True)),
        CalibratedClassifierCV(
            make_linear_svc(), cv=KFold(2, shuffle=True, random_state=np.random.RandomState(0))
        ),
    ],
)
def test_unrepeatable_fit_is_refused(wrapper, binary_data):
    with pytest.raises(InputError, match=WATCH_ADVICE_PATTERN):
        verify_model(wrapper.fit(*binary_data), *binary_data)


def test_wrapper_without_predicting_svm_is_refused(binary_data):
    model = make_pipeline(SelectFromModel(make_linear_svc()), LogisticRegression()).fit(*binary_data)

    with pytest.raises(InputError, match=WATCH_ADVICE_PATTERN):
        verify_model(model, *binary_data)


def test_selector_svm_is_reported_as_unused(binary_data):
    model = make_pipeline(SelectFromModel(make_linear_svc()), SVC()).fit(*binary_data)

    last_finding = verify_model(model, *binary_data).findings[-1]

    assert last_finding.id == "unused"
    assert last_finding.message.startswith("steps[0][1].estimator_ ")


def test_frozen_svm_passes(binary_data):
    assert_passes_only_at_fitted_c(FrozenEstimator(make_linear_svc().fit(*binary_data)), *binary_data)


def test_calibrated_frozen_kernel_svm_passes(binary_data):
    model = CalibratedClassifierCV(FrozenEstimator(SVC().fit(*binary_data))).fit(*binary_data)

    assert_passes_only_at_fitted_c(model, *binary_data)


def test_calibrated_frozen_linear_svm_is_refused(binary_data):
    X, y = binary_data
    model = CalibratedClassifierCV(FrozenEstimator(make_linear_svc().fit(X[:40], y[:40]))).fit(X, y)

    with pytest.raises(InputError, match=WATCH_ADVICE_PATTERN):
        verify_model(model, X, y)


def test_pipeline_of_prefitted_steps_passes(binary_data):
    X, y = binary_data
    scaler = StandardScaler().fit(X[:9])

    assert_passes_only_at_fitted_c(make_pipeline(scaler, make_linear_svc().fit(scaler.transform(X), y)), X, y)


def test_modified_member_fails_although_refit_is_correct(sample_data):
    X = sample_data.X
    y = sample_data.targets
    model = BaggingRegressor(LinearSVR(loss="squared_epsilon_insensitive", tol=1e-8), 3).fit(X, y)
    model.estimators_[1].coef_ *= 1.3

    report = pickle.loads(pickle.dumps(verify_model(model, X, y)))

    assert [part.status for part in report.parts] == ["pass", "fail", "pass"]
    assert report.findings[0].message.startswith("estimators_[1]: ")


def test_pipeline_with_other_data_raises(binary_data):
    X, y = binary_data
    model = make_pipeline(StandardScaler(), SVC()).fit(X, y)

    with pytest.raises(InputError, match="not the data"):
        verify_model(model, 2 * X, y)


def test_pipeline_with_modified_step_raises(binary_data):
    model = make_pipeline(StandardScaler(), SVC()).fit(*binary_data)
    model[0].mean_ += 1

    with pytest.raises(InputError, match="not the data"):
        verify_model(model, *binary_data)


def test_pipeline_svm_is_not_solved_again(binary_data, monkeypatch):
    model = make_pipeline(StandardScaler(), RBFSampler(), SVC()).fit(*binary_data)
    monkeypatch.setattr(SVC, "_dense_fit", None)

    assert verify_model(model, *binary_data).status == "pass"


def test_verify_model_leaves_model_data_and_global_state_unchanged(sample_data):
    X = sample_data.X.copy()
    y = sample_data.binary_labels
    model = make_pipeline(StandardScaler(copy=False), RBFSampler(), SVC()).fit(X.copy(), y)
    original_state = pickle.dumps((model, X, np.random.get_state()))
    original_methods = dict(vars(SVC))

    assert verify_model(model, X, y).status == "pass"

    assert pickle.dumps((model, X, np.random.get_state())) == original_state
    assert dict(vars(SVC)) == original_methods
