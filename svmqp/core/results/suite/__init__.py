"""The results of testing a solver: of one property on one call, and of a whole run."""
