"""Test a solver: generate problems, verify its answers, and shrink the cases that fail.

`runner.py` holds the entry points, and `driver.py` takes a run through these subpackages:

generation   builds problems from specs and a random source
planning     builds the cases of a run from a seed and the solver's capabilities
execution    sends them to the solver, in one process or several
evaluation   checks each response against the properties
shrinking    groups the failures, and minimizes one case of each group
reporting    saves those cases and builds the report

`__init__.pyi` lists the names, which are imported on first use so that the pytest plugin starts quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
