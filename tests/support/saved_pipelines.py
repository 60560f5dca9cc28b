"""A table with words, missing values and an index, and a pipeline that is fitted on it."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

FEATURE_NAMES = ["age", "income", "city"]


def make_customer_table(row_count=60, seed=0):
    """Return the features and the target "churn". Row i has the index label f"c{seed}-{i}"."""
    generator = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": generator.integers(20, 70, row_count),
            "income": generator.normal(50, 10, row_count),
            "city": generator.choice(["New York", "Oslo", "Zürich"], row_count),
        },
        index=pd.Index([f"c{seed}-{row}" for row in range(row_count)], name="customer"),
    )
    score = (table["age"] - 45) / 15 + (table["city"] == "Oslo") + generator.normal(size=row_count)
    table["churn"] = np.where(score > 0.3, "yes", "no")
    table.iloc[::7, 1] = np.nan
    table.iloc[3::11, 2] = np.nan
    return table


def fit_customer_pipeline(table, estimator=None, target="churn"):
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["age", "income"]),
        (OneHotEncoder(handle_unknown="ignore"), ["city"]),
    )
    if estimator is None:
        estimator = SVC()
    return make_pipeline(encoder, estimator).fit(table[FEATURE_NAMES], table[target])
