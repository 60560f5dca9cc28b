"""The mutable data from which a problem is generated."""

from dataclasses import dataclass

from svmqp import kernels
from svmqp.base.inputs import FloatArray
from svmqp.core.formulations import Formulation


@dataclass
class ProblemData:
    """A problem at unit scale, with its parameters given relative to the data.

    Attributes
    ----------
    relative_C : float
        C times the squared radius of the rows in feature space, divided by the scale of the targets.
        It determines how many multipliers reach their bound, and how many steps textbook SMO needs.
    relative_epsilon : float
        ε divided by the scale of the targets.
    relative_nu : float
        ν divided by the largest feasible ν.
    is_separable : bool
        Whether `y` is to be replaced by labels or targets that the kernel can fit without slack.
    kernel : Kernel or None
        Set by a corner case that needs a specific kernel. If None, a kernel is scaled to `X` later.
    """

    formulation: Formulation
    X: FloatArray
    y: FloatArray
    weights: FloatArray
    relative_C: float
    relative_epsilon: float
    relative_nu: float
    is_separable: bool = False
    kernel: kernels.Kernel | None = None

    @property
    def n(self) -> int:
        return len(self.X)

    @property
    def is_classification(self) -> bool:
        return self.formulation.task == "classification"

    @property
    def is_regression(self) -> bool:
        return self.formulation.task == "regression"
