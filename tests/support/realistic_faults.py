"""Solvers whose one fault does not show on toy problems.

Each fault needs a large problem, rare kernel values, many classes, or a refit or pickling. The estimators
extend scikit-learn's. They accept no sample weights, which excludes scikit-learn's fault on rows of weight 0.
"""

import numpy as np
from scipy import sparse
from sklearn.svm import SVC, SVR

import svmqp
from svmqp import Solution

# For each name, a function or a class that returns the solver when it is called without arguments.
REALISTIC_FAULTS = {}
# The options of `verify_solver` for the faults that a default run does not find.
REQUIRED_RUN_OPTIONS = {"IndexOverflowsAt46341Rows": {"max_rows": 50_000}}
MAX_GRAM_ROWS = 500


def register_function(name, formulation="c-svc", **capabilities):
    """Return a decorator that adds a solver function to `REALISTIC_FAULTS`."""
    declare_solver = svmqp.solver(name=name, formulations=[formulation], **capabilities)

    def register_solver(function):
        REALISTIC_FAULTS[name] = lambda: declare_solver(function)
        return function

    return register_solver


def register_estimator(estimator_class):
    REALISTIC_FAULTS[estimator_class.__name__] = estimator_class
    return estimator_class


def solve_correctly(problem):
    return svmqp.smo.solve(problem).replace(w=None, objective=None)


def solve_modified_problem(problem, **changes):
    """Return (coef, bias) for `problem` with `changes`."""
    solution = solve_correctly(problem.replace(**changes))
    return solution.coef, solution.bias


def solve_first_rows(problem, row_count):
    solution = solve_correctly(problem.select_rows(slice(row_count)))
    return np.pad(solution.coef, (0, problem.n - len(solution.coef))), solution.bias


def solve_with_modified_rbf(problem, modify_gram):
    """Apply `modify_gram` to the RBF kernel, unless the Gram matrix would be too large."""
    if problem.kernel.name != "rbf" or problem.n > MAX_GRAM_ROWS:
        return solve_correctly(problem)
    return solve_modified_problem(problem, X=modify_gram(problem.gram()), kernel="precomputed")


def solve_with_modified_columns(problem, modify_columns):
    """Apply `modify_columns` to the column indices of a sparse X."""
    X = problem.X
    if not sparse.issparse(X):
        return solve_correctly(problem)
    rows, columns = X.tocoo().coords
    return solve_modified_problem(
        problem, X=sparse.csr_array((X.data, (rows, modify_columns(columns))), X.shape)
    )


@register_function("WrongAbove3200Rows")
def solve_first_3200_rows(problem):
    return solve_first_rows(problem, 3200)


@register_function("RegressionWrongAbove4096Rows", "epsilon-svr")
def solve_first_4096_rows(problem):
    return solve_first_rows(problem, 4096)


@register_function("IndexOverflowsAt46341Rows")
def solve_with_32_bit_gram_index(problem):
    solution = solve_correctly(problem)
    if problem.n**2 < 2**31:
        return solution
    return solution.coef, solution.bias + 0.5


@register_function("IgnoresWeightsAbove2048Rows", features=["weights"])
def solve_large_problem_unweighted(problem):
    if problem.n > 2048:
        problem = problem.replace(weights=None)
    solution = solve_correctly(problem)
    return solution.coef, solution.bias


@register_function("HoldsOnly256FreeVectors")
def solve_with_limited_free_vectors(problem):
    solution = solve_correctly(problem)
    free_count = np.count_nonzero((solution.coef != 0) & (np.abs(solution.coef) < problem.C))
    if free_count > 256:
        return solution.coef, solution.bias + 0.1
    return solution.coef, solution.bias


@register_function("SixteenBitColumnIndex", features=["sparse"])
def solve_with_wrapped_column_index(problem):
    return solve_with_modified_columns(problem, lambda columns: columns % 2**16)


@register_function("ColumnIndexStopsAt32767", features=["sparse"])
def solve_with_saturated_column_index(problem):
    return solve_with_modified_columns(problem, lambda columns: np.minimum(columns, 2**15 - 1))


@register_function("SixteenBitCountOfValues", features=["sparse"])
def solve_with_16_bit_value_count(problem):
    X = problem.X
    if not sparse.issparse(X) or X.nnz < 2**16:
        return solve_correctly(problem)
    values = np.where(np.arange(X.nnz) < 2**16, X.data, 0)
    return solve_modified_problem(problem, X=sparse.csr_array((values, X.indices, X.indptr), X.shape))


@register_function("AbsoluteCoef0")
def solve_with_absolute_coef0(problem):
    kernel = problem.kernel.to_dict()
    if "coef0" in kernel:
        kernel["coef0"] = abs(kernel["coef0"])
    return solve_modified_problem(problem, kernel=kernel)


@register_function("RbfFloored")
def solve_with_floored_rbf(problem):
    return solve_with_modified_rbf(problem, lambda K: np.maximum(K, np.exp(-10)))


@register_function("RbfCutOff", "epsilon-svr", precision="float32-kernel")
def solve_with_truncated_rbf(problem):
    return solve_with_modified_rbf(problem, lambda K: np.where(K > 1e-4, K, 0))


@register_function("RbfExponentWrapsAround")
def solve_with_wrapped_rbf_exponent(problem):
    return solve_with_modified_rbf(problem, lambda K: np.where((K < 1e-308) & (K > 0), 0.3, K))


@register_function("ValuesOfZeroAfterRow4096")
def solve_with_truncated_values(problem):
    solution = solve_correctly(problem)
    values = np.where(np.arange(problem.n) < 4096, solution.decision_function(problem), 0)
    return Solution(coef=solution.coef, bias=solution.bias, values=values)


class UnweightedSVC(SVC):
    def fit(self, X, y):
        return super().fit(X, y)


class UnweightedSVR(SVR):
    def fit(self, X, y):
        return super().fit(X, y)


@register_estimator
class IgnoresARefit(UnweightedSVC):
    def fit(self, X, y):
        if hasattr(self, "support_"):
            return self
        return super().fit(X, y)


@register_estimator
class RefitKeepsTheFirstC(UnweightedSVR):
    def fit(self, X, y):
        if not hasattr(self, "_first_C"):
            self._first_C = self.C
        self.C = self._first_C
        return super().fit(X, y)


@register_estimator
class PicklingLosesTheBias(UnweightedSVC):
    def __getstate__(self):
        state = super().__getstate__()
        return state | {name: 0 * value for name, value in state.items() if name.endswith("intercept_")}


@register_estimator
class WrongLabelsFromFiveClasses(UnweightedSVC):
    def predict(self, X):
        return self.classes_[np.searchsorted(self.classes_, super().predict(X)) % 4]


@register_estimator
class WrongLabelsFromNineClasses(UnweightedSVC):
    def predict(self, X):
        return self.classes_[np.searchsorted(self.classes_, super().predict(X)) % 8]


@register_estimator
class PredictsZeroAfterRow4096(UnweightedSVC):
    def decision_function(self, X):
        values = super().decision_function(X)
        values[4096:] = 0
        return values


@register_estimator
class OneRowLosesTheBias(UnweightedSVR):
    def predict(self, X):
        if X.shape[0] == 1:
            return super().predict(X) - self.intercept_
        return super().predict(X)
