"""The numbers that a verification measures. `Report.figures` is their serialized form."""

from dataclasses import dataclass
from typing import Any

from svmqp.core.tolerance import SolverTolerance


@dataclass(frozen=True, kw_only=True)
class AnswerMetrics:
    """The measurements of an answer that has coef or w.

    Attributes
    ----------
    objective : float
        The primal objective.
    violation : float or None
        An upper bound on the largest KKT violation. None if the answer has no coef.
    rounding_allowance : float
        The largest error of a decision value that rounding in the solver's precision can explain.
    allowed_violation : float
        The KKT violation that `tol` and `rounding_allowance` allow together.
    support_vector_count, at_bound_count : int or None
        The numbers of nonzero coefficients, and of coefficients at a bound. None if the answer has no coef.
    """

    objective: float
    bias: float
    violation: float | None
    rounding_allowance: float
    allowed_violation: float
    support_vector_count: int | None
    at_bound_count: int | None

    def to_figures(self) -> dict[str, Any]:
        return {
            "objective": self.objective,
            "bias": self.bias,
            "violation": self.violation,
            "rounding": self.rounding_allowance,
            "allowed": self.allowed_violation,
            "support_vectors": self.support_vector_count,
            "at_bound": self.at_bound_count,
        }


@dataclass(frozen=True, kw_only=True)
class RowSetMetrics:
    """The comparison with the optimum on the training rows of positive weight, or on the test rows.

    Attributes
    ----------
    value_error : float
        An upper bound on |f − f*| for the nearest optimum.
    relative_error : float
        An upper bound on |f − f*| / max(unit, |f*|).
    changed_count : int or None
        The least number of labels that are proved to differ from any single optimum's. None in regression.
    undecided_label_count : int or None
        The number of other labels that may differ from that optimum's.
        None in regression, and for the
        training rows.
    """

    row_count: int
    value_error: float
    relative_error: float
    changed_count: int | None
    undecided_label_count: int | None = None


@dataclass(frozen=True, kw_only=True)
class ScoreComparison:
    """The test scores of the answer and of the nearest optimum. `metric` names the score.

    `optimum_score` is None where the optimum has no comparable score.
    """

    metric: str
    answer_score: float
    optimum_score: float | None

    def to_figures(self) -> dict[str, Any]:
        figures: dict[str, Any] = {"test_metric": self.metric, "test_score": self.answer_score}
        if self.optimum_score is not None:
            figures["optimum_test_score"] = self.optimum_score
        return figures


@dataclass(frozen=True, kw_only=True)
class PredictionImpact:
    """How a model's predictions differ from the optimum's. A field is None where it was not measured."""

    is_near: bool | None = None
    training_row_count: int | None = None
    training_changed_count: int | None = None
    test_row_count: int | None = None
    test_changed_count: int | None = None
    test_undecided_label_count: int | None = None
    test_value_error: float | None = None
    scores: ScoreComparison | None = None


@dataclass(frozen=True, kw_only=True)
class VerificationMetrics:
    """All measurements of one verification. It holds no arrays, so it is cheap to store and to pickle.

    Attributes
    ----------
    optimum_status : str
        A status of `Optimum`, or "bracketed" for finite bounds that are wider than an optimal solve's.
    lower, upper : float or None
        Proved bounds on the optimal objective. None unless both are finite.
    excess, relative_excess : float or None
        An upper bound on the answer's objective minus the optimum, and its ratio to the optimum.
    is_near : bool or None
        Whether the answer is near an optimum. None if that is undecided.
    within, unit : float or None
        The limit on the relative error, and the least denominator of that error. These and `training` are
        None if the answer was not compared with an optimum.
    answer : AnswerMetrics or None
        None for an answer that is not finite, or that consists of decision values.
    training, test : RowSetMetrics or None
        The errors on the training rows, and on X_test. `test` is None without X_test.
    scores : ScoreComparison or None
        None without y_test.
    """

    tolerance: SolverTolerance
    optimum_status: str
    lower: float | None = None
    upper: float | None = None
    excess: float | None = None
    relative_excess: float | None = None
    is_near: bool | None = None
    within: float | None = None
    unit: float | None = None
    answer: AnswerMetrics | None = None
    training: RowSetMetrics | None = None
    test: RowSetMetrics | None = None
    scores: ScoreComparison | None = None

    @property
    def impact(self) -> PredictionImpact:
        if self.training is None:
            return PredictionImpact(scores=self.scores)
        if self.test is None:
            return PredictionImpact(
                is_near=self.is_near,
                training_row_count=self.training.row_count,
                training_changed_count=self.training.changed_count,
            )
        return PredictionImpact(
            is_near=self.is_near,
            training_row_count=self.training.row_count,
            training_changed_count=self.training.changed_count,
            test_row_count=self.test.row_count,
            test_changed_count=self.test.changed_count,
            test_undecided_label_count=self.test.undecided_label_count,
            test_value_error=self.test.value_error,
            scores=self.scores,
        )

    def to_figures(self) -> dict[str, Any]:
        # These keys are always present. The others are present only where they were measured.
        figures = self.tolerance.to_dict() | {
            "lower": self.lower,
            "upper": self.upper,
            "excess": self.excess,
            "relative_excess": self.relative_excess,
            "near": self.is_near,
            "value_error": None,
            "test_value_error": None,
            "changed": None,
            "test_changed": None,
            "optimum_status": self.optimum_status,
        }
        if self.answer is not None:
            figures |= self.answer.to_figures()
        if self.training is not None:
            figures |= {
                "within": self.within,
                "unit": self.unit,
                "value_error": self.training.value_error,
                "relative_error": self.training.relative_error,
                "changed": self.training.changed_count,
                "training_rows": self.training.row_count,
            }
        if self.test is not None:
            figures |= {
                "test_value_error": self.test.value_error,
                "test_relative_error": self.test.relative_error,
                "test_changed": self.test.changed_count,
                "test_rows": self.test.row_count,
            }
            if self.test.undecided_label_count is not None:
                figures["test_unsettled"] = self.test.undecided_label_count
        if self.scores is not None:
            figures |= self.scores.to_figures()
        return figures
