"""`check_response`: each form of answer passes if it is correct, and fails if it is not."""

from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import SVC, LinearSVC

import svmqp
from svmqp import InputError, Problem, kernels
from svmqp.harness import FitOptions
from svmqp.render.messages.suite.call import format_property_result
from svmqp.suite.cases import SolverCall
from svmqp.suite.evaluation.responses import check_response
from tests.support.in_process_client import InProcessClient

X = np.random.default_rng(0).normal(size=(15, 2)).round(3)
PROBLEM = Problem.svc(X, np.sign(X[:, 0] + X[:, 1] ** 2 - 0.5), C=2, kernel=kernels.RBF(0.5))
FIVE_CLASSES = np.array([4, -1, 7, 9, 0])[np.argsort(np.argsort(X[:, 0])) // 3]
POINTS = X[:4] / 2
BUFFER_SIZE = 4096


def check_solver(solver, problem=PROBLEM, **fit_options):
    call = SolverCall(problem, FitOptions(**fit_options))
    return check_response(call, InProcessClient(solver).solve(problem, call.fit_options))


def list_faults(solver, problem=PROBLEM, **fit_options):
    """Return "property:topic" for each fault. An empty list means a pass, never that all was skipped."""
    results = check_solver(solver, problem, **fit_options).results
    decided_ids = {result.id for result in results if result.category in ("passed", "failed")}
    assert decided_ids & {"optimal", "multiclass", "answers"}
    return [f"{result.id}:{result.topic}" for result in results if result.is_fault]


def get_category(checked_call, property_id):
    (result,) = (result for result in checked_call.results if result.id == property_id)
    return result.category


def fit_svc(problem, y=None):
    kernel = problem.kernel.to_dict()
    model = SVC(C=problem.C, kernel=kernel.pop("name"), **kernel)
    return model.fit(problem.X, problem.y if y is None else y)


def make_values_solver(perturb):
    return svmqp.solver(lambda problem: {"values": perturb(fit_svc(problem).decision_function(problem.X))})


@pytest.mark.parametrize(
    ("perturb", "expected_faults"),
    [
        (lambda f: f, []),
        (lambda f: f + 0.01, []),
        (lambda f: f + 0.2, ["optimal:bias"]),
        (lambda f: 0.8 * f, ["optimal:function"]),
    ],
    ids=["exact", "small-shift", "large-shift", "scaled"],
)
def test_values_only_answer_is_checked_by_distance(perturb, expected_faults):
    assert list_faults(make_values_solver(perturb)) == expected_faults


def test_values_only_answer_with_nan_fails_constraints():
    assert list_faults(make_values_solver(lambda f: f * np.nan))[0] == "constraints:finite"


TINY_TARGET_PROBLEM = Problem.svr([[0], [1]], [0, 1e-2], C=100, epsilon=0)


def make_constant_solver(tol):
    answer = {"values": [5e-3, 5e-3], "converged": True}
    return svmqp.solver(lambda problem: answer, formulations="epsilon-svr", tol=tol)


def test_inaccurate_values_within_error_band_are_numerical_limit():
    solver = make_constant_solver(tol=0.1)

    assert get_category(check_solver(solver, TINY_TARGET_PROBLEM), "optimal") == "limits"
    assert list_faults(solver, TINY_TARGET_PROBLEM) == []


def test_inaccurate_values_outside_error_band_are_fault():
    assert list_faults(make_constant_solver(tol=1e-6), TINY_TARGET_PROBLEM)[0] == "optimal:function"


def test_inaccurate_answer_without_stopping_rule_is_limit_with_gap():
    optimal = svmqp.solve(PROBLEM).solution

    checked_call = check_solver(
        svmqp.solver(lambda problem: (optimal.coef / 2, optimal.bias), stopping="none")
    )

    assert get_category(checked_call, "optimal") == "limits"
    assert checked_call.relative_gap > 0.01


class LabelsOnlyModel:
    def __init__(self, C=1.0, kernel="rbf", gamma=1.0, shift=0.0):
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.shift = shift

    def fit(self, X, y):
        self._model = SVC(C=self.C, kernel=self.kernel, gamma=self.gamma).fit(X, y)
        return self

    def predict(self, X):
        return np.where(self._model.decision_function(X) + self.shift > 0, 1, -1)


class ValuesOnlyModel(LabelsOnlyModel):
    def decision_function(self, X):
        return self._model.decision_function(X) + self.shift


@pytest.mark.parametrize("model_class", [LabelsOnlyModel, ValuesOnlyModel])
def test_model_without_coefficients_passes_if_correct(model_class):
    assert list_faults(model_class, points=POINTS) == []


@pytest.mark.parametrize("model_class", [LabelsOnlyModel, ValuesOnlyModel])
def test_model_without_coefficients_fails_if_shifted(model_class):
    assert list_faults(model_class(shift=1.5), points=POINTS)[0].startswith("optimal")


@pytest.mark.parametrize("model_class", [LabelsOnlyModel, ValuesOnlyModel])
def test_model_without_coefficients_returned_by_function_passes(model_class):
    def fit_model(problem):
        return model_class(problem.C, gamma=problem.kernel.gamma).fit(problem.X, problem.y)

    assert list_faults(fit_model) == []


@svmqp.solver(features=["points"])
def solve_with_truncated_point_values(problem, points=None):
    f = fit_svc(problem).decision_function
    return {"values": f(problem.X), "point_values": f(points) * (np.arange(len(points)) < BUFFER_SIZE)}


@pytest.mark.parametrize(("batch_size", "expected_faults"), [(100, []), (5000, ["predictions:function"])])
def test_point_values_without_coefficients_are_checked(batch_size, expected_faults):
    assert list_faults(solve_with_truncated_point_values, batch_size=batch_size) == expected_faults


def test_point_values_failure_message_gives_error_and_tol():
    results = check_solver(solve_with_truncated_point_values, batch_size=5000).results

    (fault,) = (result for result in results if result.is_fault)

    assert "relative error" in format_property_result(fault)
    assert "tol=0.001" in format_property_result(fault)


def make_support_vector_solver(perturb=np.asarray, **capabilities):
    def solve_problem(problem):
        model = fit_svc(problem)
        vectors = model.support_vectors_
        if not sparse.issparse(vectors):
            vectors = perturb(vectors)
        return {"support_vectors": vectors, "coef": model.dual_coef_, "bias": model.intercept_}

    return svmqp.solver(solve_problem, precision="float32-kernel", **capabilities)


@pytest.mark.parametrize("perturb", [np.asarray, lambda vectors: vectors.round(7)], ids=["exact", "rounded"])
def test_support_vectors_without_indices_match_conflicting_rows(perturb):
    problem = PROBLEM.replace(X=np.vstack([X, X[:5]]) / 3, y=np.append(PROBLEM.y, -PROBLEM.y[:5]))

    assert list_faults(make_support_vector_solver(perturb), problem) == []


def test_support_vectors_without_indices_match_sparse_rows():
    problem = PROBLEM.replace(X=sparse.csr_array(X))

    assert list_faults(make_support_vector_solver(features=["sparse"]), problem) == []


def test_support_vectors_outside_training_data_are_rejected():
    checked_call = check_solver(make_support_vector_solver(lambda vectors: vectors + 0.1))

    assert "row of X" in checked_call.response.message


def make_rounding_solver(written_digits, **capabilities):
    optimal = svmqp.solve(PROBLEM).solution
    round_values = np.vectorize(lambda value: float(f"{value:.{written_digits}g}"))
    answer = (round_values(optimal.coef), round_values(optimal.bias))
    return svmqp.solver(lambda problem: answer, tol=1e-9, **capabilities)


def test_rounding_within_declared_digits_passes():
    assert list_faults(make_rounding_solver(5, digits=5)) == []


@pytest.mark.parametrize(("written_digits", "declared_digits"), [(5, None), (3, 7)])
def test_rounding_coarser_than_declared_fails(written_digits, declared_digits):
    assert list_faults(make_rounding_solver(written_digits, digits=declared_digits)) != []


@svmqp.solver(biases="penalised", bias_scale=1)
def solve_with_fixed_bias_scale(problem):
    return svmqp.solve(problem)


def test_fixed_bias_scale_accepts_declared_scale():
    assert list_faults(solve_with_fixed_bias_scale, PROBLEM.replace(bias="penalised")) == []


def test_fixed_bias_scale_rejects_other_scale():
    with pytest.raises(InputError, match=r"bias.scale.* ?2"):
        check_solver(solve_with_fixed_bias_scale, PROBLEM.replace(bias="penalised", bias_scale=2))


def fit_pair(problem, classes, positive, negative, bias_shift):
    """Return the protocol's description of one binary problem of a one-vs-one fit."""
    rows = np.isin(classes, (positive, negative))
    model = fit_svc(problem.replace(X=problem.X[rows], y=classes[rows] == positive, weights=None))
    return {
        "support_vectors": model.support_vectors_.tolist(),
        "coef": model.dual_coef_[0].tolist(),
        "positive": positive,
        "negative": negative,
        "bias": model.intercept_[0] + bias_shift,
    }


def make_multiclass_solver(*, has_parts, relabel=np.asarray, bias_shift=0.0):
    def solve_problem(problem, classes=None, points=None):
        model = fit_svc(problem, classes)
        answer = {"labels": relabel(model.predict(problem.X)), "point_labels": model.predict(points)}
        if has_parts:
            pairs = combinations(sorted(set(classes)), 2)
            answer["parts"] = [fit_pair(problem, classes, *pair, bias_shift) for pair in pairs]
        return answer

    return svmqp.solver(solve_problem, features=["multiclass", "points"], precision="float32-kernel")


@pytest.mark.parametrize("has_parts", [False, True])
def test_multiclass_labels_following_votes_pass(has_parts):
    assert list_faults(make_multiclass_solver(has_parts=has_parts), classes=FIVE_CLASSES, points=POINTS) == []


@pytest.mark.parametrize("has_parts", [False, True])
def test_multiclass_labels_contradicting_votes_fail(has_parts):
    solver = make_multiclass_solver(has_parts=has_parts, relabel=lambda y: np.where(y == 9, 4, y))

    assert list_faults(solver, classes=FIVE_CLASSES, points=POINTS) == ["multiclass:own-labels"]


def test_multiclass_part_with_wrong_bias_fails():
    solver = make_multiclass_solver(has_parts=True, bias_shift=0.5)

    assert list_faults(solver, classes=FIVE_CLASSES, points=POINTS)[0].startswith("multiclass")


@pytest.mark.parametrize(("declared_scheme", "has_faults"), [("ovr", False), ("ovo", True)])
def test_one_vs_rest_model_passes_only_under_ovr_scheme(declared_scheme, has_faults):
    @svmqp.solver(scheme=declared_scheme, features="multiclass", losses="squared", biases="penalised")
    def fit_linear_svc(problem, classes=None):
        return LinearSVC(C=problem.C, tol=1e-9, dual=False).fit(problem.X, classes)

    problem = PROBLEM.replace(kernel="linear", loss="squared", bias="penalised")

    assert bool(list_faults(fit_linear_svc, problem, classes=FIVE_CLASSES)) == has_faults


class IgnoresSecondFit(SVC):
    def fit(self, X, y, sample_weight=None):
        if hasattr(self, "support_"):
            return self
        return super().fit(X, y, sample_weight)


class IgnoresWarmStartedFit(SVC):
    def __init__(self, warm_start=False, **options):
        super().__init__(**options)
        self.warm_start = warm_start

    def get_params(self, deep=True):
        return {name: getattr(self, name) for name in SVC().get_params()}

    def fit(self, X, y, sample_weight=None):
        if self.warm_start and hasattr(self, "support_"):
            return self
        return super().fit(X, y, sample_weight)


class LosesBiasWhenPickled(SVC):
    def __getstate__(self):
        state = super().__getstate__()
        return state | {name: np.zeros(1) for name in ("intercept_", "_intercept_") if name in state}


@pytest.mark.parametrize("estimator", [IgnoresSecondFit, IgnoresWarmStartedFit, LosesBiasWhenPickled])
def test_life_cycle_fault_is_absent_from_first_fit(estimator):
    assert list_faults(estimator) == []


@pytest.mark.parametrize("life_cycle", ["refit", "pickle"])
def test_life_cycle_of_correct_estimator_passes(life_cycle):
    assert list_faults(SVC, life_cycle=life_cycle) == []


@pytest.mark.parametrize(
    ("estimator", "life_cycle", "expected_prefix"),
    [
        (IgnoresSecondFit, "refit", "After a second fit"),
        (IgnoresWarmStartedFit, "warm-start", "After a warm start"),
        (LosesBiasWhenPickled, "pickle", "After pickling"),
    ],
)
def test_life_cycle_fault_message_names_step(estimator, life_cycle, expected_prefix):
    results = check_solver(estimator, life_cycle=life_cycle).results

    first_fault = next(result for result in results if result.is_fault)

    assert format_property_result(first_fault).startswith(expected_prefix)


class TruncatesLargeBatch(SVC):
    def decision_function(self, X):
        return super().decision_function(X) * (np.arange(X.shape[0]) < BUFFER_SIZE)


class ShiftsSingleRow(SVC):
    def decision_function(self, X):
        return super().decision_function(X) + (X.shape[0] == 1)


@pytest.mark.parametrize(
    ("estimator", "batch_size", "expected_faults"),
    [
        (SVC, 5000, []),
        (TruncatesLargeBatch, 4000, []),
        (TruncatesLargeBatch, 5000, ["predictions:own-values"]),
        (ShiftsSingleRow, None, ["predictions:own-values"]),
    ],
)
def test_predicted_values_must_match_coefficients_at_any_batch_size(estimator, batch_size, expected_faults):
    assert list_faults(estimator, batch_size=batch_size) == expected_faults


def raise_memory_error(problem):
    raise MemoryError


def test_memory_error_on_small_problem_is_fault():
    assert list_faults(raise_memory_error) == ["answers:raised"]


def test_memory_error_on_large_problem_is_skipped():
    large_problem = PROBLEM.select_rows(np.arange(3000) % PROBLEM.n)

    assert get_category(check_solver(raise_memory_error, large_problem), "answers") == "skipped"


@pytest.mark.parametrize(("coef", "bias"), [([0.375, -0.75, 0.375], 0), ([375e6, -750e6, 375e6], 3)])
def test_degenerate_nu_svc_feasible_answer_is_skipped(coef, bias):
    problem = Problem.nu_svc([[0], [1], [2]], [1, -1, 1], nu=0.5)

    checked_call = check_solver(svmqp.solver(lambda problem: (coef, bias), formulations="nu-svc"), problem)

    assert get_category(checked_call, "optimal") == "skipped"
    assert "fail" not in [result.status for result in checked_call.results]


@pytest.mark.parametrize(("coef", "bias"), [([0.75, -0.75, 0], 1), ([np.inf] * 3, 0)])
def test_degenerate_nu_svc_failure_matches_verify(coef, bias):
    problem = Problem.nu_svc([[0], [1], [2]], [1, -1, 1], nu=0.5)
    report = svmqp.verify(problem, svmqp.Solution(coef=coef, bias=bias))

    results = check_solver(svmqp.solver(lambda problem: (coef, bias), formulations="nu-svc"), problem).results

    worst_result = min(results, key=lambda result: result.rank)
    assert worst_result.status == report.status
    assert worst_result.cause == report.findings[0].cause
