"""One module for each subcommand. The docstring of its `run_` function is its help text."""
