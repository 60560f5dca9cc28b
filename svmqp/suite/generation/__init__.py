"""Generation: problem specs, the grid of specs, and the problems that they describe."""
