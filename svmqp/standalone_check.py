"""Recheck an svmqp certificate with nothing but Python's standard library. Copy this file anywhere.

    python standalone_check.py CERTIFICATE.json

It prints "proved" and exits 0, or "not proved here" and exits 1. Every number is an exact fraction.
The argument is weak duality: the dual objective at a feasible β is at most the optimum, and the primal
objective at any w and b is at least the optimum. Here f(x) = Σ β_j K(x_j, x) + b.

This file must keep running on Python 3.8.
"""

from __future__ import annotations

import json
import math
import re
import sys
from fractions import Fraction
from typing import Any, NamedTuple

ZERO = Fraction(0)
MAX_ROWS = 1000
MAX_ENTRIES = 10**6
MAX_ELIMINATION_ROWS = 80
MAX_DEGREE = 100
MAX_WITNESS_BITS = 16384
EXACT_WITNESS_BITS = 1024  # the precision of irrational kernel values, for a witness with "bits": 0
GUARD_BITS = 200
SHIFT_BISECTION_STEPS = 60
# The parameters that each formulation and each kernel must have.
FORMULATION_PARAMETERS = {
    "c-svc": "C",
    "epsilon-svr": "C epsilon",
    "nu-svc": "nu",
    "nu-svr": "C nu",
    "one-class": "nu",
}
KERNEL_PARAMETERS = {
    "linear": "",
    "poly": "gamma coef0 degree",
    "rbf": "gamma",
    "laplacian": "gamma norm",
    "precomputed": "",
}


class NotProved(Exception):
    """This checker cannot confirm the certificate. The message gives the reason."""


class Ball(NamedTuple):
    """A number within `radius` of `midpoint`."""

    midpoint: Fraction
    radius: Fraction = ZERO


def require(condition: Any, reason: str) -> None:
    if not condition:
        raise NotProved(reason)


def parse_number(value: Any) -> Fraction:
    """A JSON number means its binary64 value, and a string is an exact ratio."""
    if isinstance(value, str):
        require(re.fullmatch(r"-?[0-9]+(/[0-9]+)?", value), f"{value[:20]!r} is not a finite number")
        return Fraction(value)
    require(type(value) in (int, float) and float(value) == value, "a number is not a binary64 value")
    return Fraction(value)


def parse_numbers(values: Any, length: int) -> list[Fraction]:
    require(isinstance(values, list) and len(values) == length, f"expected a list of {length} numbers")
    return [parse_number(value) for value in values]


def parse_matrix(X: Any) -> list[list[Fraction]]:
    """Parse a list of rows, or a sparse matrix in CSR form."""
    is_sparse = isinstance(X, dict)
    row_count, column_count = X["shape"] if is_sparse else (len(X), len(X[0]))
    require(0 < row_count <= MAX_ROWS, f"X must have 1 to {MAX_ROWS} rows; got {row_count}")
    require(0 < row_count * column_count <= MAX_ENTRIES, f"X must have 1 to {MAX_ENTRIES} entries")
    if not is_sparse:
        return [parse_numbers(row, column_count) for row in X]
    indptr = X["indptr"]
    require(indptr == sorted(indptr) and indptr[0] == 0, "the indptr of X must start at 0 and not decrease")
    matrix = [[ZERO] * column_count for _ in range(row_count)]
    for i, row in enumerate(matrix):
        for index in range(indptr[i], indptr[i + 1]):
            column = X["indices"][index]
            require(column >= 0 and not row[column], "a column index of X is negative or repeated")
            row[column] = parse_number(X["data"][index])
    return matrix


def compute_dot(left: Any, right: Any) -> Fraction:
    return sum((entry * right[i] for i, entry in enumerate(left) if entry), ZERO)


def enclose_negative_exp(x: Fraction, bits: int) -> Ball:
    """Enclose e^−x for x >= 0: the Taylor series at x/2^k <= ½ in fixed-point integers, squared k times."""
    if x == 0:
        return Ball(Fraction(1))
    if x > bits:
        return Ball(ZERO, Fraction(1, 2**bits))
    halving_count = int(x).bit_length() + 1
    one = 1 << (bits + halving_count + 20)
    reduced_x = int(x * one / 2**halving_count)
    term = one
    total = 0
    term_count = 0
    while term:
        total += (-1) ** term_count * term
        term_count += 1
        term = term * reduced_x // (one * term_count)
    error = 4 * term_count + 8  # truncation changes each term by less than 4
    low = total - error
    high = total + error
    for _ in range(halving_count):
        low = low * low // one
        high = high * high // one + 1
    return Ball(Fraction(high + low, 2 * one), Fraction(high - low, 2 * one))


