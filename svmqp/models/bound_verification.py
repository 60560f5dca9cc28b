"""The verification of a model that is bound to its training data.

1. `svmqp.verification.verify_solution` verifies each binary subproblem.
2. `multiclass_labels` compares the model's votes with those of the optima. `output_checks` compares the
   model's own outputs with the verified coefficients, and `output_proximity` with the optima.
3. `scoring` scores the whole model, and `following_steps` checks a calibrator, a threshold or an ensemble.
4. `svmqp.render.model_report` combines the results into the report.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from svmqp.base.deadline import Deadline
from svmqp.base.errors import InputError
from svmqp.base.progress import report_progress
from svmqp.core import Problem, Report, Status
from svmqp.core.libsvm_layout import count_class_pairs
from svmqp.core.options import validate_time_limit, validate_within
from svmqp.core.results.base import CheckResult
from svmqp.core.results.model_metrics import EnsembleMetrics, ModelMetrics, MulticlassMetrics
from svmqp.core.results.models import ForeignSupportVectors, SkippedClassPairs
from svmqp.core.results.verification import VerificationMetrics
from svmqp.core.training_data import validate_labels
from svmqp.models.bound_model import BoundModel, SubproblemSolution
from svmqp.models.class_score_checks import check_class_scores
from svmqp.models.deployed.labels import ClassTable
from svmqp.models.deployed.outputs import read_predicted_labels
from svmqp.models.following_steps import check_following_steps
from svmqp.models.hints import can_be_problem_mismatch, select_failure_hints
from svmqp.models.metrics import combine_ensemble_metrics, combine_multiclass_metrics
from svmqp.models.model_outputs import ModelOutputs
from svmqp.models.multiclass_labels import (
    ClassLabelComparison,
    check_class_labels,
    create_label_comparisons,
    list_changed_labels,
)
from svmqp.models.output_checks import OutputChecker
from svmqp.models.output_proximity import OutputVerifier, check_output_proximity, combine_verdicts
from svmqp.models.row_sets import RowSet
from svmqp.models.scoring import compute_test_scores
from svmqp.models.subproblem_verification import verify_subproblem
from svmqp.render import model_report
from svmqp.render.verification_report import build_verification_report
from svmqp.verification import VerificationResult
from svmqp.verification.thresholds import WORST_ROW_COUNT

# A diagnosis solves modified problems, which is slow, and the parts of a model usually fail for one reason.
_MAX_DIAGNOSED_FAILURES = 3
# The details of all subproblems together hold one copy of X for each class. Above this number of entries
# they are discarded, and computed again when they are read.
_MAX_RETAINED_ENTRIES = 20_000_000
_IS_NEAR_BY_STATUS = {Status.FAIL: False, Status.UNDECIDED: None}


@dataclass(frozen=True)
class VerificationOptions:
    """The arguments of `verify_model` that control the verification, and do not describe the model."""

    within: float
    time_limit: float
    diagnose: bool

    @classmethod
    def from_arguments(cls, within: float, time_limit: float | None, diagnose: bool) -> Self:
        """Validate a user's arguments. A `time_limit` of None becomes infinity."""
        return cls(validate_within(within), validate_time_limit(time_limit), diagnose)


@dataclass(frozen=True)
class ModelVerification:
    """A model's report, with the typed metrics of the model and of each of the report's parts."""

    report: Report
    metrics: ModelMetrics
    part_metrics: tuple[ModelMetrics, ...] = ()


def verify_bound_model(
    model: BoundModel, options: VerificationOptions, deadline: Deadline, predictions: Any = None
) -> ModelVerification:
    """Verify a model that is bound to its training data. `predictions` is as in `verify_model`."""
    if predictions is not None:
        model = _attach_predictions(model, predictions)
    outputs = ModelOutputs(model, uses_all_rows=predictions is not None)
    if model.members:
        verification = _verify_ensemble(outputs, options, deadline)
    else:
        verification = _verify_standalone_model(outputs, options, deadline)

    steps = check_following_steps(outputs, deadline)
    report = model_report.add_check_results(
        verification.report, [*outputs.failures, *steps.checks], verification.metrics
    )
    if outputs.test_rows is not None:
        report = replace(report, figures={**report.figures, "test_rows": len(outputs.test_rows)})
    needs_note = model.following_steps and not model.members and model.training.X_test is not None
    wrapper_name = model.wrapper_name if needs_note else None
    not_checked = (*model.unconfirmed_steps, *steps.not_checked)
    report = model_report.add_step_results(report, not_checked, steps.checks, wrapper_name)
    report = model_report.add_model_identity(report, model.name, model.data_descriptions)
    return replace(verification, report=report)


