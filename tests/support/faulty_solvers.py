"""Solvers with one fault each, of the kinds that real SVM libraries have had."""

import os
import threading

import numpy as np

from svmqp import Solution, kernels
from tests.support.simple_smo import SimpleSMO

# The subclasses of SimpleSMO below, by name.
FAULTY_SOLVERS = {}
SEGMENTATION_FAULT_STATUS = 139


def register_solver(formulation="c-svc", **capabilities):
    """Return a class decorator that sets a solver's capabilities and adds it to `FAULTY_SOLVERS`."""

    def register_class(solver_class):
        solver_class.capabilities = {"formulations": [formulation], **capabilities}
        FAULTY_SOLVERS[solver_class.__name__] = solver_class
        return solver_class

    return register_class


def replace_kernel_parameters(problem, **changes):
    return problem.replace(kernel=problem.kernel.to_dict() | changes)


# Stopping rules and iteration caps


@register_solver()
class StopsAtThreeTimesTol(SimpleSMO):
    tol = 3e-3


@register_solver()
class StopsOnOrthogonalPair(SimpleSMO):
    """It mistakes a pair of orthogonal rows for convergence."""

    def select_pair(self):
        pair = super().select_pair()
        if pair and self.step_count and self.Q[pair] == 0 and self.problem.kernel.name == "linear":
            return None
        return pair


@register_solver()
class SilentCapOf100(SimpleSMO):
    max_steps = 100


@register_solver()
class SilentCapOf2000(SimpleSMO):
    max_steps = 2000


@register_solver()
class ReportedCapOf3(SimpleSMO):
    max_steps = 3

    def build_answer(self, coef, bias):
        return Solution(coef=coef, bias=bias, converged=self.step_count < self.max_steps)


# Absolute thresholds and low precision


@register_solver()
class DropsSmallSteps(SimpleSMO):
    def select_pair(self):
        pair = super().select_pair()
        if pair and self.compute_step(*pair) < 1e-7:
            return None
        return pair


@register_solver()
class SkipsSmallCurvature(SimpleSMO):
    def select_pair(self):
        pair = super().select_pair()
        if pair and 0 < self.compute_curvature(*pair) < 1e-6:
            return None
        return pair


@register_solver()
class ZeroesSmallMultipliers(SimpleSMO):
    def build_answer(self, coef, bias):
        return np.where(np.abs(coef) < 1e-6, 0, coef), bias


@register_solver()
class UndeclaredFloat32Kernel(SimpleSMO):
    max_steps = 20_000

    def compute_gram(self, problem):
        return problem.gram().astype(np.float32).astype(float)


# Hangs, crashes and non-finite numbers


@register_solver()
class CyclesOnZeroCurvature(SimpleSMO):
    def compute_step(self, i, j):
        if self.compute_curvature(i, j) == 0:
            threading.Event().wait()  # an endless loop that uses no processor time
        return super().compute_step(i, j)


@register_solver()
class CrashesOnZeroRow(SimpleSMO):
    def read_problem(self, problem):
        if not problem.X.any(axis=1).all():
            os._exit(SEGMENTATION_FAULT_STATUS)
        return problem


@register_solver()
class RaisesWhenWide(SimpleSMO):
    def compute_gram(self, problem):
        if problem.d > problem.n:
            raise IndexError("index out of range")
        return problem.gram()


@register_solver()
class RefusesSingleRowClass(SimpleSMO):
    def solve(self, problem):
        if problem.n > 2 and abs(problem.y.sum()) == problem.n - 2:
            return {"refused": "each class needs two rows"}
        return super().solve(problem)


@register_solver("one-class")
class InfiniteRhoAtNuOne(SimpleSMO):
    def compute_bias_bounds(self, group):
        if (self.z < self.upper).any():
            return super().compute_bias_bounds(group)
        return [-np.inf]


# The bias


@register_solver()
class NanBiasWithNoFreeVector(SimpleSMO):
    def compute_bias_bounds(self, group):
        return [np.nan]


@register_solver()
class ZeroBiasWithNoFreeVector(SimpleSMO):
    def compute_bias_bounds(self, group):
        return [0.0]


@register_solver()
class BiasFromEverySupportVector(SimpleSMO):
    def find_free(self):
        return self.z != 0


@register_solver()
class BiasFromSignedMultipliers(SimpleSMO):
    def find_free(self):
        return (self.z != 0) & (self.z < self.compute_box(self.problem))


@register_solver()
class BiasOffByAHundredth(SimpleSMO):
    def build_answer(self, coef, bias):
        return coef, bias + 0.01


@register_solver()
class RhoForBias(SimpleSMO):
    def build_answer(self, coef, bias):
        return coef, -bias


@register_solver("epsilon-svr")
class ZeroModelWithNoSupportVector(SimpleSMO):
    def build_answer(self, coef, bias):
        if not coef.any():
            return coef, 0.0
        return coef, bias


