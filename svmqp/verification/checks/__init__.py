"""The individual checks. Each returns a subclass of `CheckResult`, and none writes text."""