def validate_kernel(kernel: Any) -> None:
    name = kernel["name"]
    degree = kernel.get("degree", 1)
    is_supported = name in KERNEL_PARAMETERS and kernel.get("norm", 1) == 1
    require(is_supported, f"this checker has no formula for this {name} kernel")
    require(set(kernel) == {"name", *KERNEL_PARAMETERS[name].split()}, "the kernel has the wrong parameters")
    require(parse_number(kernel.get("gamma", 1)) > 0, f"gamma must be positive; got {kernel.get('gamma')}")
    require(
        type(degree) is int and 0 <= degree <= MAX_DEGREE,
        f"degree must be an integer from 0 to {MAX_DEGREE}; got {degree!r}",
    )


def enclose_kernel_value(kernel: Any, x: list[Fraction], z: list[Fraction], bits: int) -> Ball:
    gamma = parse_number(kernel.get("gamma", 1))
    if kernel["name"] in ("rbf", "laplacian"):
        power = 2 if kernel["name"] == "rbf" else 1
        return enclose_negative_exp(gamma * sum(abs(x_i - z[i]) ** power for i, x_i in enumerate(x)), bits)
    return Ball((gamma * compute_dot(x, z) + parse_number(kernel.get("coef0", 0))) ** kernel.get("degree", 1))


def enclose_gram(kernel: Any, X: list[list[Fraction]], bits: int) -> list[list[Ball]]:
    rows = range(len(X))
    if kernel["name"] == "precomputed":
        require([[row[i] for row in X] for i in rows] == X, "the Gram matrix is not symmetric")
        return [[Ball(entry) for entry in row] for row in X]
    lower_triangle = [[enclose_kernel_value(kernel, X[i], z, bits) for z in X[: i + 1]] for i in rows]
    return [[lower_triangle[max(i, j)][min(i, j)] for j in rows] for i in rows]


