"""Files of outputs, as programs and spreadsheets write them."""

import numpy as np
import pytest

from svmqp import InputError
from svmqp.formats.models.predictions import parse_predictions
from svmqp.models.deployed.labels import ClassTable
from svmqp.models.deployed.outputs import interpret_columns

LABELS = ("cat", "sea lion")


def parse_outputs(text):
    return interpret_columns(parse_predictions(text, LABELS, [3]), ClassTable(LABELS, LABELS))


@pytest.mark.parametrize(
    "text",
    [
        "sea lion\ncat\nsea lion\n",
        '"Sea Lion"\n"Cat"\n"Sea Lion"',
        "Results\n\nprediction\nsea lion\ncat\nsea lion\nAccuracy: 0.98\n",
        ",0\n0,sea lion\n1,cat\n2,sea lion\n",
        '"x"\n"1" "sea lion"\n"2" "cat"\n"3" "sea lion"\n',
        "id;prediction\n17;sea lion\n4;cat\n9;sea lion\n",
        "y_true,y_pred\ncat,sea lion\ncat,cat\ncat,sea lion\n",
        "age,label,predicted\n1.5,0,1\n2.5,0,0\n0.5,0,1\n",
        "1.000000e+00\n0.000000e+00\n1.000000e+00\n",
        "1,0\n0,0\n1,0\n",
        "+1\n-1\n+1\n",
        "true\nfalse\ntrue\n",
        "0: 1\n1: 0\n2: 1\n",
        "0,1\n1,0\n2,1\n",
        "1 0 1",
        "1,0,1,\n",
        "[sea lion, cat, sea lion]",
        "[ 'sea lion', 'cat', 'sea lion' ]",
        "[\n true,\n false,\n true\n]",
        '{"model": "svm", "labels": [1, 0, 1]}',
        '{"label": 1}\n{"label": 0}\n{"label": 1}\n',
    ],
)
def test_parse_predictions_labels_are_read(text):
    outputs = parse_outputs(text)

    assert outputs.labels.class_indices.tolist() == [1, 0, 1]
    assert outputs.values is None


@pytest.mark.parametrize(
    "text",
    [
        "1.250\n-0.500\n2.000\n",
        "1,250\n-0,500\n2,000\n",
        "Wert\n1,25\n-0,5\n2\n",
        "0\n1.25\n-0.5\n2.0\n",
        "# f(x)\n1.25E0\n-5.0E-1\n2.0\n",
        "label;score\n1;1,25\n0;-0,5\n1;2\n",
        "sea lion\t1.25\ncat\t-0.5\nsea lion\t2\n",
        "[1.25,-0.5,2]",
        '[{"label": 1, "score": 1.25}, {"label": 0, "score": -0.5}, {"score": 2, "label": 1}]',
    ],
)
def test_parse_predictions_values_are_read(text):
    assert parse_outputs(text).values.tolist() == [[1.25], [-0.5], [2]]


@pytest.mark.parametrize(
    "text",
    [
        "0.25 0.75 \n0.5 0.5 \n1 0 \n",
        "[0.25, 0.75]\n[0.5, 0.5]\n[1.0, 0.0]\n",
        "[[0.25,0.75],[0.5,0.5],[1,0]]",
        "0,1\n0.25,0.75\n0.5,0.5\n1.0,0.0\n",
        "sea lion,cat\n0.75,0.25\n0.5,0.5\n0,1\n",
    ],
)
def test_parse_predictions_columns_are_in_class_order(text):
    assert parse_outputs(text).values.tolist() == [[0.25, 0.75], [0.5, 0.5], [1, 0]]


@pytest.mark.parametrize("cell", ["nan", "-nan(ind)", "NaN", "-Infinity", "null", "undefined", "#DIV/0!"])
def test_parse_predictions_nonfinite_first_row_is_kept(cell):
    assert np.isfinite(parse_outputs(f"{cell}\n0.5\n1.5\n").values[:, 0]).tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("text", "expected_errors"),
    [("12.30\n0.05\n0.00\n", [0.005] * 3), ("123\n1.5\n0.00123\n", [0.5, 0.005, 5e-6])],
)
def test_parse_predictions_print_error_is_half_last_digit(text, expected_errors):
    assert parse_outputs(text).print_errors[:, 0] == pytest.approx(expected_errors)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("", "holds no number"),
        ("0.5,1.5\n0.5\n0.5,1.5\n", "line 2: has 1 cells"),
        ("0.5\n(0.25)\n1.5\n", r"line 2: column 0 holds '\(0.25\)'"),
        ("yes\nno\nyes\n", "holds 'yes', but the model's labels are"),
        ("cat,cat\ncat,sea lion\ncat,cat\n", "several columns of labels"),
        ("[[0.5], [1.5]", "not valid JSON"),
    ],
)
def test_parse_predictions_unusable_text_is_rejected(text, expected_message):
    with pytest.raises(InputError, match=expected_message):
        parse_outputs(text)
