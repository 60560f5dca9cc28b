"""Execution: send the cases of a plan to a solver, and accumulate the results."""
