"""Rebuild the hypothesis of a printed diagnosis from its public figures, without the code of the search."""

import numpy as np

import svmqp
from svmqp import Solution, kernels
from svmqp.base.inputs import to_dense
from svmqp.core.promise import Promise, roundoff
from tests.support.answers import get_diagnoses

ANSWER_FORMS = ("coef", "w", "values")


def convert_answer(problem, solution, form, X_test=None):
    """Return a solution of `problem` that has coef, in one of ANSWER_FORMS."""
    if form == "coef":
        return Solution(coef=solution.coef, bias=solution.bias)
    if form == "w":
        return Solution(w=problem.X.T @ solution.coef, bias=solution.bias)
    test_values = None if X_test is None else solution.decision_function(problem, X_test)
    return Solution(values=solution.decision_function(problem), test_values=test_values)


def transform_answer(answer, factor=1.0, shift=0.0):
    """Return the answer whose decision function is factor · f + shift."""
    if answer.has_function:
        name = "w" if answer.coef is None else "coef"
        return Solution(**{name: factor * getattr(answer, name)}, bias=factor * answer.bias + shift)
    test_values = None if answer.test_values is None else factor * answer.test_values + shift
    return Solution(values=factor * answer.values + shift, test_values=test_values)


def transform_row_entries(answer, transform):
    if answer.coef is None:
        return answer.replace(values=transform(answer.values))
    return Solution(coef=transform(answer.coef), bias=answer.bias)


def compute_scaling(X, scaling):
    """Return the offsets and the scales of the columns of `X`."""
    X = to_dense(X)
    minima = X.min(axis=0)
    maxima = X.max(axis=0)
    offsets, scales = {
        "standardised": (X.mean(axis=0), X.std(axis=0)),
        "sample-standardised": (X.mean(axis=0), X.std(axis=0, ddof=1)),
        "unit-variance": (np.zeros(X.shape[1]), X.std(axis=0)),
        "max-abs": (np.zeros(X.shape[1]), abs(X).max(axis=0)),
        "zero-to-one": (minima, maxima - minima),
        "minus-one-to-one": ((minima + maxima) / 2, (maxima - minima) / 2),
    }[scaling]
    return offsets, np.where(scales > 0, scales, 1)


def correct_sign(problem, answer, figures):
    if figures["correction"] == "multiply-by-labels":
        return transform_row_entries(answer, lambda entries: problem.y * entries)
    factor, shift = {
        "negate-function": (-1, 0),
        "negate-bias": (1, -2 * figures["bias"]),
        "negate-vector": (-1, 2 * figures["bias"]),
    }[figures["correction"]]
    return transform_answer(answer, factor, shift)


def correct_indexing(problem, answer, indexing):
    rows = range(problem.n)
    # The solver's entry i belongs to the row solver_rows[i].
    solver_rows = {
        "one-too-high": [(row - 1) % problem.n for row in rows],
        "one-too-low": [(row + 1) % problem.n for row in rows],
        "positive-weight-only": sorted(rows, key=lambda row: problem.weights[row] == 0),
        "ascending-labels": sorted(rows, key=lambda row: problem.y[row]),
        "descending-labels": sorted(rows, key=lambda row: -problem.y[row]),
    }[indexing]
    return transform_row_entries(answer, lambda entries: [entries[solver_rows.index(row)] for row in rows])


def compute_weights(problem, weighting):
    weights = problem.weights
    if weighting == "unweighted":
        return None
    if weighting == "binary":
        return weights > 0
    return [
        weight * weights.sum() / (2 * weights[problem.y == label].sum())
        for weight, label in zip(weights, problem.y, strict=True)
    ]


def rebuild_scaled_features(problem, answer, figures, X_test):
    offsets, scales = compute_scaling(problem.X, figures["scaling"])
    changes = {"problem": problem.replace(X=(to_dense(problem.X) - offsets) / scales)}
    if X_test is not None:
        changes["X_test"] = (to_dense(X_test) - offsets) / scales
    if figures["converted"]:
        bias = 0 if problem.bias == "none" else answer.bias + answer.w @ offsets
        changes["answer"] = Solution(w=answer.w * scales, bias=bias)
    return changes


def rebuild_float32_kernel(problem, answer, X_test):
    changes = {
        "problem": problem.replace(X=problem.gram().astype(np.float32), kernel="precomputed"),
        "answer": transform_answer(answer),
    }
    if X_test is not None:
        changes["X_test"] = problem.kernel.compute_block(X_test, problem.X).astype(np.float32)
    return changes


def correct_answer(name, figures, problem, answer):
    if name == "sign":
        return correct_sign(problem, answer, figures)
    if name == "scale":
        return transform_answer(answer, factor=figures["scale"])
    if name == "shifted-rows":
        return correct_indexing(problem, answer, figures["indexing"])
    if answer.has_function:
        return transform_answer(answer).replace(bias=figures["corrected_bias"])
    return transform_answer(answer, shift=figures["corrected_bias"] - figures["bias"])


def rebuild_hypothesis(name, figures, problem, answer, X_test):
    """Return the arguments of `svmqp.verify` that the diagnosis `name` changes."""
    match name:
        case "sign" | "scale" | "shifted-rows" | "bias":
            return {"answer": correct_answer(name, figures, problem, answer)}
        case "weights":
            return {"problem": problem.replace(weights=compute_weights(problem, figures["weighting"]))}
        case "C" | "epsilon" | "nu":
            return {"problem": problem.replace(**{name: figures[name]})}
        case "gamma" | "coef0":
            return {"problem": problem.replace(kernel=problem.kernel.to_dict() | {name: figures[name]})}
        case "loss" | "bias-mode" if figures.get("bias") == "none" and answer.bias:
            return {"problem": problem.replace(**figures), "answer": transform_answer(answer).replace(bias=0)}
        case "loss" | "bias-mode":
            return {"problem": problem.replace(**figures)}
        case "kernel":
            return {"problem": problem.replace(kernel=kernels.as_kernel(figures["kernel"]))}
        case "scaled-features":
            return rebuild_scaled_features(problem, answer, figures, X_test)
        case "float32-kernel" if "precision" in figures:
            return {"precision": figures["precision"]}
        case "float32-kernel":
            return rebuild_float32_kernel(problem, answer, X_test)
        case "digits":
            error = roundoff(figures["digits"])
            return {"promise": Promise(coef_roundoff=error, bias_roundoff=error)}
        case "early-stop":
            return {"tol": figures["tol"]}
    raise AssertionError(f"diagnosis-{name} has no hypothesis")


def find_false_diagnoses(report, problem, answer, **options):
    """Return the messages of the diagnoses under which `answer` does not pass `svmqp.verify`.

    `report` is the result of `svmqp.verify(problem, answer, **options)`.
    """
    messages = []
    for name, finding in get_diagnoses(report).items():
        changes = rebuild_hypothesis(name, finding.figures, problem, answer, options.get("X_test"))
        if "within" in finding.figures:
            changes["within"] = finding.figures["within"]
        arguments = {"problem": problem, "answer": answer, **options, **changes}
        if not svmqp.verify(arguments.pop("problem"), arguments.pop("answer"), **arguments, diagnose=False):
            messages.append(finding.message)
    return messages
