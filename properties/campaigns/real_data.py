"""Verify every scikit-learn SVM on real data, and compare each verdict with an independent computation.

    SVMQP_SHARED=DIRECTORY python -m properties.campaigns.real_data [DATASET ...]

Each model is fitted at its defaults and at C = 100, on raw and on standardised rows, and verified with
held-out rows. The exit code is 1 if a verdict is undecided, a model passes with an error above `within`, a
converged model fails with an error below a tenth of `within`, or the advice on a failure leads to no pass.
"""

import argparse
import os
import sys
import time
import warnings
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn import base, preprocessing, svm

import svmqp
from svmqp.models.loading import load_and_bind
from svmqp.verification.thresholds import DEFAULT_WITHIN
from tests.support.real_data import load_real_rows

TRAINING_ROW_COUNT = 800
TEST_ROW_COUNT = 400
CLASSIFICATION_DATASETS = ("svmguide1", "magic", "mnist5k", "a9a", "phoneme", "reuters_acq")
REGRESSION_DATASETS = ("abalone", "calhousing", "wine_white", "casp")
# A refit with a larger max_iter may read this many entries of X, which takes some seconds.
REFIT_ENTRY_BUDGET = 2_000_000_000
# Advice can take several refits: a model that converges may then turn out to have too large a tol.
MAX_REFIT_COUNT = 3


@dataclass(frozen=True)
class TrainTestSplit:
    """Training rows with their targets, which are None for a one-class model, and held-out rows."""

    X: Any
    y: np.ndarray | None
    X_test: Any

    def standardise_features(self):
        scaler = preprocessing.StandardScaler(with_mean=isinstance(self.X, np.ndarray)).fit(self.X)
        return replace(self, X=scaler.transform(self.X), X_test=scaler.transform(self.X_test))


def generate_estimators(is_regression):
    """Yield each estimator at its defaults, and at C = 100 if it has that parameter."""
    if is_regression:
        estimators = [svm.SVR(), svm.NuSVR(), svm.LinearSVR(random_state=0)]
    else:
        estimators = [svm.SVC(), svm.NuSVC(), svm.LinearSVC(random_state=0)]
    for estimator in (*estimators, svm.OneClassSVM()):
        yield estimator
        if "C" in estimator.get_params():
            yield base.clone(estimator).set_params(C=100)


def fit_clone(estimator, split):
    with warnings.catch_warnings(action="ignore"):
        return base.clone(estimator).fit(split.X, split.y)


def verify_fit(model, split):
    return svmqp.verify_model(model, split.X, split.y, X_test=split.X_test)


def compute_max_relative_error(model, split):
    """Return the largest relative error of f on the training and test rows, computed from `solve`."""
    problem = load_and_bind(model, split.X, split.y).parts[0].problem
    optimum = svmqp.solve(problem, gap=1e-12, time_limit=60)
    compute_values = model.predict if problem.is_regression else model.decision_function
    values = np.concatenate([compute_values(rows) for rows in (split.X, split.X_test)])
    expected = np.concatenate([optimum.decision_function(rows) for rows in (split.X, split.X_test)])
    training_rows = slice(len(values) - split.X_test.shape[0])

    # The optimal bias need not be unique. Compare with the one that is nearest to the model's.
    bias_shift = 0
    if problem.bias == "free":
        min_shift, max_shift = np.subtract(optimum.bias_interval, optimum.bias)
        bias_shift = np.clip(np.median((values - expected)[training_rows]), min_shift, max_shift)

    centre = 0
    unit = 1
    if problem.formulation == "one-class":
        unit = np.median(abs(expected[training_rows][optimum.roles != "free"]))
    elif problem.is_regression:
        centre = np.median(split.y)
        unit = max(np.median(abs(split.y - centre)), problem.epsilon)
    return np.max(abs(values - expected - bias_shift) / np.maximum(abs(expected - centre), unit))


def can_pass_by_refitting(model, finding, split):
    """Return whether `model` passes after refits that follow the advised values in each report's finding."""
    estimator = base.clone(model)
    refit_split = split
    for _ in range(MAX_REFIT_COUNT):
        if finding.figures.get("standardise"):
            refit_split = split.standardise_features()
        if "advised_tol" in finding.figures:
            estimator.set_params(tol=finding.figures["advised_tol"])
        elif finding.cause == "unconverged":
            estimator.set_params(max_iter=REFIT_ENTRY_BUDGET // split.X.size)
        report = verify_fit(fit_clone(estimator, refit_split), refit_split)
        if report:
            return True
        finding = report.findings[0]
    return False


def can_pass_with_svmqp_estimator(model, split):
    parameters = {name: value for name, value in model.get_params().items() if name in ("C", "random_state")}
    estimator = getattr(svmqp, type(model).__name__)(**parameters)
    return bool(verify_fit(fit_clone(estimator, split), split))


def classify_advice(model, finding, split):
    if can_pass_by_refitting(model, finding, split):
        return "passes after the advice, with scikit-learn"
    if can_pass_with_svmqp_estimator(model, split):
        return "passes after the advice, with svmqp's estimator"
    return "FAULT: the advice leads to no pass"


def classify_report(model, report, error, split):
    """Return the outcomes of one verification, given the independently computed relative `error`."""
    finding = report.findings[0]
    outcomes = [f"{type(model).__name__}: {finding.cause or report.status}"]
    if report.status == "undecided":
        outcomes.append("FAULT: undecided")
    elif report.status == "pass":
        if error > DEFAULT_WITHIN:
            outcomes.append("FAULT: a false pass")
    else:
        outcomes.append(classify_advice(model, finding, split))
        if finding.cause != "unconverged" and error < DEFAULT_WITHIN / 10:
            outcomes.append("FAULT: a false alarm")
    return outcomes


def run_campaign(X, y, X_test, is_regression, log=lambda *values: None):
    """Count the outcomes on one data set. An outcome that starts with "FAULT" is a fault of svmqp."""
    counts = Counter()
    raw_split = TrainTestSplit(X, y, X_test)
    for scaling, labelled_split in (("raw", raw_split), ("standardised", raw_split.standardise_features())):
        for estimator in generate_estimators(is_regression):
            split = labelled_split
            if isinstance(estimator, svm.OneClassSVM):
                split = replace(split, y=None)
            start_time = time.process_time()
            try:
                model = fit_clone(estimator, split)
            except ValueError:
                counts["refused by scikit-learn"] += 1
                continue
            report = verify_fit(model, split)
            seconds = time.process_time() - start_time
            error = compute_max_relative_error(model, split)
            outcomes = classify_report(model, report, error, split)
            counts.update(outcomes)
            log(f"  {scaling} {model!r}: error {error:.2g}, {seconds:.1f} s;", "; ".join(outcomes))
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("datasets", nargs="*", metavar="DATASET", help="default: all ten")
    parser.add_argument("--rows", type=int, default=TRAINING_ROW_COUNT, help="the number of training rows")
    arguments = parser.parse_args()
    row_count = arguments.rows
    log = partial(print, flush=True)
    counts = Counter()
    for name in arguments.datasets or (*CLASSIFICATION_DATASETS, *REGRESSION_DATASETS):
        X, y = load_real_rows(os.environ["SVMQP_SHARED"], name, row_count + TEST_ROW_COUNT)
        log(name)
        counts += run_campaign(X[:row_count], y[:row_count], X[row_count:], name in REGRESSION_DATASETS, log)
    for outcome, count in sorted(counts.items()):
        print(f"{count:4} {outcome}")
    if any(outcome.startswith("FAULT") for outcome in counts):
        sys.exit(1)


if __name__ == "__main__":
    main()
