"""Correct solvers whose answers differ from one another. The suite must pass all of them."""

import time
from types import MappingProxyType

import numpy as np

import svmqp
from svmqp import Solution
from tests.support.simple_smo import ALL_FORMULATIONS, SimpleSMO

ALL_FEATURES = ["weights", "hard-margin", "squared", "bias-none", "bias-penalised", "sparse"]
# Typical costs of loops in pure Python.
SECONDS_PER_GRADIENT_ENTRY = 2e-6
SECONDS_PER_KERNEL_VALUE = 1e-5


class AllFormulations(SimpleSMO):
    capabilities = MappingProxyType({"formulations": ALL_FORMULATIONS, "features": ["weights"]})


class LastOfTies(SimpleSMO):
    """It selects the last of equal violators, and fills in every optional field of the answer."""

    def find_maximum(self, scores):
        return len(scores) - 1 - int(scores[::-1].argmax())

    def build_answer(self, coef, bias):
        return Solution(
            coef=coef,
            bias=bias,
            values=self.K @ coef + bias,
            alpha=np.abs(coef),
            objective=self.compute_objective(coef, bias),
            converged=True,
        )


class LowestBias(SimpleSMO):
    def compute_group_bias(self, group):
        return min(self.compute_bias_bounds(group))


class HighestBias(SimpleSMO):
    capabilities = MappingProxyType({"formulations": ["epsilon-svr"]})

    def compute_group_bias(self, group):
        return max(self.compute_bias_bounds(group))


class Float32Kernel(SimpleSMO):
    capabilities = MappingProxyType({"precision": "float32-kernel"})

    def compute_gram(self, problem):
        return problem.gram().astype(np.float32).astype(float)


class OnlyW(SimpleSMO):
    capabilities = MappingProxyType({"formulations": ["c-svc", "epsilon-svr"], "kernels": ["linear"]})

    def build_answer(self, coef, bias):
        return Solution(w=coef @ self.problem.X, bias=bias)


class PurePythonSpeed(SimpleSMO):
    """It takes as long as an SMO in pure Python, but sleeps instead of occupying a processor."""

    def build_answer(self, coef, bias):
        n = self.problem.n
        time.sleep(SECONDS_PER_GRADIENT_ENTRY * self.step_count * n + SECONDS_PER_KERNEL_VALUE * n**2)
        return coef, bias


@svmqp.solver(name="InteriorPoint")
def solve_interior_point(problem):
    """Solve the dual with Clarabel at its defaults, which leaves no multiplier exactly on a bound."""
    import clarabel
    from scipy import sparse

    y = problem.y
    n = problem.n
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    constraints = sparse.csc_matrix(sparse.vstack([y[None], -sparse.eye(n), sparse.eye(n)]))
    bounds = np.concatenate([np.zeros(n + 1), np.full(n, problem.C)])
    cones = [clarabel.ZeroConeT(1), clarabel.NonnegativeConeT(2 * n)]
    Q = sparse.csc_matrix(np.triu(problem.gram() * np.outer(y, y)))
    result = clarabel.DefaultSolver(Q, -np.ones(n), constraints, bounds, cones, settings).solve()
    return Solution(coef=y * result.x, bias=result.z[0], converged=str(result.status) == "Solved")


def declare_all_capabilities(name, solve, **capabilities):
    """Return a factory of `solve`, declared for every formulation and feature."""
    declare_solver = svmqp.solver(
        name=name, formulations=ALL_FORMULATIONS, features=ALL_FEATURES, **capabilities
    )
    return lambda: declare_solver(solve)


SMO_CLASSES = (AllFormulations, LastOfTies, LowestBias, HighestBias, Float32Kernel, OnlyW, PurePythonSpeed)
# In both tables, each value is a function that returns the solver.
CORRECT_SOLVERS = {
    **{smo_class.__name__: smo_class.make_solver for smo_class in SMO_CLASSES},
    "InteriorPoint": lambda: solve_interior_point,
}
# svmqp's solvers: as a user would name them, and declared with everything that they support. The lambdas
# around them delay their imports until a worker calls them.
SVMQP_SOLVERS = {
    "smo": lambda: "svmqp.smo:solve",
    "primal": lambda: "svmqp.qp:solve_primal",
    "dual": lambda: "svmqp.qp:solve_dual",
    "smo-all": declare_all_capabilities(
        "smo",
        lambda problem: svmqp.smo.solve(problem),
        kernels=["linear", "poly", "rbf", "laplacian", "precomputed"],
    ),
    "primal-all": declare_all_capabilities("primal", lambda problem: svmqp.qp.solve_primal(problem)),
    "dual-all": declare_all_capabilities("dual", lambda problem: svmqp.qp.solve_dual(problem)),
}
