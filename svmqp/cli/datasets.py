"""The DATA argument: a file, or one of the datasets that are bundled with scikit-learn."""

import os
from typing import TYPE_CHECKING

from svmqp.base.errors import InputError
from svmqp.cli.invocation import get_invocation
from svmqp.cli.options import TableOptionGroup

if TYPE_CHECKING:
    from svmqp.core.problem_options import ProblemOptions
    from svmqp.formats import Dataset
    from svmqp.formats.dataset import FrameSchema

DEFAULT_FORMULATION = "c-svc"
_BUNDLED_PREFIX = "sklearn:"
_BUNDLED_NAMES = ("breast_cancer", "diabetes", "iris")


def read_training_dataset(
    source: str,
    table_group: TableOptionGroup,
    options: ProblemOptions,
    *,
    task: str | None = None,
    schema: FrameSchema | None = None,
) -> Dataset:
    """Read DATA, and record it in the invocation.

    `task`, by default that of the formulation, determines whether DATA has targets. With a `schema`, a table
    is read as a DataFrame.
    """
    if source.startswith(_BUNDLED_PREFIX) and not os.path.exists(source):
        if table_group.to_keywords():
            raise InputError(f"{source} has no columns to choose; remove the table options")
        dataset = load_bundled_dataset(source.removeprefix(_BUNDLED_PREFIX))
    else:
        dataset = _read_data_file(source, table_group, options, task, schema)
    get_invocation().datasets.append(dataset)
    return dataset


def read_test_dataset(path: str, training_dataset: Dataset) -> Dataset:
    """Read test data with the layout of `training_dataset`, and record it in the invocation."""
    from svmqp import formats

    dataset = formats.read_test_data(path, training_dataset)
    get_invocation().datasets.append(dataset)
    return dataset


def load_bundled_dataset(name: str) -> Dataset:
    """Return one of scikit-learn's datasets, with each feature scaled to mean 0 and variance 1."""
    if name not in _BUNDLED_NAMES:
        choices = ", ".join(_BUNDLED_PREFIX + choice for choice in _BUNDLED_NAMES)
        raise InputError(f"there is no dataset {_BUNDLED_PREFIX}{name}; choose from {choices}")
    from sklearn import datasets, preprocessing

    from svmqp.formats import Dataset

    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    return Dataset(
        format="from scikit-learn",
        X=preprocessing.scale(X),
        y=y,
        notes=("features standardised",),
        source=_BUNDLED_PREFIX + name,
    )


def _read_data_file(
    path: str,
    table_group: TableOptionGroup,
    options: ProblemOptions,
    task: str | None,
    schema: FrameSchema | None,
) -> Dataset:
    from svmqp import formats
    from svmqp.core.formulations import FORMULATIONS

    task = task or FORMULATIONS[options.formulation or DEFAULT_FORMULATION].task
    is_precomputed = (options.kernel or "").lower() == "precomputed"
    return formats.read_data(
        path,
        **table_group.to_keywords(),
        labelled=task != "one-class",
        regression=task == "regression",
        precomputed=is_precomputed or None,  # None lets the reader detect a Gram matrix
        schema=schema,
    )
