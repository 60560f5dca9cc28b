"""Points that are not optimal, for the negative controls and for the laws that hold at any feasible point."""

from properties.laws.methods import solve_by_smo
from properties.laws.point import PrimalDualPoint
from svmqp.qp.accuracy import make_feasible
from svmqp.qp.program import ProgramAnswer


def make_random_feasible_point(problem, rng):
    """Return a feasible dual point far from the optimum, with a random b and ρ where the primal has them."""
    scale = 1.0 if problem.is_hard else problem.C
    coef = rng.normal(size=problem.n) * scale * problem.weights
    coef = make_feasible(problem, ProgramAnswer(coef, 0.0)).coef
    b = 0.0
    if problem.bias != "none":
        b = rng.normal()
    rho = 1.0
    if problem.formulation == "nu-svc":
        rho = rng.normal()
    return PrimalDualPoint(problem, coef, b, rho)


def solve_with_early_stop(problem):
    return solve_by_smo(problem, max_iter=3)


def solve_with_shifted_bias(problem, shift=0.05):
    optimum = solve_by_smo(problem)
    return optimum.replace(b=optimum.b + shift)


def solve_with_scaled_coef(problem, factor=0.9):
    optimum = solve_by_smo(problem)
    return optimum.replace(coef=factor * optimum.coef)


def solve_with_wrong_parameters(problem, **parameters):
    """Return the optimum for other `parameters`, presented as a point of `problem`."""
    return solve_by_smo(problem.replace(**parameters)).replace(problem=problem)
