"""The refit of a wrapper: it routes weights as the fit did, reproduces the model, and has no side effects."""

import pickle

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.callback import FitCallback
from sklearn.datasets import dump_svmlight_file
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.svm import SVC, LinearSVC, LinearSVR

from svmqp import InputError, verify_model

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore:Since Pipeline does not appear"
)

GENERATOR = np.random.default_rng(0)
X, OTHER_X = GENERATOR.normal(size=(2, 60, 4)) * [1, 2, 3, 1] + 1
Y = (X[:, 0] + X[:, 1] + GENERATOR.normal(size=60) > 2).astype(int)
WEIGHTS = GENERATOR.choice([0.3, 1.0, 6.0], size=60)
PERMUTATION = GENERATOR.permutation(60)


@pytest.fixture(autouse=True)
def seeded_global_generator():
    """Estimators with random_state=None draw from numpy's global generator."""
    random_state = np.random.get_state()
    np.random.seed(0)
    yield
    np.random.set_state(random_state)


def get_status(model, *arguments, **options):
    return verify_model(model, *arguments, diagnose=False, **options).status


def scale(svm):
    return Pipeline([("scaler", StandardScaler()), ("svm", svm)])


def calibrate(estimator, **parameters):
    return CalibratedClassifierCV(estimator, **{"cv": 2, **parameters})


def request_weights(estimator, request):
    with config_context(enable_metadata_routing=True):
        return estimator.set_fit_request(sample_weight=request)


def route_weights(scaler_request, svm_request):
    scaler = request_weights(StandardScaler(), scaler_request)
    return make_pipeline(scaler, request_weights(SVC(), svm_request))


# Each wrapper, with the keywords that its `fit` takes the weights by.
MANUAL_ROUTES = {
    "SVM": (calibrate(scale(SVC())), ["svm__sample_weight"]),
    "calibrator": (calibrate(scale(SVC())), ["sample_weight"]),
    "calibrator of w": (calibrate(scale(LinearSVC(dual=True))), ["sample_weight"]),
    "calibrator and SVM": (calibrate(scale(LinearSVC())), ["sample_weight", "svm__sample_weight"]),
    "scaler": (scale(SVC()), ["scaler__sample_weight"]),
    "scaler and SVM": (scale(LinearSVC()), ["scaler__sample_weight", "svm__sample_weight"]),
    "nested pipeline": (scale(scale(SVC())), ["svm__svm__sample_weight"]),
    "search": (GridSearchCV(calibrate(scale(SVC())), {"cv": [2]}, cv=2), ["svm__sample_weight"]),
    "inner search": (scale(GridSearchCV(SVC(), {"C": [1, 2]}, cv=2)), ["svm__sample_weight"]),
    "voting": (VotingClassifier([("a", SVC()), ("b", LinearSVC())]), ["sample_weight"]),
    "bagging": (scale(BaggingClassifier(LinearSVC(), 2, random_state=0)), ["svm__sample_weight"]),
}
METADATA_ROUTES = {
    "automatic": (calibrate(scale(SVC())), ["sample_weight"]),
    "SVM request": (calibrate(route_weights(False, True)), ["sample_weight"]),
    "scaler request": (calibrate(route_weights(True, False)), ["sample_weight"]),
    "alias": (calibrate(route_weights(False, "svm_weight")), ["svm_weight"]),
    "two aliases": (route_weights("scaler_weight", "svm_weight"), ["scaler_weight", "svm_weight"]),
    "scorer": (GridSearchCV(request_weights(SVC(), False), {}, cv=2), ["sample_weight"]),
    "stacking": (StackingClassifier([("a", scale(SVC()))], LinearSVC(), cv=2), ["sample_weight"]),
}


@pytest.mark.parametrize("name", MANUAL_ROUTES | METADATA_ROUTES)
def test_refit_weights_given_again_passes(name):
    wrapper, keywords = (MANUAL_ROUTES | METADATA_ROUTES)[name]
    with config_context(enable_metadata_routing=name in METADATA_ROUTES):
        model = clone(wrapper).fit(X, Y, **dict.fromkeys(keywords, WEIGHTS))

    assert get_status(model, X, Y, WEIGHTS) == "pass"


