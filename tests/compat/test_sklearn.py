"""Each private name of scikit-learn means what svmqp assumes, and a missing one is an error."""

import subprocess
import sys

import joblib
import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import BaggingClassifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.svm import SVC, SVR, LinearSVC

from svmqp.compat import sklearn as compat
from svmqp.compat.errors import CompatibilityError

X = np.random.default_rng(0).normal(size=(30, 3))
BINARY_LABELS = (X[:, 0] > 0).astype(int)
MULTICLASS_LABELS = BINARY_LABELS + (X[:, 1] > 0)


class CustomSVC(SVC):
    pass


def test_import_does_not_load_sklearn():
    script = (
        "import sys; from svmqp.compat.sklearn import is_libsvm_subclass; "
        "assert not is_libsvm_subclass(None); assert 'sklearn' not in sys.modules"
    )

    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("estimator", "expected"), [(SVC(), True), (SVR(), True), (CustomSVC(), True), (LinearSVC(), False)]
)
def test_is_libsvm_subclass_identifies_kernel_svms(estimator, expected):
    assert compat.is_libsvm_subclass(estimator) is expected


def test_is_libsvm_subclass_accepts_vendored_copy():
    vendored_base = type("BaseLibSVM", (), {})

    assert compat.is_libsvm_subclass(type("SVC", (vendored_base,), {})())


def test_is_fitted_by_libsvm_excludes_onedal():
    estimator = CustomSVC()
    assert compat.is_fitted_by_libsvm(estimator)

    estimator._onedal_estimator = object()

    assert not compat.is_fitted_by_libsvm(estimator)


def test_get_fitted_gamma_resolves_scale():
    assert compat.get_fitted_gamma(SVC().fit(X, BINARY_LABELS)) == pytest.approx(1 / (3 * X.var()))


@pytest.mark.parametrize(("y", "sign"), [(BINARY_LABELS, -1), (MULTICLASS_LABELS, 1)])
def test_get_internal_dual_coef_is_negated_for_two_classes(y, sign):
    estimator = SVC().fit(X, y)

    np.testing.assert_array_equal(compat.get_internal_dual_coef(estimator), sign * estimator.dual_coef_)


def test_get_bagging_seeds_has_one_seed_per_member():
    assert len(compat.get_bagging_seeds(BaggingClassifier(SVC(), 3).fit(X, BINARY_LABELS))) == 3


@pytest.mark.parametrize("estimator", [BaggingClassifier(SVC()), SVC(), "passthrough"])
def test_get_bagging_seeds_without_fitted_ensemble_is_none(estimator):
    assert compat.get_bagging_seeds(estimator) is None


@pytest.mark.parametrize(
    ("estimator", "name", "get_attribute"),
    [
        (SVC(), "_gamma", compat.get_fitted_gamma),
        (SVC(), "_dual_coef_", compat.get_internal_dual_coef),
        (BaggingClassifier(SVC(), 2), "_seeds", compat.get_bagging_seeds),
    ],
)
def test_missing_fitted_attribute_raises(estimator, name, get_attribute):
    delattr(estimator.fit(X, BINARY_LABELS), name)

    with pytest.raises(CompatibilityError, match=name):
        get_attribute(estimator)


@pytest.mark.parametrize("get_attribute", [compat.get_fitted_gamma, compat.get_internal_dual_coef])
def test_missing_fitted_attribute_of_subclass_is_none(get_attribute):
    assert get_attribute(CustomSVC()) is None


@pytest.mark.parametrize("search_class", [GridSearchCV, RandomizedSearchCV])
def test_search_base_class_defines_fit(search_class):
    assert search_class.fit is vars(compat.get_search_internals().base_class)["fit"]


def test_scoring_function_receives_test_rows_first(monkeypatch):
    _, module, name = compat.get_search_internals()
    score_candidate = getattr(module, name)
    row_counts = []

    def record_row_count(estimator, X, *args):
        row_counts.append(len(X))
        return score_candidate(estimator, X, *args)

    monkeypatch.setattr(module, name, record_row_count)

    GridSearchCV(SVC(), {"C": [1]}, cv=3, return_train_score=True).fit(X, BINARY_LABELS)

    assert row_counts == [10, 20] * 3


def test_get_search_position_enumerates_candidates_and_folds(monkeypatch):
    run_tasks = joblib.Parallel.__call__
    positions = []

    def record_positions(pool, tasks):
        tasks = list(tasks)
        positions.extend(compat.get_search_position(keywords) for _, _, keywords in tasks)
        return run_tasks(pool, tasks)

    monkeypatch.setattr(joblib.Parallel, "__call__", record_positions)

    GridSearchCV(SVC(), {"C": [1, 2]}, cv=2).fit(X, BINARY_LABELS)

    assert positions == [(0, 0), (0, 1), (1, 0), (1, 1)]


def test_get_search_position_of_other_task_is_none():
    assert compat.get_search_position({"verbose": 0}) is None


@pytest.mark.parametrize(
    ("path", "use_name"),
    [
        ("sklearn.model_selection._validation._score", compat.get_search_internals),
        ("sklearn.model_selection._validation._fit_and_score", compat.get_search_internals),
        ("sklearn.model_selection._search.BaseSearchCV", compat.get_search_internals),
        ("sklearn.linear_model._base.SparseCoefMixin", compat.get_sparse_coef_mixin),
        ("sklearn.svm._base.BaseLibSVM", lambda: compat.is_libsvm_subclass(None)),
        ("sklearn.ensemble._bagging.BaseBagging", lambda: compat.get_bagging_seeds(None)),
    ],
)
def test_missing_private_name_raises(path, use_name, monkeypatch):
    monkeypatch.delattr(path)

    with pytest.raises(CompatibilityError, match=path.rpartition(".")[2]):
        use_name()


def test_get_search_internals_missing_task_parameter_raises(monkeypatch):
    monkeypatch.setattr("sklearn.model_selection._validation._fit_and_score", lambda estimator: None)

    with pytest.raises(CompatibilityError, match="candidate_progress"):
        compat.get_search_internals()


def test_sparse_coef_mixin_is_base_of_linear_svc():
    assert issubclass(LinearSVC, compat.get_sparse_coef_mixin())


@pytest.mark.parametrize("y", [BINARY_LABELS, MULTICLASS_LABELS])
@pytest.mark.parametrize(("kernel", "rows"), [("rbf", X), ("rbf", sparse.csr_array(X)), (rbf_kernel, X)])
def test_build_libsvm_attributes_reproduces_decision_values(kernel, rows, y):
    fitted = SVC(kernel=kernel).fit(rows, y)
    rebuilt = SVC(kernel=kernel)
    vars(rebuilt).update({name: value for name, value in vars(fitted).items() if not name.startswith("_")})

    attributes = compat.build_libsvm_attributes(
        dual_coef=fitted.dual_coef_,
        intercept=fitted.intercept_,
        support_counts=fitted.n_support_,
        is_binary=len(fitted.classes_) == 2,
        gamma=compat.get_fitted_gamma(fitted),
        iteration_counts=fitted.n_iter_,
        training_rows=rows if callable(kernel) else None,
    )
    vars(rebuilt).update(attributes)

    assert vars(rebuilt).keys() == vars(fitted).keys()
    np.testing.assert_array_equal(rebuilt.decision_function(rows), fitted.decision_function(rows))
