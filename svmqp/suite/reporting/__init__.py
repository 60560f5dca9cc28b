"""Reporting: save the shrunk cases, and build the report of a run."""
