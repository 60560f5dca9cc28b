"""`--class-weight none`, and `--gamma scale` or `auto`."""

import numpy as np
import pytest

from svmqp.formats.models import read_model


def test_verify_class_weight_none_overrides_solution_file(run_svmqp):
    run_svmqp("solve data.txt --class-weight 1=5 --solution weighted.json")

    assert run_svmqp("verify data.txt weighted.json").exit_code == 0
    assert run_svmqp("verify data.txt weighted.json --class-weight none").exit_code == 1


def test_solve_gamma_scale_uses_variance_of_features(run_svmqp):
    X = np.loadtxt("data.csv", delimiter=",", skiprows=1)[:, 1:4]

    run_svmqp("solve data.txt --gamma scale --model model")

    assert read_model("model").parameters["kernel"].gamma == pytest.approx(1 / (3 * X.var()))


@pytest.mark.parametrize(("gamma", "expected_exit_code"), [("scale", 0), ("auto", 1)])
def test_verify_named_gamma_passes_only_if_solved_with_it(run_svmqp, gamma, expected_exit_code):
    run_svmqp("solve data.txt --gamma scale --model model")

    assert run_svmqp("verify data.txt model -C 1 --gamma", gamma).exit_code == expected_exit_code


def test_solve_unknown_gamma_name_lists_choices(run_svmqp):
    assert "scale or auto" in run_svmqp("solve data.txt --gamma median").stderr
