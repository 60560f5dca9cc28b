"""The search for the cause of a failure.

A hypothesis is a changed problem, answer or tolerance. `screening` discards most hypotheses in ordinary
floating point, and one is reported only if the answer passes the real verification under it.
"""

from svmqp.verification.diagnosis.search import diagnose_failure, refit_diagnosis

__all__ = ["diagnose_failure", "refit_diagnosis"]
