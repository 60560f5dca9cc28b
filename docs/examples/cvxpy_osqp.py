"""The textbook dual of C-SVC in cvxpy, solved by OSQP at its defaults.

Test it with: svmqp test --command "python cvxpy_osqp.py"
"""

import json
import sys
from importlib.metadata import version

import cvxpy as cp
import numpy as np
from sklearn.metrics.pairwise import pairwise_kernels

CAPABILITIES = {
    "protocol": 1,
    "name": "cvxpy + OSQP",
    "versions": {package: version(package) for package in ("cvxpy", "osqp")},
    "formulations": ["c-svc"],
    "kernels": ["linear", "poly", "rbf"],
    "feasibility": 1e-5,  # cvxpy's eps_abs and eps_rel for OSQP
}


def solve_problem(problem):
    y = np.array(problem["y"], float)
    kernel_parameters = problem["kernel"]
    kernel_name = kernel_parameters.pop("name")
    K = pairwise_kernels(problem["X"], metric=kernel_name, **kernel_parameters)
    alpha = cp.Variable(len(y))
    balance = y @ alpha == 0  # its multiplier is the bias
    objective = cp.quad_form(alpha, cp.psd_wrap(np.outer(y, y) * K)) / 2 - cp.sum(alpha)
    dual = cp.Problem(cp.Minimize(objective), [balance, alpha >= 0, alpha <= problem["C"]])
    try:
        dual.solve(solver=cp.OSQP)
    except cp.SolverError as error:
        return {"refused": str(error)}
    if alpha.value is None:
        return {"refused": f"OSQP reports that the dual is {dual.status}"}
    coef = (y * alpha.value).tolist()
    return {"coef": coef, "bias": float(balance.dual_value), "converged": dual.status == cp.OPTIMAL}


print(json.dumps(CAPABILITIES), flush=True)
for line in sys.stdin:
    print(json.dumps(solve_problem(json.loads(line))), flush=True)
