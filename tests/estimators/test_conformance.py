"""scikit-learn's estimator checks, and the signatures and docstrings that users' tools read."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from sklearn.utils.estimator_checks import check_estimator

import svmqp

ESTIMATOR_NAMES = ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM", "LinearSVC", "LinearSVR"]
# The weights in these checks leave one class less than a quarter of the total, so nu = 0.5 is infeasible.
INFEASIBLE_CHECKS = {
    "check_class_weight_classifiers",
    "check_sample_weight_equivalence_on_dense_data",
    "check_sample_weight_equivalence_on_sparse_data",
}
TYPE_CHECKED_PROGRAM = """\
import svmqp
svmqp.SVC(C=10, kernel="poly", class_weight={0: 2}).fit([[0], [1]], [0, 1]).predict([[2]])
svmqp.LinearSVC("l2", "hinge", gap=1e-6)
svmqp.SVC(c=10)
svmqp.SVR(kernel="rbg")
svmqp.OneClassSVM().fit([[0]], weights=[1])
"""


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("name", ESTIMATOR_NAMES)
def test_check_estimator_fails_only_infeasible_checks(name):
    results = check_estimator(getattr(svmqp, name)(), on_fail=None)

    errors = {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"}
    assert len(results) > 40
    assert set(errors) == (INFEASIBLE_CHECKS if name == "NuSVC" else set()), errors
    for error in errors.values():
        assert "is infeasible: nu = 0.5" in str(error)


@pytest.mark.parametrize("name", ESTIMATOR_NAMES)
def test_docstring_lists_each_constructor_parameter(name):
    estimator_class = getattr(svmqp, name)
    section = estimator_class.__doc__.partition("Parameters\n")[2].partition("Attributes\n")[0]

    entries = re.findall(r"^(\w+(?:, \w+)*)(?: :|$)", section, re.MULTILINE)

    assert set(", ".join(entries).split(", ")) == set(estimator_class().get_params())


@pytest.mark.slow
def test_mypy_flags_only_invalid_arguments(tmp_path):
    pytest.importorskip("mypy")
    program = tmp_path / "program.py"
    program.write_text(TYPE_CHECKED_PROGRAM)

    completed = subprocess.run(
        [sys.executable, "-m", "mypy", program],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        check=False,
    )

    assert set(re.findall(r"program\.py:(\d+): error", completed.stdout)) == {"4", "5", "6"}, completed.stdout
