"""Shrinking: group the failures of a run by cause, and minimize one case of each group."""
