"""`watch` verifies each fit on the data that it received, changes no result, and restores scikit-learn."""

import pickle
import threading

import joblib
import numpy as np
import pytest
from sklearn import config_context
from sklearn.ensemble import BaggingClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV, _validation, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from sklearn.svm import SVC, SVR, LinearSVC, NuSVC, OneClassSVM

import svmqp
from svmqp import pytest_plugin
from svmqp.compat.errors import CompatibilityError
from svmqp.models.interception import HookTarget, InterceptedCall, intercept_calls

pytest_plugins = ["pytester"]
GRID = {"C": [0.3, 3]}


@pytest.fixture(scope="module")
def X(sample_data):
    return sample_data.X


@pytest.fixture(scope="module")
def y(sample_data):
    return sample_data.binary_labels


def list_search_figures(audit):
    return [finding.figures for finding in audit.report.findings if finding.id == "winner"]


def list_fit_statuses(audit):
    return [part.status for part in audit.report.parts]


def copy_hooked_namespaces():
    owners = (SVC, LinearSVC, joblib.Parallel, GridSearchCV.__base__, _validation)
    return [dict(vars(owner)) for owner in owners]


def score_one_class(svm, X, y=None):
    return (svm.predict(X) * svm.decision_function(X)).mean()


@pytest.mark.parametrize("backend", ["sequential", "threading", pytest.param("loky", marks=pytest.mark.slow)])
def test_search_reports_each_candidate_and_fold(backend, X, y):
    expected_scores = GridSearchCV(SVC(), GRID, cv=2).fit(X, y).cv_results_["mean_test_score"]

    with svmqp.watch() as audit, joblib.parallel_config(backend=backend):
        search = GridSearchCV(SVC(), GRID, cv=2, n_jobs=2).fit(X, y)

    np.testing.assert_array_equal(search.cv_results_["mean_test_score"], expected_scores)
    report = pickle.loads(pickle.dumps(audit.report))
    assert report.status == "pass"
    assert report.to_dict()["kind"] == "watch"
    assert "5 fits" in str(report)
    assert [part.problem["rows"] for part in report.parts] == [40, 40, 40, 40, 80]
    assert report.parts[2].subject == "fit 2: SVC(C=3), candidate 1, fold 0"
    (figures,) = list_search_figures(audit)
    assert figures["winner_changed"] is False
    assert figures["optimum_scores"] == pytest.approx(expected_scores)


@pytest.mark.parametrize(
    ("estimator", "target_name", "scoring", "metric"),
    [
        (SVC(), "multiclass_labels", None, "score"),
        (SVC(), "binary_labels", "roc_auc", "score"),
        (SVR(), "targets", {"a": "r2", "b": "neg_max_error"}, "a"),
        (LinearSVC(), "multiclass_labels", "top_k_accuracy", "score"),
        (SVC(), "multiclass_labels", "top_k_accuracy", "score"),
        (OneClassSVM(), "targets", score_one_class, "score"),
    ],
)
def test_optimum_scores_match_accurate_fit(estimator, target_name, scoring, metric, sample_data):
    X = sample_data.X
    y = None if isinstance(estimator, OneClassSVM) else getattr(sample_data, target_name)
    accurate_search = GridSearchCV(estimator, {"tol": [1e-7]}, cv=2, scoring=scoring, refit=False).fit(X, y)
    (expected_score,) = accurate_search.cv_results_[f"mean_test_{metric}"]

    with svmqp.watch() as audit:
        GridSearchCV(estimator, {"tol": [0.9, 1e-7]}, cv=2, scoring=scoring, refit=metric).fit(X, y)

    (figures,) = list_search_figures(audit)
    assert figures["optimum_scores"] == pytest.approx([expected_score, expected_score], abs=1e-4)


def test_nu_svc_default_tolerance_changes_winner(X, y):
    grid = {"nu": [0.2, 0.3, 0.4], "gamma": [0.001]}
    accurate_search = GridSearchCV(NuSVC(tol=1e-9), grid, cv=2).fit(X, y)

    with svmqp.watch() as audit:
        default_search = GridSearchCV(NuSVC(), grid, cv=2).fit(X, y)

    assert default_search.best_params_ != accurate_search.best_params_
    (figures,) = list_search_figures(audit)
    assert figures["optimum_winner"] == str(accurate_search.best_params_)
    assert audit.report.status == "fail"
    assert "would have chosen" in audit.report.summary


def test_nested_search_reports_each_inner_winner(X, y):
    search = GridSearchCV(OneVsRestClassifier(SVC()), {"estimator__C": [1]}, cv=2)

    with svmqp.watch() as audit:
        cross_val_score(search, X, y, cv=2)

    assert [figures["winner_changed"] for figures in list_search_figures(audit)] == [False, False]


def test_halving_search_reports_winner(X, y):
    with svmqp.watch() as audit:
        HalvingGridSearchCV(SVC(), GRID, cv=2, random_state=0).fit(X, y)

    assert [figures["winner_changed"] for figures in list_search_figures(audit)] == [False]


def test_search_with_failing_candidate_reports_winner(X, y):
    with svmqp.watch() as audit, pytest.warns(Warning):
        GridSearchCV(SVC(), {"C": [-1, 1]}, cv=2).fit(X, y)

    assert [figures["winner_changed"] for figures in list_search_figures(audit)] == [False]


def test_search_with_custom_selection_is_not_checked(X, y):
    with svmqp.watch() as audit:
        GridSearchCV(SVC(), GRID, cv=2, refit=lambda cv_results: 0).fit(X, y)

    assert list_search_figures(audit) == [{"winner_changed": None}]