class ExactProblem:
    """The problem in fractions. Row i has the cost c_i = C·weight_i, and `nu_cost_sum` is ν Σc."""

    def __init__(self, document: Any, bits: int) -> None:
        self.formulation = document["formulation"]
        has_loss_and_bias_options = self.formulation in ("c-svc", "epsilon-svr")
        required_keys = set(FORMULATION_PARAMETERS[self.formulation].split())
        allowed_keys = {"version", "formulation", "kernel", "X", "y", "weights", *required_keys}
        if has_loss_and_bias_options:
            allowed_keys |= {"loss", "bias", "bias_scale"}
        require(required_keys <= set(document) <= allowed_keys, "the problem has missing or unknown keys")
        require(document.get("version", 1) == 1, "the problem's version is not 1")

        self.X = parse_matrix(document["X"])
        n = len(self.X)
        self.rows = range(n)
        self.kernel = document["kernel"]
        validate_kernel(self.kernel)
        coef0 = parse_number(self.kernel.get("coef0", 0))
        self.is_psd_by_formula = self.kernel["name"] != "precomputed" and coef0 >= 0

        self.is_hard = has_loss_and_bias_options and document["C"] == "inf"
        self.loss = document.get("loss", "linear")
        self.bias = document.get("bias", "free")
        self.bias_scale = parse_number(document.get("bias_scale", 1))
        self.epsilon = parse_number(document.get("epsilon", 0))
        C = parse_number(1 if self.is_hard else document.get("C", 1))
        nu = parse_number(document.get("nu", 1))
        self.costs = [C * weight for weight in parse_numbers(document.get("weights", [1] * n), n)]
        require(C > 0 and self.bias_scale > 0, "C and bias_scale must be positive")
        require(min(self.epsilon, *self.costs) >= 0, "epsilon and the weights must not be negative")
        require(0 < nu <= 1, f"nu must be above 0 and at most 1; got {document.get('nu')}")
        require(self.loss in ("linear", "squared"), f"loss must be linear or squared; got {self.loss!r}")
        require(
            self.bias in ("free", "none", "penalised"),
            f"bias must be free, none or penalised; got {self.bias!r}",
        )
        self.has_box = self.loss == "linear" and not self.is_hard
        self.nu_cost_sum = nu * sum(self.costs)
        self.beta_sum = self.nu_cost_sum if self.formulation == "one-class" else ZERO  # with a free bias

        y = document.get("y")
        if self.formulation.endswith("svc"):
            require(len(set(y)) == 2, "y must hold two classes")
            y = [1 if label == max(y) else -1 for label in y]
        elif self.formulation == "one-class":
            y = [1] * n
        self.y = parse_numbers(y, n)
        is_regression = self.formulation.endswith("svr")
        self.may_be_positive = [self.costs[i] > 0 and (is_regression or self.y[i] > 0) for i in self.rows]
        self.may_be_negative = [self.costs[i] > 0 and (is_regression or self.y[i] < 0) for i in self.rows]
        self.has_rho = self.formulation in ("nu-svc", "one-class")
        self.targets = [ZERO] * n if self.has_rho else self.y
        self.K = enclose_gram(self.kernel, self.X, bits)

    def multiply_gram(self, beta: list[Fraction]) -> tuple[list[Ball], Fraction]:
        """Return an enclosure of Kβ, and an upper bound on βᵀKβ."""
        magnitudes = [abs(beta_i) for beta_i in beta]
        values = []
        for row in self.K:
            midpoint = compute_dot(beta, [entry.midpoint for entry in row])
            radius = compute_dot(magnitudes, [entry.radius for entry in row])
            values.append(Ball(midpoint, radius))
        terms = (beta[i] * value.midpoint + magnitudes[i] * value.radius for i, value in enumerate(values))
        return values, sum(terms, ZERO)

    def has_feasible_signs(self, beta: list[Fraction]) -> bool:
        return all(
            (beta_i <= 0 or self.may_be_positive[i]) and (beta_i >= 0 or self.may_be_negative[i])
            for i, beta_i in enumerate(beta)
        )

    def sum_linear_terms(self, beta: list[Fraction]) -> Fraction:
        """Return t·β − ε‖β‖₁."""
        return compute_dot(beta, self.targets) - self.epsilon * sum(map(abs, beta))


def adjust_sum(values: list[Fraction], limits: list[Fraction], total: Any) -> list[Fraction]:
    """Move `values` proportionally towards 0, or towards `limits`, until they sum to `total`."""
    current_sum = sum(values)
    capacity = sum(limits) - current_sum
    if current_sum > total:
        return [value * total / current_sum for value in values]
    if current_sum < total and capacity:
        return [
            value + (limits[i] - value) * (total - current_sum) / capacity for i, value in enumerate(values)
        ]
    return values


def repair_coef(problem: ExactProblem, coef: list[Fraction]) -> list[Fraction]:
    """Return the feasible β that `coef` represents: clip `coef`, then adjust the sum of each sign."""
    positive_limits = [problem.costs[i] * problem.may_be_positive[i] for i in problem.rows]
    negative_limits = [problem.costs[i] * problem.may_be_negative[i] for i in problem.rows]
    positive = [max(coef[i], ZERO) * problem.may_be_positive[i] for i in problem.rows]
    negative = [max(-coef[i], ZERO) * problem.may_be_negative[i] for i in problem.rows]
    if problem.has_box:
        positive = list(map(min, positive, positive_limits))
        negative = list(map(min, negative, negative_limits))
    if problem.formulation == "one-class":
        positive = adjust_sum(positive, positive_limits, problem.nu_cost_sum)
    elif problem.bias == "free":
        total = min(sum(positive), sum(negative))
        if problem.formulation == "nu-svc":
            total = problem.nu_cost_sum / 2
        elif problem.formulation == "nu-svr":
            total = min(total, problem.nu_cost_sum / 2)
        positive = adjust_sum(positive, positive_limits, total)
        negative = adjust_sum(negative, negative_limits, total)
    return [positive[i] - negative[i] for i in problem.rows]


