"""An answer passes under each diagnosis that is printed for it."""

import numpy as np
import pytest
from hypothesis import event, given
from hypothesis import strategies as st

import svmqp
from svmqp import Problem, Solution, kernels, smo
from svmqp.verification.diagnosis import search
from tests.support.answers import PROBLEM_SETTINGS, get_diagnoses
from tests.support.diagnoses import (
    ANSWER_FORMS,
    compute_scaling,
    convert_answer,
    find_false_diagnoses,
    transform_answer,
    transform_row_entries,
)

KERNELS = (kernels.Linear(), kernels.RBF(0.5), kernels.Polynomial(gamma=0.3, coef0=1, degree=2))
SOFT_KINDS = [kind for kind in PROBLEM_SETTINGS if not kind.startswith("hard")]
SCALINGS = ("standardised", "sample-standardised", "zero-to-one", "minus-one-to-one", "max-abs")
MAX_SMO_STEPS = 20_000


def generate_problem(rng, form):
    """Return a problem and its test rows, which may be None."""
    settings = dict(PROBLEM_SETTINGS[rng.choice(SOFT_KINDS)])
    row_count = int(rng.choice([2, 4, 12, 30]))
    feature_count = int(rng.integers(1, 4))
    feature_scales = rng.choice([0.3, 1, 5], feature_count)
    rows = (rng.normal(size=(row_count + 3, feature_count)) + 1) * feature_scales
    X = rows[:row_count]
    y = X[:, 0] / feature_scales[0] + rng.normal(size=row_count) / 2
    if not settings["formulation"].endswith("svr"):
        y = np.where(y > np.median(y), 1, -1)
    if "C" in settings:
        settings["C"] = float(rng.choice([1e-4, 0.05, 1, 10, 1000]))
    kernel = kernels.Linear() if form == "w" else KERNELS[rng.integers(len(KERNELS))]
    weights = None
    if row_count > 4 and rng.random() < 0.3:
        weights = rng.choice([0.5, 1, 1, 2], row_count) * (np.arange(row_count) != 1)
    X_test = rows[row_count:] if rng.random() < 0.4 else None
    return Problem(X=X, y=y, kernel=kernel, weights=weights, **settings), X_test


def list_problem_faults(rng, problem):
    """Return the arguments of `Problem.replace` for problems that a faulty solver may solve instead."""
    factor = float(rng.choice([0.1, 0.5, 0.9, 1.5]))
    faults = [{name: value * factor} for name, value in problem.parameters.items()]
    faults.append({"weights": None})
    if problem.formulation in ("c-svc", "epsilon-svr"):
        faults.append({"loss": "linear" if problem.loss == "squared" else "squared"})
        faults += [{"bias": bias, "bias_scale": 1} for bias in ("free", "none", "penalised")]
        faults.append({"bias": "penalised", "bias_scale": factor})
    document = problem.kernel.to_dict()
    faults += [{"kernel": document | {name: document[name] * factor}} for name in {"gamma"} & set(document)]
    if "degree" in document:
        faults += [{"kernel": document | {"coef0": 0}}, {"kernel": document | {"degree": 3}}]
    return faults


def solve_in_form(problem, form, X_test, tol=1e-6):
    return convert_answer(problem, smo.solve(problem, tol, max_iter=MAX_SMO_STEPS), form, X_test)


def solve_other_problem(rng, problem, form, X_test):
    faults = list_problem_faults(rng, problem)
    return solve_in_form(problem.replace(**faults[rng.integers(len(faults))]), form, X_test)


def solve_scaled_problem(rng, problem, form, X_test):
    offsets, scales = compute_scaling(problem.X, rng.choice(SCALINGS))
    scaled_X_test = None if X_test is None else (X_test - offsets) / scales
    answer = solve_in_form(problem.replace(X=(problem.X - offsets) / scales), form, scaled_X_test)
    if form == "w" and rng.random() < 0.5:
        return Solution(w=answer.w / scales, bias=answer.bias - (answer.w / scales) @ offsets)
    return answer


def misreport_optimum(rng, problem, form, X_test):
    solution = smo.solve(problem, 1e-6, max_iter=MAX_SMO_STEPS)
    answer = convert_answer(problem, solution, form, X_test)
    if form != "w" and rng.random() < 0.25:
        transforms = [lambda entries: np.roll(entries, 1), lambda entries: entries * np.sign(problem.y)]
        return transform_row_entries(answer, transforms[rng.integers(2)])
    factor = rng.choice([1, 1, -1, 0.9, 3, 1e-4])
    shift = rng.choice([0, 0, 0.01, 0.3, -2 * solution.bias, 2 * solution.bias])
    return transform_answer(answer, factor, shift)


def solve_inaccurately(rng, problem, form, X_test):
    return solve_in_form(problem, form, X_test, tol=float(rng.choice([0.01, 0.05, 0.5])))


def round_answer(answer, digit_count):
    round_numbers = np.vectorize(lambda number: float(f"{number:.{digit_count}g}"))
    return Solution(**{name: round_numbers(value) for name, value in answer.to_dict().items()})


ANSWER_SOURCES = (solve_other_problem, solve_scaled_problem, misreport_optimum, solve_inaccurately)


def generate_case(seed, form):
    """Return a problem, an answer that is usually wrong, and the options of `svmqp.verify`."""
    rng = np.random.default_rng(seed)
    problem, X_test = generate_problem(rng, form)
    generate_answer = ANSWER_SOURCES[rng.choice(len(ANSWER_SOURCES), p=[0.45, 0.1, 0.35, 0.1])]
    try:
        answer = generate_answer(rng, problem, form, X_test)
    except svmqp.InputError:  # ν is infeasible, so no solver has an answer
        answer = convert_answer(problem, Solution(coef=problem.y), form, X_test)
    # A second, small fault must not be hidden by the diagnosis of the first.
    if rng.random() < 0.3:
        answer = transform_answer(answer, 1 + rng.normal() * 10 ** rng.uniform(-4, -1))
    if rng.random() < 0.2:
        answer = round_answer(answer, rng.choice([3, 6]))
    options = {
        "X_test": X_test,
        "tol": float(rng.choice([1e-3, 1e-3, 1e-6])),
        "precision": str(rng.choice(["float64", "float64", "float32"])),
        "within": float(rng.choice([0.05, 0.05, 0.005])),
    }
    return problem, answer, options


def check_case(seed, form):
    """Return the ids of the printed diagnoses, and the messages of the false ones."""
    problem, answer, options = generate_case(seed, form)
    report = svmqp.verify(problem, answer, **options)
    return list(get_diagnoses(report)), find_false_diagnoses(report, problem, answer, **options)


@pytest.mark.parametrize("form", ANSWER_FORMS)
@given(seed=st.integers(0, 2**32))
def test_answer_passes_under_each_diagnosis(form, seed):
    names, false_messages = check_case(seed, form)

    event(f"diagnoses: {names}")
    assert false_messages == []


def test_law_without_verification_of_hypotheses_fails(monkeypatch):
    monkeypatch.setattr(search, "verify_hypothesis", lambda hypothesis, *arguments: hypothesis.diagnosis)

    assert any(check_case(seed, "w")[1] for seed in range(200))
