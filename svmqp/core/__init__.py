"""The immutable data types that all packages exchange, and their validation."""

from svmqp.core.problem import Problem
from svmqp.core.report import Cause, Finding, Report, Status
from svmqp.core.solution import Solution

__all__ = ["Cause", "Finding", "Problem", "Report", "Solution", "Status"]
