"""Unscaled real data sets, split into training and test rows."""

import os
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import train_test_split

from tests.support.real_data import load_real_rows

MAX_ROW_COUNT = 300
TEST_FRACTION = 0.35
# Few enough that a small sample of the rows may have none.
MISSING_FRACTION = 0.03
ABALONE_COLUMNS = ("sex", "length", "diameter", "height", "whole", "shucked", "viscera", "shell")


@dataclass(frozen=True)
class LabelledSplit:
    """Training and test rows. `y` and `y_test` are None for a one-class model."""

    X: Any
    X_test: Any
    y: np.ndarray | None
    y_test: np.ndarray | None

    def drop_targets(self):
        return replace(self, y=None, y_test=None)


def load_shared_rows(name):
    return load_real_rows(os.environ["SVMQP_SHARED"], name, MAX_ROW_COUNT)


def load_with_class_names(load_bundled):
    bundle = load_bundled()
    return bundle.data, bundle.target_names[bundle.target]


def insert_missing_values(table, columns):
    generator = np.random.default_rng(0)
    return table.assign(
        **{column: table[column].mask(generator.random(len(table)) < MISSING_FRACTION) for column in columns}
    )


def load_abalone_table():
    X, rings = load_shared_rows("abalone")
    table = pd.DataFrame(X, columns=ABALONE_COLUMNS)
    table["sex"] = table["sex"].map({1: "male", 2: "female", 3: "infant"})
    return insert_missing_values(table, ["diameter", "shell"]), rings


def load_abalone_age_groups():
    table, rings = load_abalone_table()
    return table, np.array(["young", "adult", "old"])[np.digitize(rings, [9, 11])]


def load_diabetes_table():
    table, progression = datasets.load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    table["sex"] = table["sex"].map({1: "first", 2: "second"})
    return insert_missing_values(table, ["bmi", "s5"]), progression.to_numpy()


def load_diabetes_severity():
    table, progression = load_diabetes_table()
    return table, np.where(progression > np.median(progression), "severe", "mild")


def load_integer_labels(name):
    X, y = load_shared_rows(name)
    return X, y.astype(int)


LOADERS = {
    "cancer": lambda: datasets.load_breast_cancer(return_X_y=True),
    "wine": lambda: datasets.load_wine(return_X_y=True),
    "digits": lambda: datasets.load_digits(n_class=4, return_X_y=True),
    "iris": lambda: load_with_class_names(datasets.load_iris),
    "diabetes": load_diabetes_table,
    "diabetes-severity": load_diabetes_severity,
    "abalone": load_abalone_table,
    "abalone-age": load_abalone_age_groups,
    "svmguide1": lambda: load_integer_labels("svmguide1"),
    "magic": lambda: load_integer_labels("magic"),
    "calhousing": lambda: load_shared_rows("calhousing"),
    "wine_white": lambda: load_shared_rows("wine_white"),
}


@cache
def load_split(name, seed):
    X, y = LOADERS[name]()
    row_count = min(len(y), MAX_ROW_COUNT)
    test_count = round(TEST_FRACTION * row_count)
    parts = train_test_split(X, y, train_size=row_count - test_count, test_size=test_count, random_state=seed)
    return LabelledSplit(*parts)