def _verify_ensemble(
    outputs: ModelOutputs, options: VerificationOptions, deadline: Deadline
) -> ModelVerification:
    """Verify each SVM of a wrapper that combines several in some way other than a multiclass vote."""
    model = outputs.model
    reports: list[Report] = []
    member_metrics = []
    for member in model.members:
        verification = verify_bound_model(member, _limit_diagnoses(options, reports), deadline)
        reports.append(verification.report)
        member_metrics.append(verification.metrics)
    metrics = combine_ensemble_metrics(member_metrics, [report.status for report in reports])
    metrics = _add_test_results(metrics, outputs)
    report = model_report.build_ensemble_report(reports, metrics)
    return ModelVerification(
        model_report.add_check_results(report, model.binding_checks), metrics, tuple(member_metrics)
    )


def _verify_standalone_model(
    outputs: ModelOutputs, options: VerificationOptions, deadline: Deadline
) -> ModelVerification:
    """Verify the coefficients of one binary or multiclass model, and its own outputs."""
    model = outputs.model
    verify_scheme = _verify_single_function if model.scheme == "single" else _verify_multiclass
    verification, output_checks = verify_scheme(OutputChecker(outputs), options, deadline)
    report = model_report.add_check_results(
        verification.report, [*output_checks, *model.binding_checks], verification.metrics
    )
    main_finding = report.findings[0]
    if verification.report.status == Status.FAIL and can_be_problem_mismatch(model, main_finding):
        verify = partial(_verify_subproblem, options=replace(options, diagnose=False), deadline=deadline)
        hints = select_failure_hints(model, main_finding, verify)
        report = model_report.add_failure_hints(report, hints, model.tool_limitation)
    return replace(verification, report=report)


def _verify_single_function(
    checker: OutputChecker, options: VerificationOptions, deadline: Deadline
) -> tuple[ModelVerification, list[CheckResult]]:
    """Verify a binary classifier, a regressor or a one-class model. Also return the checks of its outputs."""
    model = checker.outputs.model
    subproblem = model.parts[0]
    y_test = _convert_test_labels(model, subproblem)
    result = _verify_subproblem(subproblem, options, deadline, y_test)
    checker.add_subproblem(subproblem, result.metrics)
    metrics = OutputVerifier(checker, subproblem, result, deadline, y_test).measure_outputs()
    output_checks = checker.run_checks()
    output_checks += check_output_proximity(result.metrics.is_near, metrics, output_checks)
    metrics = _add_test_results(metrics, checker.outputs, output_checks)
    report = _build_subproblem_report(model, subproblem, replace(result, metrics=metrics))
    if model.classes and checker.has_deviating_labels:
        comparisons = create_label_comparisons(model)
        for comparison in comparisons:
            comparison.add_subproblem(subproblem, result)
        _use_model_classes(comparisons, checker)
        report = model_report.replace_changed_labels(report, list_changed_labels(comparisons))
    return ModelVerification(report, metrics), output_checks


def _verify_multiclass(
    checker: OutputChecker, options: VerificationOptions, deadline: Deadline
) -> tuple[ModelVerification, list[CheckResult]]:
    """Verify each binary subproblem, and compare the model's labels with the votes of the optima."""
    model = checker.outputs.model
    comparisons = create_label_comparisons(model)
    reports: list[Report] = []
    part_metrics = []
    # Subproblems are built on demand, and nothing below keeps one or its result alive for long.
    for index, subproblem in enumerate(model.parts):
        report_progress("binary problems verified", index, len(model.parts))
        result = _verify_subproblem(subproblem, _limit_diagnoses(options, reports), deadline)
        report = _build_subproblem_report(model, subproblem, result)
        if subproblem.X.size * len(model.classes) > _MAX_RETAINED_ENTRIES:
            report = replace(report, details_factory=partial(_recompute_details, model, index, options))
        reports.append(report)

        result.refine_for_labels()
        values = tuple(comparison.add_subproblem(subproblem, result) for comparison in comparisons)
        checker.add_subproblem(subproblem, result.metrics, values)
        part_metrics.append(OutputVerifier(checker, subproblem, result, deadline).measure_outputs())
    return _combine_subproblems(checker, reports, part_metrics, comparisons)


def _combine_subproblems(
    checker: OutputChecker,
    reports: Sequence[Report],
    part_metrics: Sequence[VerificationMetrics],
    comparisons: Sequence[ClassLabelComparison],
) -> tuple[ModelVerification, list[CheckResult]]:
    model = checker.outputs.model
    statuses = [report.status for report in reports]
    are_parts_right = Status.from_statuses(statuses) == Status.PASS
    vote_check = check_class_labels(comparisons) if are_parts_right else None
    label_check = vote_check
    if checker.has_deviating_labels:
        _use_model_classes(comparisons, checker)
        label_check = check_class_labels(comparisons) if are_parts_right else None
    metrics = combine_multiclass_metrics(model, part_metrics, statuses, *comparisons)
    is_vote_near = _is_near(vote_check)
    are_labels_near = combine_verdicts(is_vote_near, _is_near(label_check))
    metrics = replace(metrics, is_near=combine_verdicts(metrics.is_near, are_labels_near))
    output_checks = checker.run_checks()
    output_checks += check_output_proximity(are_parts_right and is_vote_near, metrics, output_checks)
    metrics = _add_test_results(metrics, checker.outputs, output_checks)
    output_checks += check_class_scores(checker.outputs, checker.class_pairs)

    vote_checks = [] if vote_check is None else [vote_check]
    pair_count = count_class_pairs(len(model.classes))
    if model.scheme == "ovo" and len(reports) < pair_count:
        vote_checks.append(SkippedClassPairs(skipped_pair_count=pair_count - len(reports)))
    training = model.training
    # No binary problem has all the classes, so hash a regression problem on the class indices.
    data_hash = Problem.svr(training.X, training.class_indices, weights=training.weights).data_hash
    report = model_report.build_multiclass_report(
        reports,
        metrics,
        vote_checks,
        list_changed_labels(comparisons),
        row_count=training.n,
        data_hash=data_hash,
    )
    return ModelVerification(report, metrics, tuple(part_metrics)), output_checks


