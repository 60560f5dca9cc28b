"""Adapters, which call a Python function, an estimator or a known tool inside the worker."""
