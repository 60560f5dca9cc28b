"""Sequential minimal optimisation. This solver shares no code with the quadratic programs or the proof."""

from svmqp.smo.driver import solve
from svmqp.smo.textbook import Step, solve_textbook, steps

__all__ = ["Step", "solve", "solve_textbook", "steps"]