def _is_near(label_check: CheckResult | None) -> bool | None:
    return True if label_check is None else _IS_NEAR_BY_STATUS.get(label_check.status, True)


def _use_model_classes(comparisons: Sequence[ClassLabelComparison], checker: OutputChecker) -> None:
    for comparison, row_set in zip(comparisons, checker.outputs.complete_row_sets, strict=True):
        class_indices = checker.outputs.get_class_indices(row_set, checker.class_pairs)
        if class_indices is not None:
            comparison.use_model_classes(class_indices)


def _add_test_results[Metrics: (VerificationMetrics, MulticlassMetrics, EnsembleMetrics)](
    metrics: Metrics, outputs: ModelOutputs, output_checks: Sequence[CheckResult] = ()
) -> Metrics:
    """Return `metrics` with the whole model's score. A model that fails `output_checks` is not near."""
    if any(check.status == Status.FAIL for check in output_checks):
        metrics = replace(metrics, is_near=False)
    return replace(metrics, scores=compute_test_scores(outputs, metrics.scores))


def _verify_subproblem(
    subproblem: SubproblemSolution,
    options: VerificationOptions,
    deadline: Deadline,
    y_test: np.ndarray | None = None,
) -> VerificationResult:
    return verify_subproblem(
        subproblem, y_test=y_test, within=options.within, deadline=deadline, diagnose=options.diagnose
    )


def _build_subproblem_report(
    model: BoundModel, subproblem: SubproblemSolution, result: VerificationResult
) -> Report:
    """Return the report of one subproblem, with the row numbers of the model's whole training data."""
    row_numbers = None if len(subproblem.rows) == model.training.n else subproblem.rows
    report = replace(build_verification_report(result, row_numbers=row_numbers), subject=subproblem.name)
    if not subproblem.foreign_class_rows:
        return report
    rows = subproblem.foreign_class_rows[:WORST_ROW_COUNT]
    failure = ForeignSupportVectors(rows=rows, subproblem_name=subproblem.name)
    return model_report.add_check_results(report, [failure])


def _recompute_details(model: BoundModel, index: int, options: VerificationOptions) -> Mapping[str, Any]:
    subproblem = model.parts[index]
    result = _verify_subproblem(subproblem, replace(options, diagnose=False), Deadline(options.time_limit))
    return _build_subproblem_report(model, subproblem, result).details


def _limit_diagnoses(options: VerificationOptions, earlier_reports: Sequence[Report]) -> VerificationOptions:
    """Return the options for the next part of a model: no diagnosis once several parts have failed."""
    failure_count = sum(report.status == Status.FAIL for report in earlier_reports)
    if failure_count < _MAX_DIAGNOSED_FAILURES:
        return options
    return replace(options, diagnose=False)


def _attach_predictions(model: BoundModel, predictions: Any) -> BoundModel:
    """Return `model` with the labels in `predictions`, an array or a file, as its own output."""
    if model.members:
        raise InputError("predictions can be checked for one SVM or one vote of SVMs, not for an ensemble")
    if model.is_regression:
        raise InputError("predictions (--predictions) are class labels, and this is a regression model")
    if isinstance(predictions, str | os.PathLike):
        predictions = read_predicted_labels(predictions, ClassTable.from_model(model), model.training.n)
    labels = validate_labels("predictions", predictions, model.training.n)

    def predict_labels(row_set: RowSet) -> np.ndarray | None:
        if not row_set.is_test:
            return labels[row_set.indices]
        return None if model.predict_labels is None else model.predict_labels(row_set)

    return model.replace(predict_labels=predict_labels)


def _convert_test_labels(model: BoundModel, subproblem: SubproblemSolution) -> np.ndarray | None:
    """Return y_test in the form of the problem's labels, with None for a label of neither class.

    A test file may write a label differently from y, such as "+1" for 1.
    """
    y_test = model.training.y_test
    if y_test is None or not model.classes:
        return y_test
    class_indices = model.training.encode_labels(y_test)
    label_choices = np.array([*(subproblem.problem.classes or ()), None], dtype=object)
    conditions = [class_indices == subproblem.negative, class_indices == subproblem.positive]
    return label_choices[np.select(conditions, [0, 1], default=2)]
