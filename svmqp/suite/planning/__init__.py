"""Planning: from a seed and a solver's capabilities to the cases of a run."""
