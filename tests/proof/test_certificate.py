"""`proof.check` accepts true certificates, rejects false ones, and raises on malformed ones."""

import json
import subprocess
import sys
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import svmqp
from svmqp import InputError, Problem, kernels, proof
from svmqp.proof.bounds import Candidate, ObjectiveBounds
from svmqp.proof.certificate import STATUSES
from svmqp.proof.interval import to_rationals
from svmqp.reference.certificates import build_bounds_certificate
from tests.support.documents import get_entry, replace_entry


class CertificateCase(NamedTuple):
    problem: Problem
    status: str
    gap: float = 1e-9


X = np.random.default_rng(0).normal(size=(12, 2))
LABELS = np.where(X[:, 0] + X[:, 1] ** 2 > 0.7, 1, -1)
SQUARE = [[-1, -1], [1, 1], [-1, 1], [1, -1]]
XOR = [-1, -1, 1, 1]
RBF = kernels.RBF(0.5)
CASES = {
    "float": CertificateCase(Problem.svc(X, LABELS, C=3, kernel=RBF), "optimal"),
    "balls": CertificateCase(Problem.nu_svr(X, X[:, 0] ** 2, kernel=RBF), "optimal", gap=1e-30),
    "exact": CertificateCase(Problem.svc(X, LABELS, C=3), "optimal", gap=0),
    "scaled": CertificateCase(Problem.nu_svc(X, LABELS, nu=0.3, kernel=RBF), "optimal"),
    "degenerate": CertificateCase(Problem.nu_svc(SQUARE, XOR), "degenerate"),
    "stationary": CertificateCase(Problem.svc(X, LABELS, kernel=kernels.Sigmoid(1, -1)), "stationary"),
    "ray": CertificateCase(Problem.svc(SQUARE, XOR, C=np.inf), "infeasible"),
    "tube": CertificateCase(Problem.svr([[0], [1], [2]], [0, 1, 0], C=np.inf, epsilon=0.4), "infeasible"),
    "nu": CertificateCase(Problem.nu_svc(SQUARE, [1, -1, -1, -1], nu=0.6), "infeasible"),
}
each_optimal_case = pytest.mark.parametrize("name", ["float", "balls", "exact", "scaled"])


def make_certificate(name):
    optimum = svmqp.solve(CASES[name].problem, gap=CASES[name].gap)
    return json.loads(json.dumps(optimum.certificate(), allow_nan=False))


def add_to_entry(document, path, amount):
    """Return a copy of `document` with `amount` added to the number or ratio at `path`."""
    value = get_entry(document, path)
    if isinstance(value, str):
        return replace_entry(document, path, str(Fraction(value) + Fraction(amount)))
    return replace_entry(document, path, value + amount)


@pytest.mark.parametrize("name", CASES)
def test_check_true_certificate_is_valid(name):
    result = proof.check(make_certificate(name))

    assert result.valid
    assert result.status == CASES[name].status


@pytest.mark.parametrize("name", CASES)
def test_check_other_status_is_invalid(name):
    document = make_certificate(name)

    for status in set(STATUSES) - {document["status"], "unproved"}:
        assert not proof.check({**document, "status": status}).valid


@each_optimal_case
@pytest.mark.parametrize(
    ("path", "amount"),
    [
        (["lower"], 1e-8),
        (["upper"], -1e-8),
        (["witness", "bias"], 0.1),
        (["witness", "coef", 0], 0.1),
        (["witness", "scale"], 0.5),
        (["problem", "X", 0, 0], 5.0),
    ],
)
def test_check_altered_number_is_invalid(name, path, amount):
    assert not proof.check(add_to_entry(make_certificate(name), path, amount)).valid


@each_optimal_case
@pytest.mark.parametrize(("bound", "amount"), [("lower", -1), ("upper", 1)])
def test_check_bound_outside_gap_is_invalid(name, bound, amount):
    document = make_certificate(name)
    path = ["precise", bound] if "precise" in document else [bound]  # the gap applies to the tighter bound

    assert not proof.check(add_to_entry(document, path, amount)).valid


@pytest.mark.parametrize("amount", [1e-8, -1e-8])
def test_check_both_bounds_shifted_is_invalid(amount):
    document = make_certificate("float")
    document["lower"] += amount
    document["upper"] += amount

    assert not proof.check(document).valid


@pytest.mark.parametrize(("bound", "amount"), [("lower", 1e-40), ("upper", -1e-40)])
def test_check_error_in_fortieth_digit_is_invalid(bound, amount):
    assert not proof.check(add_to_entry(make_certificate("exact"), ["precise", bound], amount)).valid


