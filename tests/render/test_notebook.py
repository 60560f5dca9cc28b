import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import svmqp
from svmqp import InputError, Problem, kernels
from svmqp.core.formulations import FORMULATIONS

# w = 1 and b = 0: rows beyond the margin, on it, and on the wrong side.
LINE = Problem.svc([[-3], [-1], [1], [3], [-0.5], [0.5]], ["a", "a", "b", "b", "b", "a"], C=1)


def test_table_holds_textbook_quantities():
    frame = pd.DataFrame(svmqp.solve(LINE.replace(C=2)).table())
    assert list(frame) == ["y", "f", "y_f", "alpha", "mu", "xi", "role", "kkt_case"]
    assert list(frame.y) == list(LINE.labels)
    assert frame.y_f.to_numpy() == pytest.approx([3, 1, 1, 3, -0.5, -0.5])
    assert frame.alpha.to_numpy() == pytest.approx([0, 1.5, 1.5, 0, 2, 2])
    assert frame.mu.to_numpy() == pytest.approx([2, 0.5, 0.5, 2, 0, 0])
    assert frame.xi.to_numpy() == pytest.approx([0, 0, 0, 0, 1.5, 1.5])
    assert list(frame.kkt_case[[0, 1, 4]]) == ["α = 0, y·f ≥ 1", "0 < α < C, y·f = 1", "α = C, y·f ≤ 1"]


def test_regression_table_holds_both_multipliers_and_slacks():
    table = svmqp.solve(Problem.svr([[0], [0], [0]], [0, 0, 5], C=1, epsilon=0.5)).table()
    assert table["alpha_hat"] == pytest.approx([0, 0, 1])
    assert table["xi_hat"] == pytest.approx([0, 0, 4])
    assert table["alpha"].sum() == pytest.approx(1)
    assert not table["xi"].any()
    assert table.to_pandas().shape == (3, 11)


@pytest.mark.parametrize("feature_count", [1, 2, 3])
@pytest.mark.parametrize("formulation", FORMULATIONS)
def test_optimum_table_and_plot_exist_for_each_formulation(formulation, feature_count):
    X = np.random.default_rng(0).normal(size=(40, feature_count))
    optimum = svmqp.solve(Problem(formulation, X, np.sign(X[:, 0]), kernel=kernels.RBF()))
    lines = str(optimum.table()).splitlines()
    assert len(lines) == 32
    assert "KKT case" in lines[0]
    assert "10 more" in lines[-1]
    axes = Figure().add_subplot()
    assert optimum.plot(axes) is axes
    assert axes.lines
    assert axes.get_xlabel()


def test_plot_draws_optimal_decision_function():
    axes = svmqp.solve(LINE.replace(C=2)).plot(Figure().add_subplot())
    assert any(len(x) > 100 and np.allclose(x, f) for x, f in (line.get_data() for line in axes.lines))


def test_optimum_html_escapes_labels():
    optimum = svmqp.solve(LINE.replace(y=np.where(LINE.y > 0, "<b>", "<a>")))
    for page in (optimum._repr_html_(), optimum.table()._repr_html_()):
        assert "KKT case" in page
        assert "&lt;a&gt;" in page
        assert "<a>" not in page


def test_infeasible_optimum_has_page_but_no_plot():
    optimum = svmqp.solve(LINE.replace(C="inf"))
    assert "INFEASIBLE" in optimum._repr_html_()
    with pytest.raises(InputError, match="nothing to draw"):
        optimum.plot(Figure().add_subplot())
