"""Compare a deployed model with the model that was verified, in two steps.

`DeployedVerifier` obtains the deployed outputs before the model is verified, so that a wrong file is rejected
at once. `add_checks` compares them afterwards, with the unit of that verification.
"""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from svmqp.base.deadline import Deadline
from svmqp.base.errors import InputError
from svmqp.core import Report
from svmqp.core.results.base import CheckResult
from svmqp.core.results.coverage import NotChecked
from svmqp.core.results.deployed import (
    DeployedTimeout,
    MissingModelOutputs,
    UnusableDeployedOutputs,
    ValueKind,
)
from svmqp.core.results.model_metrics import ModelMetrics
from svmqp.core.results.verification import VerificationMetrics
from svmqp.models.bound_model import BoundModel
from svmqp.models.deployed.compared_rows import list_row_sets
from svmqp.models.deployed.comparison import compare_outputs, list_matching_forms
from svmqp.models.deployed.diagnosis import PortDiagnoser
from svmqp.models.deployed.forms import ReferenceOutputs
from svmqp.models.deployed.labels import ClassTable
from svmqp.models.deployed.limits import compute_value_limits
from svmqp.models.deployed.outputs import DeployedOutputs
from svmqp.models.deployed.reference import ReferenceBuilder
from svmqp.models.deployed.results import build_deployed_check
from svmqp.models.deployed.sources import DeployedRun, run_deployed
from svmqp.render.deployed_report import add_deployed_results

_PROBABILITY_SUM_TOLERANCE = 1e-4


@dataclasses.dataclass(frozen=True)
class DeployedVerification:
    """The check of the deployed outputs, its likely causes, and the outputs that were not compared."""

    check: CheckResult
    diagnoses: Sequence[CheckResult] = ()
    not_checked: tuple[NotChecked, ...] = ()


class DeployedVerifier:
    """Holds the outputs of the argument `deployed` of `verify_model`."""

    def __init__(self, deployed: Any, model: BoundModel, deadline: Deadline) -> None:
        assert model.raw_data is not None
        if model.classes and not model.raw_data.has_single_target:
            raise InputError("deployed needs a model with one label for each row, and y has several columns")
        if model.runner is None and not model.parts[0].solution.has_function:
            raise InputError(
                "deployed needs a model with coefficients, and this one has only decision values"
            )
        self._model = model
        self._deadline = deadline
        self._classes = ClassTable.from_model(model)
        self._run = run_deployed(deployed, self._classes, list_row_sets(model), deadline)

    def add_checks(self, report: Report, metrics: ModelMetrics, within: float, diagnose: bool) -> Report:
        """Return the model's `report`, which has the typed `metrics`, with the findings on the outputs."""
        unit = metrics.unit if isinstance(metrics, VerificationMetrics) else None
        verification = self._run_checks(within, unit, diagnose)
        return add_deployed_results(
            report, verification.check, verification.diagnoses, verification.not_checked
        )

    def _run_checks(self, within: float, unit: float | None, diagnose: bool) -> DeployedVerification:
        run = self._run
        if isinstance(run, CheckResult):
            return DeployedVerification(run)
        try:
            limits = compute_value_limits(self._model, within, unit)
            needs_values = run.outputs.values is not None
            builder = ReferenceBuilder(self._model, self._classes, run.row_sets, limits, needs_values)
            reference = builder.build_model_outputs()
        except TimeoutError:
            return DeployedVerification(DeployedTimeout())
        except Exception as error:  # the model's code may raise anything
            result = MissingModelOutputs(error_type=type(error).__name__, error_message=str(error))
            return DeployedVerification(result)
        try:
            return self._compare(run, reference, builder, diagnose)
        except InputError as error:
            if run.is_stored:
                raise InputError(f"{run.name}: {error}") from None
            return DeployedVerification(UnusableDeployedOutputs(error_message=str(error)))

    def _compare(
        self, run: DeployedRun, reference: ReferenceOutputs, builder: ReferenceBuilder, diagnose: bool
    ) -> DeployedVerification:
        outputs = _drop_incomparable_values(run, reference)
        not_checked = () if outputs is run.outputs else (NotChecked.DEPLOYED_VALUES,)
        comparison = compare_outputs(outputs, reference, builder)
        check = build_deployed_check(comparison, outputs, reference, builder)
        if check.cause is None:
            return DeployedVerification(check, not_checked=not_checked)

        _reject_outputs_of_other_rows(run, outputs, builder)
        diagnoses = []
        if diagnose:
            diagnoses = PortDiagnoser(outputs, reference, comparison, builder).diagnose(self._deadline)
        if diagnoses:
            check = dataclasses.replace(check, cause=diagnoses[0].cause)
        return DeployedVerification(check, diagnoses, not_checked)


def _drop_incomparable_values(run: DeployedRun, reference: ReferenceOutputs) -> DeployedOutputs:
    """Return only the labels, if they come with scores or probabilities that the model does not have."""
    outputs = run.outputs
    if outputs.values is None:
        return outputs
    forms = list_matching_forms(outputs, reference)
    lacks_probabilities = _are_probabilities(outputs) and not any(
        form.kind is ValueKind.PROBABILITIES for form in forms
    )
    if outputs.labels is not None and (lacks_probabilities or not forms):
        return DeployedOutputs(outputs.labels)
    if lacks_probabilities and reference.class_indices is not None:
        raise InputError("holds probabilities, but the model has none; give its labels or decision values")
    return outputs


def _are_probabilities(outputs: DeployedOutputs) -> bool:
    """Return whether each row is normalised to 1. skl2onnx does that to one-vs-rest scores of any sign."""
    assert outputs.values is not None and outputs.print_errors is not None
    magnitudes = np.abs(outputs.values).sum(axis=1)
    tolerances = _PROBABILITY_SUM_TOLERANCE * magnitudes + outputs.print_errors.sum(axis=1)
    return outputs.values.shape[1] > 1 and any(
        (np.abs(sums - 1) <= tolerances).all() for sums in (outputs.values.sum(axis=1), magnitudes)
    )


def _reject_outputs_of_other_rows(
    run: DeployedRun, outputs: DeployedOutputs, builder: ReferenceBuilder
) -> None:
    """Raise InputError if outputs that fail for X_test pass for X, which has as many rows."""
    if run.other_row_set is None:
        return
    other_builder = dataclasses.replace(builder, row_sets=[run.other_row_set])
    if compare_outputs(outputs, other_builder.build_model_outputs(), other_builder).violation is None:
        raise InputError(
            f"is ambiguous: X and X_test both have {run.other_row_set.row_count:,} rows, so it is read as "
            "the outputs for X_test, but it matches those for X; give the outputs for X_test, "
            "or omit X_test (--test)"
        )