@pytest.mark.parametrize(
    "wrapper",
    [scale(SVC()), scale(LinearSVC()), calibrate(scale(SVC())), make_pipeline(RBFSampler(), scale(SVC()))],
    ids=["kernel", "linear", "calibrated", "unseeded"],
)
def test_refit_weights_given_for_unweighted_fit_fails(wrapper):
    assert get_status(clone(wrapper).fit(X, Y), X, Y, WEIGHTS) == "fail"


def test_refit_weights_that_reach_only_calibrator_are_reported():
    model = calibrate(scale(SVC())).fit(X, Y, sample_weight=WEIGHTS)

    report = verify_model(model, X, Y, WEIGHTS)

    assert "unweighted" in [finding.id for finding in report.findings]


def test_refit_other_weights_fails():
    model = scale(SVC()).fit(X, Y, svm__sample_weight=WEIGHTS)

    assert get_status(model, X, Y, WEIGHTS[::-1]) == "fail"


ORDER_DEPENDENT_WRAPPERS = {
    "calibrated": calibrate(LinearSVC()),
    "calibrated dual": calibrate(LinearSVC(dual=True, C=0.1)),
    "calibrated pipeline": calibrate(scale(LinearSVC())),
    "scaled calibrated": scale(calibrate(LinearSVC())),
    "calibrated seeded SGD": calibrate(SGDClassifier(random_state=0)),
    "calibrated unseeded SGD": scale(calibrate(SGDClassifier())),
    "bagging": scale(BaggingClassifier(LinearSVC(), 2)),
    "kernel bagging": BaggingClassifier(SVC(), 2),
}
ORDER_INDEPENDENT_WRAPPERS = {
    "scaled": scale(LinearSVC()),
    "scaled regressor": scale(LinearSVR(loss="squared_epsilon_insensitive")),
    "stateless": make_pipeline(Normalizer(), LinearSVC()),
    "one-vs-rest": OneVsRestClassifier(LinearSVC()),
    "single calibrator": calibrate(LinearSVC(), ensemble=False),
}
OTHER_DATA_WRAPPERS = {
    **ORDER_INDEPENDENT_WRAPPERS,
    "calibrated": calibrate(LinearSVC()),
    "unseeded SGD": scale(SGDClassifier()),
    "search": GridSearchCV(LinearSVC(), {}, cv=2),
    "boosting": AdaBoostClassifier(LinearSVC(C=100), n_estimators=1),
}


@pytest.mark.parametrize("name", ORDER_DEPENDENT_WRAPPERS)
def test_refit_other_row_order_raises(name):
    model = clone(ORDER_DEPENDENT_WRAPPERS[name]).fit(X, Y)

    with pytest.raises(InputError, match=r"another order|same order"):
        verify_model(model, X[PERMUTATION], Y[PERMUTATION])


@pytest.mark.parametrize("name", ORDER_INDEPENDENT_WRAPPERS)
def test_refit_other_row_order_with_same_problem_passes(name):
    model = clone(ORDER_INDEPENDENT_WRAPPERS[name]).fit(X, Y)

    assert get_status(model, X[PERMUTATION], Y[PERMUTATION]) == "pass"


@pytest.mark.parametrize("name", OTHER_DATA_WRAPPERS)
def test_refit_other_data_raises(name):
    model = clone(OTHER_DATA_WRAPPERS[name]).fit(X, Y)

    with pytest.raises(InputError, match="does not reproduce"):
        verify_model(model, OTHER_X, Y)


@pytest.mark.parametrize("name", ["stateless", "calibrated", "search"])
def test_refit_on_data_file_passes(name, tmp_path):
    model = clone(OTHER_DATA_WRAPPERS[name]).fit(X, Y)
    dump_svmlight_file(X, Y, str(tmp_path / "data"), zero_based=False)

    assert get_status(model, tmp_path / "data") == "pass"


