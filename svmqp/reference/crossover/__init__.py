"""Methods that find the optimum's active set from an approximate answer, at any precision or exactly."""
