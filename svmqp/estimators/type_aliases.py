"""The types in the signatures of the estimators."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from svmqp.kernels import Kernel

# A kernel function receives X unchanged, so its rows may be any objects, such as texts or graphs.
type Features = ArrayLike | sparse.sparray | sparse.spmatrix | Sequence[object]
type SampleWeight = ArrayLike | None

type KernelName = Literal["linear", "poly", "rbf", "sigmoid", "laplacian", "precomputed"]
type KernelArgument = KernelName | Kernel | Callable[[Any, Any], Any]
type Gamma = float | Literal["scale", "auto"]
type ClassWeight = Mapping[Any, float] | Literal["balanced"] | None
type Method = Literal["auto", "smo", "primal", "dual"]
type Seed = int | np.random.RandomState | None