def test_refit_randomised_solver_at_max_iter_is_verified():
    # With this global seed the fit stops at max_iter, far from the refits, which converge.
    np.random.seed(24)
    model = make_pipeline(LinearSVC(loss="hinge")).fit(X, Y)

    assert verify_model(model, X, Y, within=0.01, diagnose=False).findings[0].cause == "unconverged"


def test_refit_other_folds_raises():
    model = calibrate(LinearSVC(), cv=KFold(2, shuffle=True, random_state=0)).fit(X, Y)
    model.cv.random_state = 1

    with pytest.raises(InputError, match="folds"):
        verify_model(model, X, Y)


@pytest.mark.parametrize("wrap", [calibrate, scale, OneVsRestClassifier])
@pytest.mark.parametrize("random_state", [0, None])
def test_refit_unconverged_svm_on_training_data_fails(wrap, random_state):
    svm = LinearSVC(C=100, dual=True, max_iter=2, random_state=random_state)

    assert get_status(wrap(svm).fit(X, Y), X, Y) == "fail"


@pytest.mark.parametrize(
    ("wrapper", "get_svm"),
    [
        (calibrate(LinearSVC()), lambda model: model.calibrated_classifiers_[1].estimator),
        (scale(LinearSVC()), lambda model: model[-1]),
    ],
    ids=["calibrated", "scaled"],
)
def test_refit_replaced_coefficients_confirmed_by_other_steps_fails(wrapper, get_svm):
    model = clone(wrapper).fit(X, Y)
    get_svm(model).coef_[0] = [3, -2, 1, 4]

    assert get_status(model, X, Y) == "fail"


@pytest.mark.parametrize("attribute", ["coef_", "intercept_"])
@pytest.mark.parametrize("dual", [False, True])
def test_refit_modified_svm_without_other_steps_fails(attribute, dual):
    model = OneVsRestClassifier(LinearSVC(dual=dual, C=0.1)).fit(X, Y)
    getattr(model.estimators_[0], attribute)[:] *= -2

    assert get_status(model, X, Y) == "fail"


class RecordingCallback(FitCallback):
    def __init__(self):
        self.hook_names = []

    def setup(self, estimator, context):
        self.hook_names.append("setup")

    def teardown(self, estimator, context):
        self.hook_names.append("teardown")

    def on_fit_task_begin(self, estimator, context):
        self.hook_names.append("begin")

    def on_fit_task_end(self, estimator, context):
        self.hook_names.append("end")


def test_refit_fires_no_callback():
    callback = RecordingCallback()
    final_step = LogisticRegression(solver="lbfgs").set_callbacks(callback)
    pipeline = make_pipeline(StandardScaler().set_callbacks(callback), LinearSVC()).set_callbacks(callback)
    model = StackingClassifier([("svm", pipeline)], final_step, cv=2).fit(X, Y)
    callback.hook_names.clear()

    assert get_status(model, X, Y) == "pass"
    assert callback.hook_names == []


def test_refit_keeps_callbacks_of_frozen_step():
    callback = RecordingCallback()
    scaler = StandardScaler().fit(X).set_callbacks(callback)
    model = make_pipeline(FrozenEstimator(scaler), LinearSVC()).fit(X, Y)

    verify_model(model, X, Y)

    scaler.fit(X)
    assert "setup" in callback.hook_names


def test_refit_writes_no_cache_and_prints_nothing(tmp_path, capfd):
    pipeline = make_pipeline(StandardScaler(), LinearSVC(verbose=1), memory=str(tmp_path), verbose=True)
    model = pipeline.fit(X, Y)
    cache_paths = sorted(tmp_path.rglob("*"))
    capfd.readouterr()

    assert get_status(model, X[PERMUTATION], Y[PERMUTATION]) == "pass"
    assert sorted(tmp_path.rglob("*")) == cache_paths
    assert capfd.readouterr() == ("", "")


def test_refit_leaves_warm_start_and_random_state_unchanged():
    svm = SGDClassifier(warm_start=True, random_state=np.random.RandomState(0))
    model = scale(calibrate(svm, ensemble=False)).fit(X, Y)
    original_state = pickle.dumps(model)

    assert get_status(model, X, Y) == "fail"
    assert pickle.dumps(model) == original_state
