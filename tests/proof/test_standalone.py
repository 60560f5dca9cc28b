"""The stand-alone checker and `proof.check` against each other, on true and on forged certificates."""

import ast
import copy
import json
import shutil
import subprocess
import sys
from fractions import Fraction
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from flint import arb, ctx, fmpq
from scipy import sparse

import svmqp
from svmqp import InputError, Problem, kernels, proof, standalone_check
from tests.support.documents import replace_entry
from tests.support.hostile_problems import make_hostile_problem

X = np.random.default_rng(0).normal(size=(9, 2))
LABELS = np.where(X[:, 0] + X[:, 1] ** 2 > 0.5, "yes", "no")
TARGETS = np.sin(X[:, 0]) + X[:, 1]
RBF = kernels.RBF(0.5)
WEIGHTS = [1, 2, 0, 1, 1, 0.5, 1, 1, 3]
PROBLEMS = {
    "c-svc": Problem.svc(X, LABELS, C=3, kernel=RBF, weights=WEIGHTS),
    "squared": Problem.svc(X, LABELS, loss="squared", bias="penalised", bias_scale=2),
    "hard margin": Problem.svc(X, LABELS, C=np.inf, kernel=kernels.Laplacian(0.5)),
    "epsilon-svr": Problem.svr(sparse.csr_array(X * (X > -0.5)), TARGETS, kernel=RBF, bias="none"),
    "nu-svc": Problem.nu_svc(X, LABELS, nu=0.5, kernel=kernels.Polynomial(coef0=1, degree=2)),
    "nu-svr": Problem.nu_svr(X, TARGETS, C=2, kernel=RBF),
    "one-class": Problem.one_class(X, kernel=RBF, weights=WEIGHTS),
    "shifted": Problem.svc(X @ X.T, LABELS, kernel="precomputed"),
    "shifted and squared": Problem.svr(X @ X.T, TARGETS, kernel="precomputed", loss="squared"),
    "explicit w": Problem.svc([[900000001, 2], [800001, 2], [80000003, 3]], [-1, -1, 1], C=10),
    "degenerate": Problem.nu_svc([[0], [1], [2], [3]], [1, -1, 1, -1], nu=0.25),
    "inseparable": Problem.svc([[0], [1], [2]], [1, -1, 1], C=np.inf),
    "duplicates": Problem.svr([[0], [0], [2]], [0, 1, 1], C=np.inf, kernel=RBF),
    "nu too large": Problem.nu_svc([[0], [1], [2]], [1, -1, 1], nu=0.9),
}
FORGED_STRINGS = ["optimal", "degenerate", "infeasible", "linear", "none", "free", "c-svc", "yes", "no", 5.0]


@cache
def make_certificate(name, gap=1e-9):
    return json.loads(json.dumps(svmqp.solve(PROBLEMS[name], gap=gap).certificate()))


def is_proved_standalone(document):
    try:
        standalone_check.check(document)
    except standalone_check.NotProved:
        return False
    return True


def is_proved_by_package(document):
    try:
        return proof.check(document).valid
    except InputError:
        return False


def is_claim_true(document):
    """Solve the document's problem. Some forgeries leave the claim true, which only one checker may prove."""
    optimum = svmqp.solve(Problem.from_dict(document["problem"]), gap=1e-12)
    contains_optimum = document["lower"] <= optimum.upper and optimum.lower <= document["upper"]
    return document["gap"] >= 0 and optimum.status == document["status"] and contains_optimum


def iter_leaves(value, path=()):
    """Yield (path, value) for each scalar of a document, taking the first three items of each list."""
    if not isinstance(value, dict | list):
        yield path, value
        return
    for key, child in value.items() if isinstance(value, dict) else enumerate(value[:3]):
        yield from iter_leaves(child, (*path, key))


def list_forged_values(value):
    if not isinstance(value, str):
        return [value * 1.001, -value, value + 1, value * 0.9]
    if value[-1].isdigit():
        return [str(Fraction(value) * 2 + 1), str(Fraction(value) - Fraction(1, 1000))]
    return FORGED_STRINGS


def generate_forgeries(document):
    """Yield (path, document) with one number or string of the claim, witness or problem changed."""
    for path, value in iter_leaves(document):
        if path[-1] not in ("version", "format", "bits") and "shape" not in path:
            for forged_value in list_forged_values(value):
                yield path, replace_entry(document, path, forged_value)


@pytest.mark.parametrize("name", PROBLEMS)
def test_checkers_true_certificate_is_proved(name):
    standalone_check.check(make_certificate(name))

    assert is_proved_by_package(make_certificate(name))


