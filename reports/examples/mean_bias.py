"""A solver with a common bug: it averages the bias over all support vectors, not just the free ones."""

import svmqp


@svmqp.solver(formulations=["c-svc"], kernels=["linear", "rbf"], tol=1e-3)
def solve(problem):
    coef = svmqp.smo.solve(problem, tol=1e-3).coef
    bias_estimates = problem.y - problem.gram() @ coef
    return svmqp.Solution(coef=coef, bias=bias_estimates[coef != 0].mean())
