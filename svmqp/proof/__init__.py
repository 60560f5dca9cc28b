"""The trusted base: bounds on the optimum that hold despite rounding. It imports no solver.

From the bottom up:

- `interval`, `arithmetic`: the number types.
- `formulas`, `feature_map`, `loops`, `sums`, `products`: enclosures of kernel values and of Σ β_j K(x_j, x).
- `eigenvalues`, `anchoring`, `semidefinite`: whether the Gram matrix is positive semidefinite.
- `dual_form`, `bounds`, `pair_bounds`: lower and upper bounds on the optimal objective, by weak duality.
- `distances`, `error_bounds`: the distance from a candidate to every optimum.
- `status`, `certificate`: which status the bounds prove, and the check of a stored proof.
"""

from svmqp.proof.arithmetic import DOUBLE_DOUBLE_SUMS, EXACT, FLOAT64
from svmqp.proof.certificate import CertificateCheck, check
from svmqp.proof.dual_form import compute_max_nu
from svmqp.proof.error_bounds import ErrorBounds, compute_error_bounds, enclose_optimal_biases
from svmqp.proof.semidefinite import MercerResult, mercer

__all__ = [
    "DOUBLE_DOUBLE_SUMS",
    "EXACT",
    "FLOAT64",
    "CertificateCheck",
    "ErrorBounds",
    "MercerResult",
    "check",
    "compute_error_bounds",
    "compute_max_nu",
    "enclose_optimal_biases",
    "mercer",
]