def compute_lower_bound(problem: ExactProblem, beta: list[Fraction]) -> Fraction:
    """Return the dual objective. Feasibility is tested here, so `repair_coef` need not be trusted."""
    beta_sum = sum(beta)
    l1_norm = sum(map(abs, beta))
    require(
        problem.has_feasible_signs(beta)
        and (not problem.has_box or all(abs(beta[i]) <= problem.costs[i] for i in problem.rows))
        and (problem.bias != "free" or beta_sum == problem.beta_sum)
        and (problem.formulation != "nu-svc" or l1_norm == problem.nu_cost_sum)
        and (problem.formulation != "nu-svr" or l1_norm <= problem.nu_cost_sum),
        "the witness gives no feasible multipliers",
    )
    dual_objective = problem.sum_linear_terms(beta) - problem.multiply_gram(beta)[1] / 2
    if problem.bias == "penalised":
        dual_objective -= (problem.bias_scale * beta_sum) ** 2 / 2
    if problem.loss == "squared" and not problem.is_hard:
        dual_objective -= sum(
            beta_i * beta_i / (4 * problem.costs[i]) for i, beta_i in enumerate(beta) if beta_i
        )
    if problem.has_rho:
        return dual_objective
    return max(dual_objective, ZERO)  # β = 0 is feasible too


class PrimalPoint:
    """The witness's w and b, and its "level", which is ρ in nu-SVC and ε in nu-SVR.

    `is_balanced` says that Σβ is exactly what a free bias requires. Then v − β sums to 0 for each feasible v,
    and the bounds need K to be semidefinite on such vectors only.
    """

    def __init__(
        self, problem: ExactProblem, beta: list[Fraction], witness: Any, is_balanced: bool = False
    ) -> None:
        self.problem = problem
        self.beta = beta
        self.is_balanced = is_balanced
        scale = parse_number(witness["scale"])
        bias = parse_number(witness["bias"]) * scale
        rho_or_epsilon = max(parse_number(witness["level"]), ZERO)
        require(problem.bias != "none" or bias == 0, "the problem has no bias, but the witness's is not 0")
        if "w" in witness:
            require(problem.kernel["name"] == "linear", "the witness has w, which requires the linear kernel")
            w = [entry * scale for entry in parse_numbers(witness["w"], len(problem.X[0]))]
            values = [Ball(compute_dot(x, w)) for x in problem.X]
            norm_squared = compute_dot(w, w)
        else:
            values, norm_squared = problem.multiply_gram(beta)

        self.objective_without_loss = norm_squared / 2
        self.epsilon = problem.epsilon
        targets = problem.targets
        if problem.bias == "penalised":
            self.objective_without_loss += (bias / problem.bias_scale) ** 2 / 2
        if problem.formulation == "one-class":
            self.objective_without_loss += problem.nu_cost_sum * bias
        elif problem.formulation == "nu-svc":
            self.objective_without_loss -= problem.nu_cost_sum * rho_or_epsilon * scale
            targets = [rho_or_epsilon * scale * label for label in problem.y]
        elif problem.formulation == "nu-svr":
            self.objective_without_loss += problem.nu_cost_sum * rho_or_epsilon
            self.epsilon = rho_or_epsilon
        self.residuals = [
            Ball(targets[i] - value.midpoint - bias, value.radius) for i, value in enumerate(values)
        ]

    def bound_violation(self, i: int, offset: Fraction = ZERO) -> Fraction:
        """Bound the signed distance of row i, of positive cost, outside its tube or inside its margin."""
        residual, radius = self.residuals[i]
        violations = []
        if self.problem.may_be_positive[i]:
            violations.append(residual - offset)
        if self.problem.may_be_negative[i]:
            violations.append(offset - residual)
        return max(violations) + radius - self.epsilon

    def compute_upper_bound(self, shift: Fraction) -> Fraction | float:
        """Bound the optimum, provided that K + shift·I is semidefinite.

        With a shift, the optimum is the dual's global maximum. For any feasible multipliers v, adding the
        nonnegative term ½ (v − β)ᵀ(K + shift·I)(v − β) to the dual objective cancels vᵀKv. The result is a
        sum over the rows, which are maximised separately. Without a shift, each row's maximum is its loss.
        """
        problem = self.problem
        if problem.is_hard:
            return self.bound_hard_objective(shift)
        upper_bound = self.objective_without_loss
        for i in problem.rows:
            cost = problem.costs[i]
            beta_i = self.beta[i]
            if problem.has_box or not cost:
                residual, radius = self.residuals[i]
                endpoints = (ZERO, cost * problem.may_be_positive[i], -cost * problem.may_be_negative[i])
                upper_bound += max(
                    endpoint * residual
                    + abs(endpoint) * (radius - self.epsilon)
                    + shift * (endpoint - beta_i) ** 2 / 2
                    for endpoint in endpoints
                )
            elif 2 * cost * shift < 1:
                slack = max(self.bound_violation(i, shift * beta_i), ZERO)
                upper_bound += cost * slack**2 / (1 - 2 * cost * shift) + shift * beta_i * beta_i / 2
            else:
                return math.inf
        may_be_positive = self.is_balanced and problem.formulation == "one-class"  # βᵀKβ may be negative
        if problem.has_rho and not shift and not may_be_positive:
            return min(upper_bound, ZERO)  # w = 0 and ρ = 0 is feasible, with objective 0
        return upper_bound

    def bound_hard_objective(self, shift: Fraction) -> Fraction | float:
        max_violation = max(self.bound_violation(i) for i in self.problem.rows if self.problem.costs[i])
        if shift:
            return math.inf
        if self.problem.formulation == "c-svc" and max_violation < 1:
            # Dividing w and b by the smallest margin makes them feasible.
            return self.objective_without_loss / (1 - max_violation) ** 2
        if self.problem.formulation == "epsilon-svr" and max_violation <= 0:
            return self.objective_without_loss
        return math.inf


