"""The interface of an adapter, and the versions that it reports."""

import contextlib
from typing import Protocol

from svmqp.core import Problem
from svmqp.harness.capabilities import SolverCapabilities
from svmqp.harness.fit_options import FitOptions
from svmqp.harness.results import SolverResult

# The distributions that can provide a top-level module, where their names differ from the module's.
_DISTRIBUTIONS = {
    "sklearn": ("scikit-learn",),
    "sklearnex": ("scikit-learn-intelex",),
    "libsvm": ("libsvm-official",),
    "liblinear": ("liblinear-official",),
    "cv2": (
        "opencv-contrib-python-headless",
        "opencv-contrib-python",
        "opencv-python-headless",
        "opencv-python",
    ),
}


class Adapter(Protocol):
    """Calls one solver in the current process."""

    capabilities: SolverCapabilities

    def solve(self, problem: Problem, fit_options: FitOptions) -> SolverResult:
        """Return the solver's answer. Raise RefusalError if the solver declines the problem."""
        ...


def get_installed_versions(*module_names: str) -> dict[str, str]:
    """Return the version of each installed distribution that provides one of these top-level modules."""
    from importlib import metadata

    versions = {}
    for module_name in module_names:
        for distribution in _DISTRIBUTIONS.get(module_name, (module_name,)):
            with contextlib.suppress(metadata.PackageNotFoundError):
                versions[distribution] = metadata.version(distribution)
    return versions