def test_check_unmet_gap_is_invalid():
    assert not proof.check({**make_certificate("float"), "gap": 1e-20}).valid


def test_check_message_states_claimed_gap():
    result = proof.check({**make_certificate("float"), "gap": 0.9})

    assert result.message == "the witness proves the status optimal, within a relative gap of 0.9"


def test_check_bounds_overflowing_float64_are_valid():
    problem = Problem.svr([[0.0], [1.0]], [1e300, -1e300], C=1e300)
    bounds = ObjectiveBounds(problem, Candidate(to_rationals(np.array([-1.0, 1.0])), 0, 0), proof.EXACT)

    document = build_bounds_certificate(bounds, "unproved", 1e-9)

    assert document["upper"] == "inf"
    assert Fraction(document["precise"]["upper"]) == bounds.upper
    assert proof.check(document).valid


def test_check_unproved_status_with_true_bounds_is_valid():
    assert proof.check({**make_certificate("float"), "status": "unproved"}).valid


def test_check_unproved_status_with_false_bounds_is_invalid():
    document = make_certificate("float")
    document.update(status="unproved", lower=document["upper"] + 1e-6, upper="inf")

    assert not proof.check(document).valid


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        ("ray", ["problem", "C"], 1e9),
        ("ray", ["problem", "y"], [-1, 1, -1, 1]),
        ("ray", ["problem", "X", 0, 0], -1.0000000000000002),
        ("ray", ["problem", "kernel"], {"name": "rbf", "gamma": 1e-300}),
        ("ray", ["problem", "weights"], [0, 1, 1, 1]),
        ("ray", ["witness", "ray"], [0, 0, 0, 0]),
        ("tube", ["problem", "epsilon"], 0.5),
        ("nu", ["problem", "nu"], 0.5),
        ("degenerate", ["problem", "kernel"], {"name": "rbf", "gamma": 1e-9}),
    ],
)
def test_check_witness_for_other_problem_is_invalid(name, path, value):
    assert not proof.check(replace_entry(make_certificate(name), path, value)).valid


def test_check_unbalanced_ray_is_invalid():
    separable_problem = Problem.svc([[1.0], [2.0]], [1, -1], C=np.inf)
    document = {
        **make_certificate("ray"),
        "problem": separable_problem.to_dict(),
        "witness": {"ray": [2, -1]},
    }

    assert not proof.check(document).valid


@pytest.mark.parametrize(
    ("path", "value", "expected_message"),
    [
        (["format"], "other", "not a certificate"),
        (["version"], 3, "version 3"),
        (["lower"], "1e999999999", "must be a number or a ratio"),
        (["lower"], "1/0", "must be a number or a ratio"),
        pytest.param(["lower"], "1/" + "1" * 900_000 + "x", "must be a number or a ratio", id="long ratio"),
        (["gap"], 1, "must be below 1"),
        (["lower"], float("nan"), "finite"),
        (["witness"], [], "the witness must be"),
        (["witness", "bits"], 10**9, "bits"),
        (["witness", "bits"], 2, "bits"),
        (["witness", "coef"], [1.0], "12 numbers"),
        (["witness", "coef", 0], "inf", "finite"),
        (["witness", "coef", 0], "1/3", "float64 numbers only"),
        (["witness", "scale"], -1.0, "positive"),
    ],
)
def test_check_malformed_certificate_raises(path, value, expected_message):
    document = replace_entry(make_certificate("float"), path, value)

    with pytest.raises(InputError, match=expected_message):
        proof.check(document)


@pytest.mark.parametrize("name", CASES)
def test_check_stored_version_1_is_valid(name):
    documents = json.loads(Path(__file__).with_name("certificates-v1.json").read_text(encoding="utf-8"))

    assert proof.check(documents[name]).valid


def test_check_imports_no_solver():
    program = (
        "import json, sys; from svmqp import proof; valid = proof.check(json.load(sys.stdin)).valid;"
        "solvers = ('svmqp.smo', 'svmqp.qp', 'svmqp.reference', 'cvxpy', 'sklearn');"
        "print(valid, [name for name in solvers if name in sys.modules])"
    )
    document = json.dumps(make_certificate("float"))

    process = subprocess.run([sys.executable, "-c", program], input=document, text=True, capture_output=True)

    assert process.stdout.strip() == "True []"


def test_check_excessive_estimated_time_raises():
    rows = np.random.default_rng(0).normal(size=(1000, 3))
    document = svmqp.solve(Problem.svc(rows, np.arange(1000) % 2, kernel=kernels.RBF(1))).certificate()
    document["witness"]["bits"] = 16_384

    with pytest.raises(InputError, match="seconds to check at 16384 bits"):
        proof.check(document)
