import json

from svmqp import Problem
from svmqp.harness import FitOptions


def test_split_weights_takes_largest_weight_of_each_class():
    problem = Problem.svc([[0.0], [1.0], [2.0]], ["a", "b", "b"], weights=[3, 4, 1])

    factors = FitOptions().split_weights(problem)

    assert factors.class_weights == {"a": 3, "b": 4}
    assert factors.row_weights.tolist() == [1, 1, 0.25]


def test_stored_keys_round_trip_in_order():
    document = {
        "class_weights": True,
        "points": [[1.5]],
        "batch": 4,
        "life_cycle": "refit",
        "seed": 0,
        "classes": [5, 6, 7],
    }

    assert json.dumps(FitOptions.from_dict(document).to_dict()) == json.dumps(document)


def test_to_dict_omits_defaults():
    assert FitOptions().to_dict() == {}


def test_select_rows_selects_classes():
    assert FitOptions(classes=[5, 6, 7]).select_rows([2, 0]).classes == (7, 5)
