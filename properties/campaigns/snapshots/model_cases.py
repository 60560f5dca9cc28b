"""Cases of `verify_model` on estimators and wrappers, and of `watch`."""

from functools import partial

import numpy as np
from scipy import sparse
from sklearn import calibration, compose, ensemble, linear_model, model_selection, multiclass, svm
from sklearn.decomposition import PCA
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import svmqp
from properties.campaigns.snapshots.data import (
    ROWS,
    SAMPLE_WEIGHTS,
    TARGETS,
    TEST_ROWS,
    fit_estimator,
    get_test_options,
    make_problem,
    solve_reference,
)


def verify_estimator(estimator, task, X=ROWS, weights=None, **options):
    fit_options = {} if weights is None else {"sample_weight": weights}
    model = fit_estimator(estimator, task, X, **fit_options)
    return svmqp.verify_model(model, X, TARGETS[task], weights, **options)


def verify_tampered(estimator, task, attribute, change):
    model = fit_estimator(estimator, task)
    setattr(model, attribute, change(getattr(model, attribute)))
    return svmqp.verify_model(model, ROWS, TARGETS[task], **get_test_options(task))


def make_linear_svc(**parameters):
    return svm.LinearSVC(**{"tol": 1e-8, "random_state": 0, **parameters})


def generate_model_cases():
    sgd = {"alpha": 0.05, "random_state": 0}
    estimators = {
        "svc": (svm.SVC(C=3), "binary"),
        "svc-poly-multiclass": (svm.SVC(kernel="poly", coef0=1), "multiclass"),
        "svc-named": (svm.SVC(class_weight="balanced", break_ties=True), "named"),
        "svc-sigmoid": (svm.SVC(kernel="sigmoid"), "binary"),
        "svc-loose": (svm.SVC(tol=1.5), "multiclass"),
        "svc-capped": (svm.SVC(max_iter=4), "binary"),
        "nu-svc": (svm.NuSVC(nu=0.4), "named"),
        "nu-svc-tolerance": (svm.NuSVC(nu=0.2, gamma=0.001), "binary"),
        "nu-svc-class-weight": (svm.NuSVC(class_weight={3: 2}), "binary"),
        "svr": (svm.SVR(kernel="linear"), "regression"),
        "nu-svr": (svm.NuSVR(), "regression"),
        "one-class": (svm.OneClassSVM(nu=0.3), "one-class"),
        "linear-svc": (make_linear_svc(tol=1e-4), "multiclass"),
        "linear-svc-hinge": (make_linear_svc(loss="hinge", tol=1e-3, intercept_scaling=2), "binary"),
        "linear-svc-no-bias": (make_linear_svc(fit_intercept=False, tol=0.5), "binary"),
        "linear-svr": (svm.LinearSVR(random_state=0), "regression"),
        "linear-svr-squared": (svm.LinearSVR(loss="squared_epsilon_insensitive", dual=False), "regression"),
        "sgd": (linear_model.SGDClassifier(**sgd), "named"),
        "sgd-regressor": (linear_model.SGDRegressor("epsilon_insensitive", **sgd), "regression"),
        "sgd-one-class": (linear_model.SGDOneClassSVM(random_state=0), "one-class"),
    }
    for name, (estimator, task) in estimators.items():
        yield name, partial(verify_estimator, estimator, task, **get_test_options(task))
        yield f"{name}-weighted", partial(verify_estimator, estimator, task, ROWS, SAMPLE_WEIGHTS)
    overrides = {
        "C": 0.3,
        "gamma": 2,
        "kernel": "linear",
        "class_weight": {2: 4},
        "tol": 1e-9,
        "within": 1e-6,
    }
    for name, value in overrides.items():
        yield f"option-{name}", partial(verify_estimator, svm.SVC(), "multiclass", **{name: value})
    gram = ROWS @ ROWS.T
    zero_class = (TARGETS["multiclass"] != 2) * 1.0
    precomputed = svm.SVC(kernel="precomputed")
    yield "sparse", partial(verify_estimator, svm.SVC(), "multiclass", sparse.csr_matrix(ROWS))
    yield "precomputed", partial(verify_estimator, precomputed, "named", gram, X_test=gram[:5])
    yield "precomputed-zero-weights", partial(verify_estimator, precomputed, "binary", gram, SAMPLE_WEIGHTS)
    yield "callable", partial(verify_estimator, svm.SVR(kernel=lambda X, Z: X @ Z.T), "regression")
    yield "zero-weight-class", partial(verify_estimator, svm.SVC(), "multiclass", ROWS, zero_class)
    yield "unscaled-linear", partial(verify_estimator, make_linear_svc(loss="hinge"), "binary", ROWS * 300)
    yield "predictions", partial(verify_estimator, svm.SVC(), "binary", predictions=TARGETS["binary"])
    yield "expired", partial(verify_estimator, svm.SVC(), "binary", time_limit=1e-9)
    for task in ("binary", "multiclass"):
        yield f"{task}-intercept", partial(verify_tampered, svm.SVC(), task, "intercept_", lambda b: b + 0.5)
        yield f"{task}-classes", partial(verify_tampered, svm.SVC(), task, "classes_", lambda c: c[::-1])
        yield f"{task}-support", partial(verify_tampered, svm.SVC(), task, "support_", lambda s: s[::-1])
        yield f"{task}-coef", partial(verify_tampered, make_linear_svc(), task, "coef_", lambda w: w * 0.7)
    binary = TARGETS["binary"]
    problem = make_problem("c-svc")
    yield "pair", partial(svmqp.verify_model, ([1.0, 1, 0, 0], 0.0), ROWS, binary, C=1, kernel="linear")
    yield "solution", lambda: svmqp.verify_model(solve_reference(problem), problem)
    yield "bad-unfitted", partial(svmqp.verify_model, svm.SVC(), ROWS, binary)
    yield "bad-l1", partial(verify_estimator, svm.LinearSVC(penalty="l1"), "binary")
    yield "bad-not-svm", partial(verify_estimator, linear_model.LogisticRegression(), "binary")
    yield "bad-option", partial(verify_estimator, svm.SVC(), "binary", cost=1)
    yield "bad-rows", lambda: svmqp.verify_model(fit_estimator(svm.SVC(), "binary"), ROWS * 2, binary)
    yield "bad-labels", lambda: svmqp.verify_model(fit_estimator(svm.SVC(), "binary"), ROWS, binary + 1)


