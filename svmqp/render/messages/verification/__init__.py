"""The sentences of a verification. Importing this package registers them on `format_message`."""

from svmqp.render.messages.verification import consistency, diagnoses, feasibility, optimality, problem

__all__ = ["consistency", "diagnoses", "feasibility", "optimality", "problem"]
