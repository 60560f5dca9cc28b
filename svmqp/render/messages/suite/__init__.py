"""The sentences of the solver suite's reports."""
