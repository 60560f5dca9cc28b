"""Model files that LIBLINEAR wrote pass verification, and fail after they are corrupted."""

import pytest

from svmqp import InputError, verify_model
from tests.support.model_data import get_model_status
from tests.support.model_files import perturb_number

# train's flags, the field of the sample data that is the target, and the options that the file omits.
MODELS = [
    ("-s 1", "binary_labels", {"C": 1}),
    ("-s 2 -B 2 -c 3 -w9 3", "multiclass_labels", {"C": 3, "class_weight": {9: 3}}),
    ("-s 2 -B 1 -R -e 1e-5", "binary_labels", {"C": 1, "bias": "free", "tol": 1e-5}),
    ("-s 3 -B 1 -e 0.02", "binary_labels", {"C": 1, "tol": 0.02}),
    ("-s 11 -B 1", "targets", {"C": 1, "epsilon": 0.1}),
    ("-s 12 -B 1 -e 0.001", "targets", {"C": 1, "epsilon": 0.1, "tol": 0.001}),
    ("-s 13 -B 1 -p 0.3 -e 0.01", "targets", {"C": 1, "epsilon": 0.3, "tol": 0.01}),
    ("-s 21 -n 0.3", "binary_labels", {"nu": 0.3}),
]
for_each_model = pytest.mark.parametrize(("flags", "target_name", "options"), MODELS)


def select_training_data(sample_data, flags, target_name):
    X, y = sample_data.select(target_name)
    if flags.startswith("-s 21"):
        # With data around the origin, the linear one-class optimum is w = 0.
        return X + 1, y
    return X, y


@for_each_model
def test_liblinear_file_unmodified_passes(flags, target_name, options, sample_data, train_liblinear):
    X, y = select_training_data(sample_data, flags, target_name)

    assert get_model_status(train_liblinear(X, y, flags), X, y, **options) == "pass"


@for_each_model
def test_liblinear_file_with_negated_weight_fails(flags, target_name, options, sample_data, train_liblinear):
    X, y = select_training_data(sample_data, flags, target_name)

    path = perturb_number(train_liblinear(X, y, flags), "\nw\n", lambda weight: repr(-weight))

    assert get_model_status(path, X, y, **options) == "fail"


@pytest.mark.parametrize(
    ("solver_type", "expected_name"), [(0, "logistic"), (4, "Crammer-Singer"), (5, "L1 penalty")]
)
def test_liblinear_file_of_unsupported_solver_is_rejected(
    solver_type, expected_name, sample_data, train_liblinear
):
    X, y = sample_data.select("binary_labels")

    with pytest.raises(InputError, match=f"line 1: svmqp cannot verify.*{expected_name}"):
        verify_model(train_liblinear(X, y, f"-s {solver_type}"), X, y, C=1)


def test_liblinear_file_with_narrower_data_is_rejected(sample_data, train_liblinear):
    X, y = sample_data.select("binary_labels")

    with pytest.raises(InputError, match="not the data that the model was trained on"):
        verify_model(train_liblinear(X, y), X[:, :3], y, C=1)


def test_liblinear_file_with_unrecorded_free_bias_fails_with_hint(sample_data, train_liblinear):
    X = sample_data.X + 5
    y = sample_data.binary_labels

    report = verify_model(train_liblinear(X, y, "-s 2 -B 1 -R -e 1e-5"), X, y, C=1, tol=1e-5, diagnose=False)

    assert "does not record -R" in report.findings[0].figures["advice"]


@pytest.mark.parametrize(
    ("solver_type", "suggests_primal"), [("L2R_L2LOSS_SVC_DUAL", True), ("L2R_L1LOSS_SVC_DUAL", False)]
)
def test_liblinear_file_at_iteration_limit_gets_applicable_advice(solver_type, suggests_primal, tmp_path):
    path = tmp_path / "model"
    path.write_text(f"solver_type {solver_type}\nnr_class 2\nlabel 1 -1\nnr_feature 1\nbias -1\nw\n-0.5\n")

    finding = verify_model(path, [[100.0], [-100.0]], [1, -1], C=1, diagnose=False).findings[0]

    assert finding.status == "fail"
    assert finding.cause == "unconverged"
    assert "Standardise the features" in finding.figures["advice"]
    # Only the squared loss has a primal solver.
    assert ("train with -s 2" in finding.figures["advice"]) == suggests_primal
