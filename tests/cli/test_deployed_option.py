"""`svmqp verify --deployed`"""

from pathlib import Path

import numpy as np
import pytest
from sklearn.svm import SVC

COMMAND = "verify problem.json correct.json --deployed outputs.txt"


@pytest.fixture
def labels():
    table = np.loadtxt("data.csv", delimiter=",", skiprows=1)
    return SVC(C=10, gamma=1 / 3).fit(table[:, 1:4], table[:, 0]).predict(table[:, 1:4])


def test_verify_deployed_right_labels_exit_0(run_svmqp, labels):
    np.savetxt("outputs.txt", labels)

    assert run_svmqp(COMMAND).exit_code == 0


def test_verify_deployed_swapped_labels_print_cause(run_svmqp, labels):
    np.savetxt("outputs.txt", -labels)

    result = run_svmqp(COMMAND)

    assert result.exit_code == 1
    assert "Likely cause: The labels are swapped" in result.stdout


def test_verify_deployed_wrong_count_names_file(run_svmqp):
    Path("outputs.txt").write_text("1\n-1\n")

    result = run_svmqp(COMMAND)

    assert result.exit_code == 2
    assert "outputs.txt: has outputs for 2 rows" in result.stderr
