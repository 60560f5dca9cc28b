"""LIBSVM's class probabilities: a sigmoid of each one-vs-one decision value, and their pairwise coupling."""

from collections.abc import Sequence

import numpy as np

from svmqp.base.inputs import FloatArray
from svmqp.core.multiclass import PairLike

_MIN_PAIR_PROBABILITY = 1e-7
_MAX_BLOCK_ENTRIES = 2_000_000


def compute_class_probabilities(
    pairs: Sequence[PairLike], class_count: int, values: FloatArray, sigmoids: FloatArray
) -> FloatArray:
    """Return the probability of each class at each row, from `values` with one column for each of `pairs`.

    A pair's positive class has the probability 1 / (1 + exp(A f + B)), for its row (A, B) of `sigmoids`.
    """
    exponents = values * sigmoids[:, 0] + sigmoids[:, 1]
    pair_probabilities = np.exp(-np.logaddexp(0, exponents))
    pair_probabilities = pair_probabilities.clip(_MIN_PAIR_PROBABILITY, 1 - _MIN_PAIR_PROBABILITY)
    block_count = 1 + len(values) * class_count**2 // _MAX_BLOCK_ENTRIES
    blocks = np.array_split(pair_probabilities, block_count)
    return np.vstack([_couple_pairs(pairs, class_count, block) for block in blocks])


def _couple_pairs(pairs: Sequence[PairLike], class_count: int, pair_probabilities: FloatArray) -> FloatArray:
    """Return the p with Σ p = 1 that minimises Σ (r[j, i] p[i] − r[i, j] p[j])², from its KKT system.

    r[i, j] is the probability of class i in the pair (i, j). LIBSVM approximates this p by iteration.
    """
    system = np.zeros((len(pair_probabilities), class_count + 1, class_count + 1))
    for (positive, negative), probability in zip(pairs, pair_probabilities.T, strict=True):
        system[:, positive, positive] += (1 - probability) ** 2
        system[:, negative, negative] += probability**2
        system[:, positive, negative] = system[:, negative, positive] = -probability * (1 - probability)
    system[:, -1, :-1] = system[:, :-1, -1] = 1
    return np.linalg.solve(system, np.eye(class_count + 1)[-1])[:, :-1]
