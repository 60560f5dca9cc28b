"""The bounds of `PairProver` must hold even for multipliers that no solver would return."""

import numpy as np
import pytest

import svmqp
from svmqp import Problem, kernels
from svmqp.proof import EXACT
from svmqp.proof.bounds import Candidate, ObjectiveBounds
from svmqp.proof.pair_bounds import PairProver

NEAR_DUPLICATES = [[0], [1e-9]]  # their RBF value rounds to 1
RBF = kernels.RBF(1)
CASES = {
    "unbalanced": (Problem.svc(np.zeros((9, 1)), [1] * 5 + [-1] * 4), [1] * 5 + [-1] * 4),
    "w grows when balanced": (Problem.svc([[10.1], [10]], [1, -1], C=1e4), [1000, -1010]),
    "outside the box": (Problem.svc([[0], [0]], [1, -1]), [2, -2]),
    "norm lost in rounding": (Problem.svc(NEAR_DUPLICATES, [1, -1], C=1e19, kernel=RBF), [1e19, -1e19]),
    "slack lost in rounding": (Problem.svc(NEAR_DUPLICATES, [1, -1], C=1e30, kernel=RBF), [-1e19, 1e19]),
}


@pytest.mark.parametrize(("problem", "coef"), CASES.values(), ids=CASES)
def test_pair_bounds_adversarial_coef_hold(problem, coef):
    coef = np.array(coef, dtype=float)

    (lower,), (upper,), _ = PairProver(problem).compute_bounds(
        np.arange(problem.n), problem.y, [slice(0, problem.n)], coef, np.zeros(1)
    )

    assert not lower > svmqp.solve(problem).upper  # NaN means that no bound is claimed
    assert float(upper) >= ObjectiveBounds(problem, Candidate(coef), EXACT).objective.get_endpoints()[0]
