"""Cases of svmqp's scikit-learn estimators."""

import math
import pickle
from functools import partial
from pathlib import Path

from scipy import sparse

import svmqp
from properties.campaigns.snapshots.capture import capture_result, read_members, read_output_file
from properties.campaigns.snapshots.data import ROWS, SAMPLE_WEIGHTS, TARGETS

ESTIMATOR_ATTRIBUTES = (
    "status_ lower_ upper_ slacks_ classes_ class_weight_ coef_ dual_coef_ intercept_ support_ n_support_ "
    "offset_ n_iter_ fit_status_ n_features_in_"
)
ESTIMATOR_METHODS = "predict decision_function score_samples enclose proved_labels"


def describe_estimator(class_name, parameters, task, X=ROWS, weights=None):
    model = getattr(svmqp, class_name)(**parameters).fit(X, TARGETS[task], sample_weight=weights)
    X_test = X[:8] * 0.9
    members = read_members(model, ESTIMATOR_ATTRIBUTES, ESTIMATOR_METHODS, X_test)
    members["unpickled"] = read_members(pickle.loads(pickle.dumps(model)), "", "predict enclose", X_test)
    members["sklearn"] = capture_result(lambda: model.to_sklearn().predict(X_test))
    members["libsvm_labels"] = capture_result(partial(model.write_libsvm, "out.model"))
    members["libsvm_file"] = capture_result(partial(read_output_file, Path("out.model")))
    members["report"] = capture_result(partial(svmqp.verify_model, model, X, TARGETS[task], weights))
    return members


def generate_estimator_cases():
    estimators = {
        "svc": ("SVC", {"C": 3}, "binary"),
        "svc-multiclass": ("SVC", {"kernel": "poly", "decision_function_shape": "ovo"}, "multiclass"),
        "svc-named": ("SVC", {"class_weight": "balanced", "break_ties": True}, "named"),
        "svc-hard": ("SVC", {"C": math.inf, "kernel": "laplacian"}, "binary"),
        "svc-capped": ("SVC", {"max_iter": 3}, "binary"),
        "nu-svc": ("NuSVC", {"nu": 0.3, "class_weight": {"fig": 2}}, "named"),
        "svr": ("SVR", {"kernel": "linear"}, "regression"),
        "nu-svr": ("NuSVR", {"gamma": "auto"}, "regression"),
        "one-class": ("OneClassSVM", {"nu": 0.3}, "one-class"),
        "linear-svc": ("LinearSVC", {}, "multiclass"),
        "linear-svc-hinge": ("LinearSVC", {"loss": "hinge", "fit_intercept": False}, "binary"),
        "linear-svr": ("LinearSVR", {"intercept_scaling": 2}, "regression"),
    }
    for name, arguments in estimators.items():
        yield name, partial(describe_estimator, *arguments)
        yield (
            f"{name}-weighted",
            partial(describe_estimator, *arguments, sparse.csr_array(ROWS), SAMPLE_WEIGHTS),
        )
    describe_svc = partial(describe_estimator, "SVC")
    yield "precomputed", partial(describe_svc, {"kernel": "precomputed"}, "named", ROWS @ ROWS.T)
    yield "zero-weight-class", partial(describe_svc, {"class_weight": {2: 0}}, "multiclass")
    yield "unscaled", partial(describe_svc, {"kernel": "linear"}, "binary", ROWS * [1e8, 1, 1, 1])
    yield "bad-infeasible", partial(describe_svc, {"kernel": "linear", "C": math.inf}, "binary")
    yield "bad-probability", partial(describe_svc, {"probability": True}, "binary")
    yield "bad-C", partial(describe_svc, {"C": -1}, "binary")
    yield "bad-targets", partial(describe_svc, {}, "regression")