# Weights


@register_solver(features=["weights"])
class IgnoresWeights(SimpleSMO):
    def read_problem(self, problem):
        return problem.replace(weights=None)


@register_solver(features=["weights"])
class NormalisesWeights(SimpleSMO):
    def read_problem(self, problem):
        return problem.replace(weights=problem.weights / problem.weights.mean())


@register_solver(features=["weights"])
class TakesZeroWeightForOne(SimpleSMO):
    def read_problem(self, problem):
        return problem.replace(weights=np.where(problem.weights == 0, 1, problem.weights))


@register_solver("epsilon-svr", features=["weights"])
class WeighsOnlyOneSideOfTheTube(SimpleSMO):
    def set_up(self, problem):
        super().set_up(problem)
        self.lower[problem.n :] = -problem.C


@register_solver("one-class", features=["weights"])
class NuTimesRowsNotWeights(SimpleSMO):
    def read_problem(self, problem):
        return problem.replace(nu=min(1.0, problem.nu * problem.n / problem.weights.sum()))


@register_solver(features=["weights"])
class ShiftsRowsAfterFiltering(SimpleSMO):
    def build_answer(self, coef, bias):
        filtered_coef = coef[self.problem.weights > 0]
        return np.pad(filtered_coef, (0, len(coef) - len(filtered_coef))), bias


# Parameters


@register_solver()
class COffByOnePercent(SimpleSMO):
    def read_problem(self, problem):
        return problem.replace(C=problem.C * 0.99)


@register_solver()
class CInverted(SimpleSMO):
    def read_problem(self, problem):
        if not 0.01 < problem.C < 100:
            return problem
        return problem.replace(C=1 / problem.C)


@register_solver()
class COverRows(SimpleSMO):
    def read_problem(self, problem):
        return problem.replace(C=problem.C / problem.n)


@register_solver()
class CapsC(SimpleSMO):
    def read_problem(self, problem):
        return problem.replace(C=min(problem.C, 1e5))


@register_solver("epsilon-svr")
class SwapsCAndEpsilon(SimpleSMO):
    def read_problem(self, problem):
        return problem.replace(C=problem.epsilon or 1, epsilon=problem.C)


@register_solver("epsilon-svr")
class TakesZeroEpsilonForUnset(SimpleSMO):
    def read_problem(self, problem):
        return problem.replace(epsilon=problem.epsilon or 0.1)


@register_solver("nu-svr")
class NuSVRIgnoresC(SimpleSMO):
    def read_problem(self, problem):
        return problem.replace(C=1.0)


@register_solver("one-class")
class NuComplemented(SimpleSMO):
    def read_problem(self, problem):
        return problem.replace(nu=1 - problem.nu or 1)


@register_solver("epsilon-svr")
class WrongSignOfEpsilon(SimpleSMO):
    """The sign is wrong on one side of the tube. Negating it on both would give the same coefficients."""

    def get_epsilon(self, problem):
        return problem.epsilon * self.signs


@register_solver("nu-svc")
class NuSVCLeftUnscaled(SimpleSMO):
    def compute_model(self):
        return self.z, np.mean([self.compute_group_bias(group) for group in self.groups])


# Kernels


@register_solver()
class GammaOffByOnePercent(SimpleSMO):
    def read_problem(self, problem):
        if problem.kernel.name != "rbf":
            return problem
        return replace_kernel_parameters(problem, gamma=problem.kernel.gamma * 1.01)


@register_solver()
class GammaAsSigma(SimpleSMO):
    def read_problem(self, problem):
        if problem.kernel.name != "rbf":
            return problem
        return replace_kernel_parameters(problem, gamma=0.5 / problem.kernel.gamma**2)


@register_solver()
class DistanceNotSquared(SimpleSMO):
    def read_problem(self, problem):
        if problem.kernel.name != "rbf":
            return problem
        return problem.replace(kernel=kernels.Laplacian(problem.kernel.gamma, norm=2))


@register_solver()
class PolyWithoutCoef0(SimpleSMO):
    def read_problem(self, problem):
        if problem.kernel.name != "poly":
            return problem
        return replace_kernel_parameters(problem, coef0=0)


@register_solver()
class GammaOutsideTheSum(SimpleSMO):
    def read_problem(self, problem):
        if problem.kernel.name != "poly":
            return problem
        return replace_kernel_parameters(problem, coef0=problem.kernel.coef0 * problem.kernel.gamma)


@register_solver()
class WrongAtDegreeSeven(SimpleSMO):
    def read_problem(self, problem):
        if getattr(problem.kernel, "degree", None) != 7:
            return problem
        return replace_kernel_parameters(problem, degree=6)


@register_solver()
class UsesOnly64Features(SimpleSMO):
    def read_problem(self, problem):
        return problem.replace(X=problem.X[:, :64])