def verify_multioutput():
    y = np.column_stack([TARGETS["regression"], TARGETS["regression"] ** 2])
    return svmqp.verify_model(MultiOutputRegressor(svm.SVR()).fit(ROWS, y), ROWS, y, X_test=TEST_ROWS)


def generate_wrapper_cases():
    scaled = make_pipeline(StandardScaler(), svm.SVC())
    members = [("a", svm.SVC()), ("b", make_linear_svc())]
    wrappers = {
        "pipeline": (make_pipeline(StandardScaler(), "passthrough", PCA(3), svm.SVC()), "named"),
        "search": (model_selection.GridSearchCV(scaled, {"svc__C": [0.3, 3]}, cv=2), "binary"),
        "one-vs-rest": (multiclass.OneVsRestClassifier(scaled), "named"),
        "one-vs-one": (multiclass.OneVsOneClassifier(make_linear_svc()), "named"),
        "output-code": (multiclass.OutputCodeClassifier(svm.SVC(), random_state=1), "named"),
        "calibrated": (calibration.CalibratedClassifierCV(svm.SVC(), ensemble=False, cv=2), "named"),
        "calibrated-folds": (calibration.CalibratedClassifierCV(make_linear_svc(), cv=2), "binary"),
        "selector": (RFE(make_linear_svc(), n_features_to_select=2), "binary"),
        "unused-svm": (make_pipeline(SelectFromModel(make_linear_svc()), svm.SVC()), "binary"),
        "bagging": (ensemble.BaggingClassifier(svm.SVC(), 2, max_features=3, random_state=0), "binary"),
        "boosting": (
            ensemble.AdaBoostClassifier(make_linear_svc(C=99), n_estimators=2, random_state=0),
            "binary",
        ),
        "stacking": (ensemble.StackingClassifier(members, make_linear_svc(), cv=2), "binary"),
        "voting": (ensemble.VotingClassifier(members), "binary"),
        "threshold": (model_selection.FixedThresholdClassifier(svm.SVC(), threshold=0.5), "binary"),
        "targets": (
            compose.TransformedTargetRegressor(svm.SVR(), transformer=StandardScaler()),
            "regression",
        ),
        "one-class": (make_pipeline(StandardScaler(), svm.OneClassSVM(tol=0.9)), "one-class"),
    }
    for name, (wrapper, task) in wrappers.items():
        yield name, partial(verify_estimator, wrapper, task, **get_test_options(task))
        yield f"{name}-other-C", partial(verify_estimator, wrapper, task, C=0.05, diagnose=False)
    yield "weighted", partial(verify_estimator, wrappers["voting"][0], "binary", ROWS, SAMPLE_WEIGHTS)
    yield "multioutput", verify_multioutput
    yield "bad-no-svm", partial(verify_estimator, make_pipeline(linear_model.Ridge()), "regression")
    yield (
        "bad-rows",
        lambda: svmqp.verify_model(fit_estimator(scaled, "binary"), ROWS[:50], TARGETS["binary"][:50]),
    )


def watch_fits(task, *estimators, **fit_options):
    with svmqp.watch() as audit:
        for estimator in estimators:
            fit_estimator(estimator, task, **fit_options)
    return audit.report


def generate_watch_cases():
    search = partial(model_selection.GridSearchCV, cv=2)
    nu_grid = {"nu": [0.2, 0.3, 0.4], "gamma": [0.001]}
    yield "no-fit", partial(watch_fits, "binary")
    yield "one-fit", partial(watch_fits, "named", svm.SVC())
    yield "mixed", partial(watch_fits, "binary", svm.SVC(tol=1.9), make_linear_svc(), svm.SVC(max_iter=3))
    yield "refused", partial(watch_fits, "binary", svm.LinearSVC(penalty="l1"), svm.SVC())
    yield "weighted", partial(watch_fits, "regression", svm.SVR(), sample_weight=SAMPLE_WEIGHTS)
    yield "search", partial(watch_fits, "binary", search(svm.SVC(), {"C": [0.3, 3]}))
    yield "search-changed", partial(watch_fits, "binary", search(svm.NuSVC(), nu_grid))
    yield (
        "search-auc",
        partial(watch_fits, "binary", search(svm.SVC(), {"tol": [1.5, 1e-5]}, scoring="roc_auc")),
    )
    yield "search-regression", partial(watch_fits, "regression", search(svm.SVR(), {"tol": [0.9, 1e-7]}))
    yield "search-multiclass", partial(watch_fits, "named", search(make_linear_svc(), {"C": [0.1, 1]}))
    yield "search-failed-candidate", partial(watch_fits, "binary", search(svm.SVC(), {"C": [-1, 1]}))
