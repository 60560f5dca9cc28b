"""`coef_step`: coefficients in fixed point are allowed their rounding, and must still be near the optimum."""

import json

import numpy as np
import pytest
from sklearn.svm import SVC, SVR, LinearSVC, NuSVC, NuSVR, OneClassSVM

import svmqp
from svmqp import InputError, Problem, verify_model
from svmqp.core.promise import Promise
from tests.support.model_data import get_model_status

FINE_STEP = 2.0**-10
COARSE_STEP = 2.0**-2
KERNEL_CASES = {
    "SVC": (SVC(C=0.7), "binary_labels"),
    "multiclass SVC": (SVC(C=2), "multiclass_labels"),
    "NuSVC": (NuSVC(nu=0.5), "binary_labels"),
    "SVR": (SVR(C=0.7), "targets"),
    "NuSVR": (NuSVR(C=0.7), "targets"),
    "OneClassSVM": (OneClassSVM(nu=0.33), "targets"),
}


def quantise_export(estimator, step, round_numbers=np.round):
    names = [name for name in ("dual_coef_", "coef_", "intercept_") if name in vars(estimator)]
    return vars(estimator) | {name: step * round_numbers(getattr(estimator, name) / step) for name in names}


@pytest.fixture(scope="module")
def binary_data(sample_data):
    return sample_data.select("binary_labels")


@pytest.fixture(scope="module")
def svc(binary_data):
    return SVC(C=0.7).fit(*binary_data)


@pytest.mark.parametrize("round_numbers", [np.round, np.trunc, np.floor])
@pytest.mark.parametrize("case", KERNEL_CASES)
def test_finely_quantised_model_passes(case, round_numbers, sample_data):
    estimator, target_name = KERNEL_CASES[case]
    X, y = sample_data.select(target_name)
    export = quantise_export(estimator.fit(X, y), FINE_STEP / 4, round_numbers)

    assert get_model_status(export, X, y, coef_step=FINE_STEP / 4) == "pass"


@pytest.mark.parametrize("case", KERNEL_CASES)
def test_coarsely_quantised_model_fails_for_precision(case, sample_data):
    estimator, target_name = KERNEL_CASES[case]
    X, y = sample_data.select(target_name)
    export = quantise_export(estimator.fit(X, y), COARSE_STEP)

    report = verify_model(export, X, y, coef_step=COARSE_STEP, diagnose=False)

    assert (report.status, report.findings[0].cause) == ("fail", "precision")


@pytest.mark.parametrize(
    ("step", "expected_verdict"), [(FINE_STEP, ("pass", None)), (COARSE_STEP, ("fail", "precision"))]
)
@pytest.mark.parametrize(
    "estimator",
    [LinearSVC(), LinearSVC(loss="hinge", max_iter=10**5, random_state=0), SVC(kernel="linear")],
    ids=["primal", "dual", "SVC"],
)
def test_quantised_w_is_allowed_rounding_error(estimator, step, expected_verdict, binary_data):
    estimator.fit(*binary_data)
    arrays = {name: step * np.round(getattr(estimator, name) / step) for name in ("coef_", "intercept_")}

    report = verify_model(estimator.get_params() | arrays, *binary_data, coef_step=step, diagnose=False)

    assert (report.status, report.findings[0].cause) == expected_verdict


def test_step_above_bound_fails_for_precision(svc, binary_data):
    report = verify_model(quantise_export(svc, 2), *binary_data, coef_step=2, diagnose=False)

    assert report.findings[0].cause == "precision"


def test_finely_quantised_w_of_other_problem_is_wrong(binary_data):
    estimator = SVC(kernel="linear", C=0.05).fit(*binary_data)
    pair = [FINE_STEP * np.round(array / FINE_STEP) for array in (estimator.coef_, estimator.intercept_)]

    report = verify_model(pair, *binary_data, C=1, coef_step=FINE_STEP, diagnose=False)

    assert report.findings[0].cause == "wrong"


def test_quantised_model_without_step_fails(svc, binary_data):
    assert get_model_status(quantise_export(svc, FINE_STEP), *binary_data) == "fail"


def test_coarsely_quantised_model_advises_smaller_step(svc, binary_data):
    report = verify_model(quantise_export(svc, COARSE_STEP) | {"coef_step": COARSE_STEP}, *binary_data)

    assert "smaller coef_step" in report.findings[0].figures["advice"]


@pytest.mark.parametrize("change", [{"C": 1.0}, {"C": 0.69}, {"intercept_": 0.5}], ids=str)
def test_finely_quantised_wrong_model_is_wrong(change, svc, binary_data):
    report = verify_model(
        quantise_export(svc, FINE_STEP) | change, *binary_data, coef_step=FINE_STEP, diagnose=False
    )

    assert (report.status, report.findings[0].cause) == ("fail", "wrong")


def test_multipliers_clipped_to_bound_pass(svc, binary_data):
    export = quantise_export(svc, FINE_STEP)
    export["dual_coef_"] = export["dual_coef_"].clip(-0.7, 0.7)

    assert get_model_status(export, *binary_data, coef_step=FINE_STEP) == "pass"


@pytest.mark.parametrize(
    ("step", "expected_message"), [(FINE_STEP, "not a multiple of coef_step"), (-1, "coef_step")]
)
def test_unquantised_model_with_step_is_rejected(step, expected_message, svc, binary_data):
    with pytest.raises(InputError, match=expected_message):
        verify_model(svc, *binary_data, coef_step=step)


@pytest.mark.parametrize("form", ["promise", "dict", "file", "crosscheck"])
def test_quantised_solution_passes_with_step_in_each_form(form, binary_data, tmp_path):
    problem = Problem.svc(*binary_data, C=0.7, kernel=svmqp.kernels.RBF(0.5))
    solution = svmqp.solve(problem).solution
    answer = {"coef": (FINE_STEP * np.round(solution.coef / FINE_STEP)).tolist(), "bias": solution.bias}
    path = tmp_path / "answer.json"
    path.write_text(json.dumps(answer | {"coef_step": FINE_STEP}))
    verifiers = {
        "promise": lambda: svmqp.verify(problem, answer, promise=Promise(coef_step=FINE_STEP)),
        "dict": lambda: verify_model(answer | {"coef_step": FINE_STEP}, problem),
        "file": lambda: verify_model(path, problem),
        "crosscheck": lambda: svmqp.crosscheck(problem, {"mine": answer}, coef_step=FINE_STEP),
    }

    assert verifiers[form]().status == "pass"