@register_solver()
class ClipsLargeFeatures(SimpleSMO):
    def read_problem(self, problem):
        return problem.replace(X=problem.X.clip(-1e4, 1e4))


@register_solver()
class RescalesFeatures(SimpleSMO):
    def read_problem(self, problem):
        return problem.replace(X=problem.X / (np.abs(problem.X).max() or 1))


# The reporting of a correct optimum


@register_solver()
class CoefWithoutLabels(SimpleSMO):
    def build_answer(self, coef, bias):
        return np.abs(coef), bias


@register_solver()
class SignsFlipped(SimpleSMO):
    def build_answer(self, coef, bias):
        return -coef, -bias


@register_solver()
class ValuesWithoutBias(SimpleSMO):
    def build_answer(self, coef, bias):
        return Solution(coef=coef, bias=bias, values=self.K @ coef)


@register_solver()
class SignedAlpha(SimpleSMO):
    def build_answer(self, coef, bias):
        return Solution(coef=coef, bias=bias, alpha=coef)


@register_solver()
class ObjectiveWithoutTheLoss(SimpleSMO):
    def build_answer(self, coef, bias):
        return Solution(coef=coef, bias=bias, objective=coef @ self.K @ coef / 2)


@register_solver(kernels=["linear"])
class WInReverseOrder(SimpleSMO):
    def build_answer(self, coef, bias):
        return Solution(coef=coef, bias=bias, w=(coef @ self.problem.X)[::-1])


@register_solver("epsilon-svr")
class SwapsAlphaAndAlphaHat(SimpleSMO):
    def build_answer(self, coef, bias):
        return Solution(coef=coef, bias=bias, alpha=coef.clip(0), alpha_hat=(-coef).clip(0))


@register_solver()
class ExportsFourDecimals(SimpleSMO):
    def build_answer(self, coef, bias):
        return coef.round(4), round(bias, 4)


# The working set, the step and the caches


@register_solver()
class NeverPicksTheLastRow(SimpleSMO):
    def find_movable(self):
        is_selectable = np.arange(len(self.z)) < max(2, len(self.z) - 1)
        return [mask & is_selectable for mask in super().find_movable()]


@register_solver()
class NeverUnshrinks(SimpleSMO):
    """After 200 steps it removes the variables at their bounds from the working set permanently."""

    def find_movable(self):
        if self.step_count < 200:
            return super().find_movable()
        if self.step_count == 200:
            self.is_active = self.find_free()
        return [mask & self.is_active for mask in super().find_movable()]


@register_solver()
class UsesOnlyTheFirstThousandRows(SimpleSMO):
    def compute_box(self, problem):
        return np.where(np.arange(problem.n) < 1000, super().compute_box(problem), 0)


@register_solver()
class ClipsOnlyOneOfThePair(SimpleSMO):
    max_steps = 1000

    def compute_max_step(self, i, j):
        return self.upper[i] - self.z[i]


@register_solver()
class SkipsZeroCurvature(SimpleSMO):
    def select_pair(self):
        pair = super().select_pair()
        if pair and self.compute_curvature(*pair) <= 0:
            return None
        return pair


@register_solver()
class StaleErrorCache(SimpleSMO):
    max_steps = 1000

    def update_gradient(self, i, j, step):
        is_updated = self.z != 0
        is_updated[[i, j]] = True
        self.gradient -= step * (self.Q[i] - self.Q[j]) * is_updated


@register_solver(features=["sparse"])
class SparsePathDropsNegatives(SimpleSMO):
    def read_problem(self, problem):
        if isinstance(problem.X, np.ndarray):
            return problem
        return problem.replace(X=problem.X.toarray().clip(0))


# State between calls


@register_solver()
class KernelCacheKeyedByRows(SimpleSMO):
    """The key of its cache omits the parameters of the kernel."""

    cache_key = None

    def compute_gram(self, problem):
        cache_key = (problem.X.tobytes(), problem.X.shape, problem.kernel.name)
        if cache_key != self.cache_key:
            self.cache_key = cache_key
            self.cached_gram = problem.gram()
        return self.cached_gram


@register_solver()
class WrongOnTheHundredthCall(SimpleSMO):
    call_count = 0

    def build_answer(self, coef, bias):
        self.call_count += 1
        if self.call_count == 100:
            return coef * 1.5, bias
        return coef, bias


# Infeasible problems


@register_solver("nu-svc")
class AcceptsAnInfeasibleNu(SimpleSMO):
    def read_problem(self, problem):
        max_nu = 2 * min((problem.y == sign).mean() for sign in (-1, 1))
        if problem.nu <= max_nu:
            return problem
        return problem.replace(nu=0.99 * max_nu)


@register_solver(features=["hard-margin"])
class HardMarginAsALargeC(SimpleSMO):
    def read_problem(self, problem):
        if not problem.is_hard:
            return problem
        return problem.replace(C=1e12)