def is_semidefinite(problem: ExactProblem, rows: list[int], shift: Fraction, is_conditional: bool) -> bool:
    """Decide by exact elimination whether K + shift·I is semidefinite on `rows`. K must be rational.

    With `is_conditional`, only on the vectors that sum to 0.
    """
    require(len(rows) <= MAX_ELIMINATION_ROWS, "the Gram matrix is too large to prove positive semidefinite")
    matrix = [[problem.K[i][j].midpoint + shift * (i == j) for j in rows] for i in rows]
    if is_conditional:  # in the basis e_i − e_0
        first = matrix[0]
        matrix = [[row[j] - row[0] - first[j] + first[0] for j in range(1, len(rows))] for row in matrix[1:]]
    block = [row[i:] for i, row in enumerate(matrix)]  # each row starts at the diagonal
    while block:
        (pivot, *row), *block = block
        if pivot < 0 or (pivot == 0 and any(row)):
            return False
        for i, factor in enumerate(entry / (pivot or 1) for entry in row):
            block[i] = [entry - factor * row[i + j] for j, entry in enumerate(block[i])]
    return True


def check_upper_bound(problem: ExactProblem, primal: PrimalPoint, upper: Fraction) -> None:
    """Require `upper`, and K + shift·I semidefinite at the largest shift that `upper` allows."""
    require(primal.compute_upper_bound(ZERO) <= upper, "the witness does not prove the claimed upper bound")
    if problem.is_psd_by_formula:
        return
    rows = [i for i in problem.rows if problem.costs[i] or primal.beta[i]]
    shift = ZERO
    step = max(abs(problem.K[i][j].midpoint) for i in rows for j in rows) / 2**16  # covers float32
    for _ in range(SHIFT_BISECTION_STEPS):
        if primal.compute_upper_bound(shift + step) <= upper:
            shift += step
        step /= 2
    is_convex = is_semidefinite(problem, rows, shift, is_conditional=primal.is_balanced)
    require(is_convex, "the Gram matrix is not positive semidefinite")


def balance_witness(problem: ExactProblem, beta: list[Fraction], witness: Any) -> PrimalPoint:
    """Correct Σβ on the one row of positive cost that gives the smallest upper bound."""
    rows = [i for i in problem.rows if problem.costs[i]]
    require(len(rows) <= MAX_ELIMINATION_ROWS, "the Gram matrix is too large to prove positive semidefinite")
    excess = sum(beta) - problem.beta_sum
    points = (
        PrimalPoint(problem, [beta[i] - excess * (i == row) for i in problem.rows], witness, is_balanced=True)
        for row in rows
    )
    return min(points, key=lambda point: point.compute_upper_bound(ZERO))