def test_problems_cover_each_status_and_explicit_w():
    certificates = [make_certificate(name) for name in PROBLEMS]

    assert {"w" in certificate["witness"] for certificate in certificates} == {True, False}
    assert {certificate["status"] for certificate in certificates} == {"optimal", "degenerate", "infeasible"}


@pytest.mark.parametrize("name", PROBLEMS)
def test_checkers_disagree_only_on_true_forgeries(name):
    rejected_count = 0
    false_disputed_paths = []
    for path, forgery in generate_forgeries(make_certificate(name)):
        is_proved = is_proved_standalone(forgery)
        rejected_count += not is_proved
        if is_proved != is_proved_by_package(forgery) and not is_claim_true(forgery):
            false_disputed_paths.append(path)

    assert rejected_count > 0
    assert false_disputed_paths == []


@pytest.mark.parametrize("name", ["c-svc", "squared", "nu-svc", "nu-svr", "one-class"])
@pytest.mark.parametrize("sign", [-1, 1])
def test_checkers_error_in_thirtieth_digit_is_rejected(name, sign):
    document = copy.deepcopy(make_certificate(name, 1e-40))
    assert is_proved_standalone(document)
    bounds = document.get("precise", document)
    document["precise"] = {
        key: str(Fraction(bounds[key]) + Fraction(sign, 10**30)) for key in ("lower", "upper")
    }

    assert not is_proved_standalone(document)
    assert not is_proved_by_package(document)


def test_checkers_stationary_point_claimed_optimal_is_rejected():
    problem = Problem.one_class([[1, 3], [3, 1]], kernel="precomputed")
    witness = {"bits": 53, "coef": [0.5, 0.5], "bias": -2.0, "level": 0.0, "scale": 1.0}
    claim = {"status": "optimal", "lower": -1.0, "upper": -1.0, "witness": witness}
    forgery = {**make_certificate("one-class"), **claim, "problem": problem.to_dict()}

    with pytest.raises(standalone_check.NotProved, match="not positive semidefinite"):
        standalone_check.check(forgery)
    assert not is_proved_by_package(forgery)


def test_standalone_supported_hostile_problems_are_proved():
    problems = [make_hostile_problem(seed, sizes=(2, 3, 5, 7)) for seed in range(60)]
    documents = [
        svmqp.solve(problem).certificate()
        for problem in problems
        if problem.kernel.name in ("linear", "poly", "rbf")
        and not (problem.is_hard and problem.is_regression)
    ]
    proved_documents = [document for document in documents if document["status"] != "unproved"]

    assert len(proved_documents) > 30
    for document in proved_documents:
        standalone_check.check(json.loads(json.dumps(document)))


def test_standalone_stored_version_1_is_proved_unless_stationary():
    documents = json.loads(Path(__file__).with_name("certificates-v1.json").read_text(encoding="utf-8"))

    rejected_names = [name for name, document in documents.items() if not is_proved_standalone(document)]

    assert rejected_names == ["stationary"]


@pytest.mark.parametrize("x", ["1/1000000000000", "1/2", "1", "37/3", "99", "101", "1000000"])
def test_standalone_exponential_encloses_true_value(x):
    ball = standalone_check.enclose_negative_exp(Fraction(x), 100)

    midpoint, radius = (fmpq(*value.as_integer_ratio()) for value in ball)
    with ctx.workprec(400):
        assert abs(arb(-fmpq(x)).exp() - midpoint) < radius <= fmpq(1, 2**100)


def test_standalone_source_needs_only_python_3_8_standard_library():
    tree = ast.parse(Path(standalone_check.__file__).read_text(encoding="utf-8"), feature_version=(3, 8))

    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]

    assert {getattr(node, "module", node.names[0].name) for node in imports} <= sys.stdlib_module_names


@pytest.mark.parametrize(
    ("edit", "expected_code", "expected_prefix"),
    [
        (lambda text: text, 0, "proved: optimal"),
        (lambda text: text.replace('"C": 2.0', '"C": 2.5'), 1, "not proved here"),
        (lambda text: text[:50], 1, "not proved here"),
        (lambda _text: "[]", 1, "not proved here"),
    ],
    ids=["true", "false", "truncated", "list"],
)
def test_standalone_copy_runs_without_packages(edit, expected_code, expected_prefix, tmp_path):
    script = shutil.copy(standalone_check.__file__, tmp_path)
    path = tmp_path / "proof.json"
    path.write_text(edit(json.dumps(make_certificate("nu-svr"))), encoding="utf-8")

    process = subprocess.run([sys.executable, "-IS", script, path], capture_output=True, text=True)

    assert process.returncode == expected_code
    assert process.stdout.startswith(expected_prefix)
    assert process.stderr == ""
