"""The second question of a verification: does the answer satisfy the stopping rule of its solver?"""

from svmqp.verification.stopping.context import StoppingCheck
from svmqp.verification.stopping.rules import StoppingRule, get_stopping_rule

__all__ = ["StoppingCheck", "StoppingRule", "get_stopping_rule"]
