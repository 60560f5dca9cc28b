import cvxpy as cp
import numpy as np

x = np.array([0, 1, 3])
y = np.array([-1, 1, -1])
C = 1e-6
alpha = cp.Variable(3)
balance = y @ alpha == 0
objective = cp.quad_form(alpha, cp.psd_wrap(np.outer(x * y, x * y))) / 2 - cp.sum(alpha)
dual = cp.Problem(cp.Minimize(objective), [balance, alpha >= 0, alpha <= C])
dual.solve(solver=cp.OSQP)
print(
    dual.status,
    "with alpha / C =",
    (alpha.value / C).round(2),
    f"and the bias {balance.dual_value:.2f}, not -1",
)
