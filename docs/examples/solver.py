"""A small SMO for C-SVC that implements the protocol.

Test it with: svmqp test --command "python solver.py"
"""

import json
import sys

import numpy as np

TOL = 1e-3
MAX_ITERATIONS = 20_000
CAPABILITIES = {
    "protocol": 1,
    "formulations": ["c-svc"],
    "kernels": ["linear", "poly", "rbf"],
    "features": ["weights"],
    "tol": TOL,
}


def compute_gram(X, kernel):
    if kernel["name"] == "rbf":
        return np.exp(-kernel["gamma"] * ((X[:, None] - X) ** 2).sum(axis=2))
    if kernel["name"] == "poly":
        return (kernel["gamma"] * X @ X.T + kernel["coef0"]) ** kernel["degree"]
    return X @ X.T


def solve_problem(problem):
    y = np.array(problem["y"], float)
    K = compute_gram(np.array(problem["X"]), problem["kernel"])
    # coef = alpha * y lies between 0 and C * weight * y.
    signed_bounds = problem["C"] * np.array(problem.get("weights", 1.0)) * y
    lower = np.minimum(signed_bounds, 0)
    upper = np.maximum(signed_bounds, 0)
    coef = np.zeros(len(y))
    gradient = y.copy()  # of the dual objective: y - K @ coef
    for _ in range(MAX_ITERATIONS):
        # The maximal violating pair: coef[i] can increase and coef[j] can decrease.
        i = np.where(coef < upper, gradient, -np.inf).argmax()
        j = np.where(coef > lower, gradient, np.inf).argmin()
        violation = gradient[i] - gradient[j]
        bias = (gradient[i] + gradient[j]) / 2
        if violation < TOL:
            break
        curvature = max(K[i, i] + K[j, j] - 2 * K[i, j], 1e-12)
        step = min(violation / curvature, upper[i] - coef[i], coef[j] - lower[j])
        coef[i] = min(coef[i] + step, upper[i])
        coef[j] = max(coef[j] - step, lower[j])
        gradient -= step * (K[i] - K[j])
    return {"coef": coef.tolist(), "bias": bias, "converged": bool(violation < TOL)}


print(json.dumps(CAPABILITIES), flush=True)
for line in sys.stdin:
    print(json.dumps(solve_problem(json.loads(line))), flush=True)
