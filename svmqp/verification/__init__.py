"""The verification of one answer: is it near an optimum, and does it satisfy its solver's stopping rule?

`verifier` validates the arguments. `evidence` measures the answer (`measurement`), compares it with the
optimum (`proximity`) and evaluates the stopping rule (`stopping`). `decision` runs the `checks` on that
evidence, and `diagnosis` looks for the cause of a failure. `thresholds` holds the constants of the rule.
"""

from svmqp.verification.result import VerificationResult
from svmqp.verification.verifier import verify_solution

__all__ = ["VerificationResult", "verify_solution"]
