"""Break real pipelines after the fit, in Python and in ONNX, and check that `verify_model` passes none.

    SVMQP_SHARED=DIRECTORY python -m properties.campaigns.broken_pipelines [PIPELINE ...]

The effect of each mutation is measured by calling the model. A mutant whose outputs change by more than the
rule allows may pass only if the mutated step is in `not_checked` and keeps the SVM's order. The exit code
is 1 if any other mutant passes or is undecided, an intact model does not pass, svmqp raises anything but
InputError, or a report's `test_score` is not the model's own. A reversed order that svmqp leaves undecided
is counted apart.
"""

import argparse
import math
import sys
import warnings
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.svm import LinearSVC

import svmqp
from properties.campaigns.pipelines.cases import CASES
from properties.campaigns.pipelines.data import LabelledSplit
from properties.campaigns.pipelines.mutation import Mutation
from properties.campaigns.pipelines.onnx_mutations import ONNX_MUTATIONS
from properties.campaigns.pipelines.outputs import (
    ModelOutputs,
    call_estimator,
    call_graph,
    exceeds_rule,
    keeps_order,
)
from properties.campaigns.pipelines.python_mutations import PYTHON_MUTATIONS
from tests.support.onnx_graphs import export_graph

EXPORT_OPTIONS = {LinearSVC: {"nocl": False}, CalibratedClassifierCV: {"zipmap": False}}
SCORE_TOLERANCE = 1e-5
INTACT = "intact"
NO_EFFECT = "changes no output beyond the rule"
CANNOT_PREDICT = "cannot predict"


class Trial(NamedTuple):
    """One model's outcome. An outcome that starts with "FAULT" is a fault of svmqp."""

    route: str
    pipeline: str
    mutation: str
    outcome: str
    message: str = ""


@dataclass(frozen=True)
class Route:
    """A form of a fitted pipeline, with the functions that mutate, call and verify it."""

    name: str
    model: Any
    split: LabelledSplit
    mutations: tuple[Mutation, ...]
    call_model: Callable[[Any, LabelledSplit], ModelOutputs]
    verify_model: Callable[[Any], svmqp.Report]


def generate_routes(case, seed):
    estimator, split = case.fit(seed)
    verify = partial(svmqp.verify_model, X=split.X, y=split.y, X_test=split.X_test, y_test=split.y_test)
    yield Route("python", estimator, split, PYTHON_MUTATIONS, call_estimator, verify)
    if case.graph_options is None and not case.is_deployed:
        return
    # skl2onnx adds options to the dict, keyed by an estimator's id, which a later estimator may reuse.
    graph = export_graph(estimator, split.X, dict(EXPORT_OPTIONS))
    if case.is_deployed:
        yield Route(
            "deployed", graph, split, ONNX_MUTATIONS, call_graph, lambda g: verify(estimator, deployed=g)
        )
    else:
        yield Route("onnx", graph, split, ONNX_MUTATIONS, call_graph, partial(verify, **case.graph_options))


def has_wrong_score(route, report, outputs):
    # With deployed=, test_score is that of the intact estimator.
    if route.name == "deployed" or route.split.y_test is None:
        return False
    score = report.figures.get("test_score")
    if not np.isfinite(outputs.values if outputs.labels is None else 0).all() or score is None:
        return report.status == "pass"
    expected_score = outputs.compute_test_score(route.split.y_test)
    return not math.isclose(score, expected_score, rel_tol=SCORE_TOLERANCE, abs_tol=SCORE_TOLERANCE)


def is_order_undecided(report):
    return report.status == "undecided" and report.findings[0].id == "order"


def verify_intact_model(route, outputs):
    """Return the outcome and svmqp's message."""
    try:
        report = route.verify_model(route.model)
    except svmqp.InputError as error:
        return "FAULT: an intact model is refused", str(error)
    if is_order_undecided(report):
        return "intact, undecided: a fit to noise may explain a reversed order", report.summary
    if report.status != "pass":
        return "FAULT: an intact model does not pass", report.summary
    if has_wrong_score(route, report, outputs):
        return "FAULT: a wrong test_score", report.summary
    return "intact, passes", report.summary


def verify_mutant(route, mutation, mutant, intact_outputs):
    """Return the outcome and svmqp's message."""
    try:
        outputs = route.call_model(mutant, route.split)
    except Exception as error:  # such a mutant is noticed without svmqp
        return CANNOT_PREDICT, repr(error)
    if not exceeds_rule(intact_outputs, outputs, route.split):
        return NO_EFFECT, ""
    try:
        report = route.verify_model(mutant)
    except svmqp.InputError as error:
        return "caught by an input error", str(error)
    except Exception as error:  # recorded, so that the campaign continues
        return "FAULT: an exception", repr(error)
    if has_wrong_score(route, report, outputs):
        outcome = "FAULT: a wrong test_score"
    elif report.status == "fail":
        outcome = "caught by a failure"
    elif is_order_undecided(report):
        outcome = "undecided: a fit to noise may explain a reversed order"
    elif report.status == "undecided":
        outcome = "FAULT: undecided"
    elif set(mutation.step_ids) & set(report.not_checked) and keeps_order(intact_outputs, outputs):
        outcome = "passes; the step is in not_checked and keeps the order"
    else:
        outcome = "FAULT: a false pass"
    return outcome, report.summary


def generate_trials(case, seed=0, sample_fraction=1.0):
    """Yield the trials of the intact models of `case`, and of a seeded `sample_fraction` of their mutants."""
    for route in generate_routes(case, seed):
        intact_outputs = route.call_model(route.model, route.split)
        yield Trial(route.name, case.name, INTACT, *verify_intact_model(route, intact_outputs))
        for mutation in route.mutations:
            generator = np.random.default_rng([seed, zlib.crc32(f"{case.name} {mutation.name}".encode())])
            if generator.random() >= sample_fraction:
                continue
            mutant = mutation.apply(route.model, generator)
            if mutant is not None:
                result = verify_mutant(route, mutation, mutant, intact_outputs)
                yield Trial(route.name, case.name, mutation.name, *result)


def print_counts(trials):
    for route_name in dict.fromkeys(trial.route for trial in trials):
        route_trials = [trial for trial in trials if trial.route == route_name]
        effective_mutations = {
            trial.mutation for trial in route_trials if trial.outcome not in (NO_EFFECT, CANNOT_PREDICT)
        } - {INTACT}
        print(f"{route_name}: {len(effective_mutations)} distinct mutations with an effect")
        for outcome, count in sorted(Counter(trial.outcome for trial in route_trials).items()):
            print(f"{count:6} {outcome}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "pipelines", nargs="*", choices=[case.name for case in CASES], metavar="PIPELINE", help="default: all"
    )
    parser.add_argument("--seed", type=int, default=0, help="selects the rows and the mutated components")
    parser.add_argument("--verbose", action="store_true", help="print every trial, not only the faults")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    trials = []
    for case in CASES:
        if arguments.pipelines and case.name not in arguments.pipelines:
            continue
        for trial in generate_trials(case, arguments.seed):
            trials.append(trial)
            if arguments.verbose or trial.outcome.startswith("FAULT"):
                print(*trial, sep=" | ", flush=True)
    print_counts(trials)
    if any(trial.outcome.startswith("FAULT") for trial in trials):
        sys.exit(1)


if __name__ == "__main__":
    main()
