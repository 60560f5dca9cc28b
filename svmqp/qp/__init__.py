"""The primal and the dual as explicit quadratic programs in cvxpy, solved by OSQP by default."""

from svmqp.qp.driver import run, solve_dual, solve_primal, solve_program
from svmqp.qp.dual import dual
from svmqp.qp.primal import primal
from svmqp.qp.program import Program

__all__ = ["Program", "dual", "primal", "run", "solve_dual", "solve_primal", "solve_program"]
