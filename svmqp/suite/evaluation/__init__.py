"""Evaluation: from a solver's response to one call, to a result for each property."""