def check_infeasibility(problem: ExactProblem, witness: Any) -> None:
    if "ray" not in witness:
        positive_cost = compute_dot(problem.may_be_positive, problem.costs)
        negative_cost = compute_dot(problem.may_be_negative, problem.costs)
        is_nu_too_large = problem.nu_cost_sum > 2 * min(positive_cost, negative_cost)
        require(
            problem.formulation == "nu-svc" and is_nu_too_large,
            "a witness without a ray requires nu-svc with nu > 2 * smaller class weight / total weight",
        )
        return
    # A feasible f has Σ ray·f >= t·ray − ε‖ray‖₁ > 0. But Σ ray·f is 0 if K·ray = 0 and Σ ray = 0.
    ray = parse_numbers(witness["ray"], len(problem.X))
    merged_ray = [ZERO] * len(problem.X)
    for i in problem.rows:  # equal rows then cancel exactly, even where kernel values are irrational
        merged_ray[problem.X.index(problem.X[i])] += ray[i]
    require(
        problem.is_hard
        and problem.has_feasible_signs(ray)
        and (problem.bias == "none" or sum(ray) == 0)
        and problem.sum_linear_terms(ray) > 0
        and all(value == Ball(ZERO, ZERO) for value in problem.multiply_gram(merged_ray)[0]),
        "the ray does not prove that the problem is infeasible",
    )


def check_bounds(problem: ExactProblem, certificate: Any) -> None:
    witness = certificate["witness"]
    gap = parse_number(certificate["gap"])
    claims = [certificate, certificate.get("precise", certificate)]
    lower = max(parse_number(claim["lower"]) for claim in claims)
    upper = min(parse_number(claim["upper"]) for claim in claims)
    require(0 <= gap < 1, f"gap must be at least 0 and below 1; got {certificate['gap']}")
    require(upper - lower <= gap * max(abs(lower), abs(upper)), "the bounds are not within the gap")
    status = "degenerate" if problem.formulation == "nu-svc" and lower >= 0 else "optimal"
    require(certificate["status"] == status, f"the bounds imply the status {status}")
    scale = parse_number(witness["scale"])
    require(scale > 0, f"the witness's scale must be positive; got {witness['scale']}")
    beta = [entry * scale for entry in parse_numbers(witness["coef"], len(problem.X))]
    dual_objective = compute_lower_bound(problem, repair_coef(problem, beta))
    require(lower <= dual_objective, "the witness's dual objective is below the claimed lower bound")
    try:
        check_upper_bound(problem, PrimalPoint(problem, beta, witness), upper)
    except NotProved:
        if problem.is_psd_by_formula or problem.bias != "free":
            raise
        check_upper_bound(problem, balance_witness(problem, beta, witness), upper)


def check(certificate: Any) -> None:
    """Raise NotProved unless the witness proves every claim of `certificate`, a parsed JSON document."""
    try:
        is_readable = certificate["format"] == "svmqp-certificate" and certificate["version"] in (1, 2)
        require(is_readable, "the document is not an svmqp certificate of version 1 or 2")
        status = certificate["status"]
        witness = certificate["witness"]
        require(status in ("optimal", "degenerate", "infeasible"), f"the status is {status!r}")
        witness_bits = int(witness.get("bits", 53) or EXACT_WITNESS_BITS)
        bits = min(max(witness_bits, 53), MAX_WITNESS_BITS) + GUARD_BITS
        problem = ExactProblem(certificate["problem"], bits)
        if status == "infeasible":
            has_bounds = {"lower", "upper", "precise"} & set(certificate)
            require(not has_bounds, "the status is infeasible, but the certificate has bounds")
            check_infeasibility(problem, witness)
        else:
            check_bounds(problem, certificate)
    except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError, RecursionError) as error:
        raise NotProved(f"the certificate is malformed ({error!r})") from None


def main(path: str) -> int:
    if hasattr(sys, "set_int_max_str_digits"):  # an exact witness can have very long integers
        sys.set_int_max_str_digits(0)
    try:
        with open(path, encoding="utf-8-sig") as file:
            certificate = json.load(file)
        check(certificate)
    except (NotProved, OSError, ValueError, RecursionError) as reason:
        print(f"not proved here: {reason!s}".encode("ascii", "backslashreplace").decode())
        return 1
    message = f"proved: {certificate['status']}"
    if "lower" in certificate:
        message += f", with {certificate['lower']} <= optimum <= {certificate['upper']}"
    print(message)
    return 0


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: python standalone_check.py CERTIFICATE.json")
    sys.exit(main(sys.argv[1]))
