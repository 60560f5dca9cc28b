"""Whether the test rows reach parts of a graph's preprocessing that no training row confirms.

The SVM is verified on the preprocessed training rows, which confirms the steps only as far as those rows use
them. No training row shows what an imputer does to a column that has no missing value.
"""

from typing import Any

from svmqp.base.inputs import is_sparse


def has_unconfirmed_cells(X: Any, X_test: Any) -> bool:
    """Return whether a column of `X_test` has a missing value or a word that the same column of `X` lacks."""
    import pandas as pd

    if X_test is None or is_sparse(X) or is_sparse(X_test):
        return False
    training_table = pd.DataFrame(X)
    test_table = pd.DataFrame(X_test)
    for name in training_table.columns.intersection(test_table.columns):
        training_column = training_table[name]
        test_column = test_table[name]
        if test_column.hasnans and not training_column.hasnans:
            return True
        if pd.api.types.is_numeric_dtype(test_column):
            continue
        new_values = set(test_column.unique()) - set(training_column.unique())
        if any(isinstance(value, str) for value in new_values):
            return True
    return False
