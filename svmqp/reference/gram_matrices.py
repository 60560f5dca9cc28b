"""The Gram matrix for crossover in each of its number fields, evaluated by the proof's routines."""

from typing import Any

import numpy as np

from svmqp import kernels
from svmqp.core import Problem
from svmqp.proof import EXACT, feature_map, formulas, products
from svmqp.proof.arithmetic import DOUBLE_DOUBLE_COEFFICIENTS
from svmqp.proof.interval import to_rationals
from svmqp.reference.crossover.fields import DoubleDoubleField, MultiprecisionField, get_midpoints
from svmqp.reference.crossover.standard_form import GramMatrix


def build_exact_gram(problem: Problem) -> GramMatrix:
    """Return the rational Gram matrix or, for an irrational kernel, a matrix whose null space is in K's."""
    if formulas.is_rational(problem):
        return PreciseGram(problem, EXACT)
    return DuplicateRowGram(problem)


class FloatGram:
    """Blocks in float64, and products from the compiled loops at `bits`."""

    def __init__(self, problem: Problem, bits: int) -> None:
        self._problem = problem
        self._bits = bits

    def compute_block(self, rows: np.ndarray) -> np.ndarray:
        return self._problem.gram(rows, rows)

    def multiply(self, coef: np.ndarray) -> np.ndarray:
        problem = self._problem
        if self._bits != DOUBLE_DOUBLE_COEFFICIENTS:
            return products.compute_coef_products(problem, coef, self._bits).values.get_midpoint()
        values = products.enclose_expansion(
            problem, to_rationals(coef), problem.X, DOUBLE_DOUBLE_COEFFICIENTS
        )[0]
        return DoubleDoubleField().convert((values.lo + values.hi) / 2)


class PreciseGram:
    """Entries at `bits`, or exact. Columns are cached, because crossover reuses those of the support."""

    def __init__(self, problem: Problem, bits: int) -> None:
        self._problem = problem
        self._bits = bits
        self._arithmetic = products.select_arithmetic(problem, bits)[0]
        self._column_cache: dict[int, np.ndarray] = {}
        feature_count: int | None = problem.d
        if not isinstance(problem.kernel, kernels.Linear):
            feature_count = feature_map.count_monomials(problem.kernel, problem.X)
        # With few features, a product through w is cheaper than evaluating and caching columns.
        self._multiplies_through_w = bool(feature_count and problem.n > 4 * feature_count + 100)

    def compute_block(self, rows: np.ndarray) -> np.ndarray:
        if self._multiplies_through_w:
            return self._evaluate_entries(rows, rows)
        return self._get_columns(rows)[rows]

    def multiply(self, coef: np.ndarray) -> np.ndarray:
        support = np.flatnonzero(coef != 0)
        if not len(support):
            return coef
        if not self._multiplies_through_w:
            return self._get_columns(support) @ coef[support]
        all_rows = np.arange(self._problem.n)
        values = products.enclose_precise_values(self._problem, to_rationals(coef), EXACT, all_rows).lo
        if self._bits == EXACT:
            return values
        return MultiprecisionField(self._bits).convert(values)

    def _get_columns(self, columns: np.ndarray) -> np.ndarray:
        missing_columns = sorted(set(columns.tolist()) - set(self._column_cache))
        if missing_columns:
            block = self._evaluate_entries(np.arange(self._problem.n), np.array(missing_columns))
            self._column_cache.update(zip(missing_columns, block.T, strict=True))
        return np.column_stack([self._column_cache[column] for column in columns.tolist()])

    def _evaluate_entries(self, rows: np.ndarray, columns: np.ndarray) -> Any:
        block = formulas.enclose_gram(self._problem, self._arithmetic, rows, columns)
        if self._bits == EXACT:
            return block
        return get_midpoints(block)


class DuplicateRowGram:
    """1 between equal rows and 0 elsewhere. Its null space is part of every kernel's null space."""

    def __init__(self, problem: Problem) -> None:
        self._first_duplicates = formulas.find_first_duplicates(problem, np.arange(problem.n))

    def compute_block(self, rows: np.ndarray) -> np.ndarray:
        is_equal = self._first_duplicates[rows, None] == self._first_duplicates[rows]
        return to_rationals(is_equal.astype(int))

    def multiply(self, coef: np.ndarray) -> np.ndarray:
        sums = coef * 0
        np.add.at(sums, self._first_duplicates, coef)
        return sums[self._first_duplicates]