@pytest.mark.parametrize(
    ("wrapper", "fit_count"),
    [(make_pipeline(TargetEncoder(), LinearSVC(tol=1e-8)), 1), (BaggingClassifier(SVC(), 2), 2)],
)
def test_unseeded_wrapper_passes(wrapper, fit_count, X, y):
    with svmqp.watch() as audit:
        wrapper.fit(np.round(X), y)

    assert list_fit_statuses(audit) == ["pass"] * fit_count


def test_fit_with_keyword_arguments_and_weights_passes(X, sample_data):
    with svmqp.watch() as audit:
        SVR().fit(X=np.round(X), y=sample_data.targets, sample_weight=np.arange(80) % 3)

    assert list_fit_statuses(audit) == ["pass"]


@config_context(enable_metadata_routing=True)
def test_routed_weights_still_reach_svm(X, y):
    weights = 1 + np.arange(80) % 3
    expected = make_pipeline(StandardScaler(), SVC()).fit(X, y, sample_weight=weights)

    with svmqp.watch() as audit:
        model = make_pipeline(StandardScaler(), SVC()).fit(X, y, sample_weight=weights)

    np.testing.assert_array_equal(model[-1].dual_coef_, expected[-1].dual_coef_)
    assert list_fit_statuses(audit) == ["pass"]
    assert audit.report.parts[0].problem["weighted"]


def test_fit_in_other_thread_is_recorded(X):
    with svmqp.watch() as audit:
        thread = threading.Thread(target=OneClassSVM().fit, args=[np.round(X)])
        thread.start()
        thread.join()

    assert list_fit_statuses(audit) == ["pass"]


def test_sgd_with_logistic_loss_is_not_recorded(X, y):
    with svmqp.watch() as audit:
        SGDClassifier("log_loss").fit(X, y)

    assert list_fit_statuses(audit) == []


def test_unlimited_time_limit_passes(X, y):
    with svmqp.watch(time_limit=None) as audit:
        GridSearchCV(SVC(), GRID, cv=2).fit(X, y)

    assert audit.report.status == "pass"
    assert [figures["winner_changed"] for figures in list_search_figures(audit)] == [False]


def test_report_without_fits_is_undecided():
    with svmqp.watch() as audit:
        assert audit.report.status == "undecided"


def test_unsupported_fit_succeeds_and_is_undecided(X, y):
    with svmqp.watch() as audit:
        assert LinearSVC(penalty="l1").fit(X, y).score(X, y) > 0.7

    assert audit.report.status == "undecided"
    assert "L1 penalty" in audit.report.findings[0].message


def test_nested_watch_adds_fits_to_outer_audit(X, y):
    with svmqp.watch() as outer:
        with svmqp.watch() as inner:
            SVC().fit(X, y)
        SVC().fit(X, y)
    SVC().fit(X, y)

    assert len(inner.report.parts) == 1
    assert len(outer.report.parts) == 2


def test_verify_model_refit_is_not_recorded(X, y):
    model = make_pipeline(SVC()).fit(X, y)

    with svmqp.watch() as audit:
        assert svmqp.verify_model(model, X, y).status == "pass"

    assert list_fit_statuses(audit) == []


def test_unavailable_method_stays_unavailable():
    with svmqp.watch():
        assert not hasattr(SVC(), "predict_proba")


def test_exception_restores_hooked_functions(X, y):
    model = make_pipeline(SVC()).fit(X, y)
    original_namespaces = copy_hooked_namespaces()

    with pytest.raises(KeyError), svmqp.watch():
        with svmqp.watch():
            SVC().fit(X, y)
        svmqp.verify_model(model, X, y)
        raise KeyError

    assert copy_hooked_namespaces() == original_namespaces


def test_missing_private_function_raises(monkeypatch):
    monkeypatch.delattr(_validation, "_score")

    with pytest.raises(CompatibilityError, match="_score"), svmqp.watch():
        pass


def test_intercept_calls_missing_target_raises_and_restores_functions():
    original_namespaces = copy_hooked_namespaces()
    missing_target = HookTarget(_validation, "_missing")

    with (
        pytest.raises(AttributeError, match="_missing"),
        intercept_calls(InterceptedCall.run, [missing_target]),
    ):
        pass

    assert copy_hooked_namespaces() == original_namespaces


@pytest.fixture
def fitting_tests(pytester):
    """A test directory with one accurate fit, one inaccurate fit, and one test without a fit.

    Run it in a subprocess. An in-process run restores `sys.modules` afterwards, and numba then raises
    "duplicate registration" when a later test imports its modules again.
    """
    pytester.makepyfile(
        """
        import numpy as np, pytest
        from sklearn.svm import SVC

        @pytest.mark.parametrize("tol", [1e-3, 1.9])
        def test_fit(tol):
            X = np.random.default_rng(0).normal(size=(40, 2))
            SVC(tol=tol).fit(X, X[:, 0] > 0)

        def test_no_fit():
            pass
        """
    )
    return pytester


def test_pytest_without_watch_option_ignores_fits(fitting_tests):
    fitting_tests.runpytest_subprocess().assert_outcomes(passed=3)


def test_pytest_watch_option_fails_test_with_inaccurate_fit(fitting_tests):
    result = fitting_tests.runpytest_subprocess("--svmqp-watch", "--svmqp-report", "fits.json")

    result.assert_outcomes(passed=2, failed=1)
    assert "tolerance" in (fitting_tests.path / "fits.json").read_text()


def test_plugin_hooks_support_pluggy_1_0():
    classes = [value for value in vars(pytest_plugin).values() if isinstance(value, type)]
    hook_options = [
        hook.pytest_impl for cls in classes for hook in vars(cls).values() if hasattr(hook, "pytest_impl")
    ]

    assert hook_options
    assert not any(options["wrapper"] for options in hook_options)
