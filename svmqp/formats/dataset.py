"""The content of a data file, and how it was read."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from svmqp.base.inputs import FloatArray, Matrix, is_sparse
from svmqp.core import Problem


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """The arguments of `read_data` that describe a table's syntax. None means that it is inferred."""

    header: bool | None = None
    comments: bool | None = None
    decimal: str | None = None


@dataclass(frozen=True, kw_only=True)
class FrameSchema:
    """What is known about the input of a model that takes a table as a DataFrame.

    Attributes
    ----------
    feature_names : tuple of str
        The columns that the model takes. Empty if it records no names.
    requires_names : bool
        If false, a header that has none of `feature_names` is accepted, and columns are taken in order.
    categories : mapping
        For each column that the model takes as words, the words that it knows.
    classes : tuple
        The model's class labels, which can identify the target.
    target_name : str
        The target's column, if the model records it.
    is_text : bool
        Whether the model takes one column of texts.
    """

    feature_names: tuple[str, ...] = ()
    requires_names: bool = True
    categories: Mapping[str, Collection[str]] = field(default_factory=dict)
    classes: tuple[Any, ...] = ()
    target_name: str = ""
    is_text: bool = False


class TableLayout(NamedTuple):
    """A table's column names, the indices of the features and the target among them, and its syntax."""

    names: list[str | None]
    feature_indices: list[int]
    target_index: int | None
    separator: str
    decimal: str


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    """The arrays that a data file holds.

    Attributes
    ----------
    format : str
        The name of the file format.
    X : ndarray, sparse matrix or DataFrame
        The features, or a Gram matrix if `precomputed` is true. A DataFrame only if there is a `schema`.
    y : ndarray or None
        Floats, or strings for named classes. None if the file has no target.
    weights : ndarray or None
        The row weights.
    problem : Problem or None
        The problem, if the file is a problem document.
    layout : TableLayout or None
        The roles of the columns, if the file is a table.
    first_index : int
        Column j of X has the index `j + first_index` in LIBSVM text, and in a model trained on it.
    padding : int
        The number of zero columns at the end of X that the file does not have.
    precomputed : bool
        Whether X is a Gram matrix.
    serial_numbers : ndarray or None
        For a precomputed kernel in LIBSVM text, the number by which a model refers to each row.
    feature_names, target_name : tuple of str or None, str or None
        The names in the header.
    notes : tuple of str
        Each inference that was made in reading.
    source : str
        The name of the file.
    table_options : TableOptions
        The options that the caller passed, which also apply to the test data.
    schema : FrameSchema or None
        The input of the model for which a table was read as a DataFrame.
    """

    format: str
    X: Matrix
    y: np.ndarray | None
    weights: FloatArray | None = None
    problem: Problem | None = None
    layout: TableLayout | None = None
    first_index: int = 1
    padding: int = 0
    precomputed: bool = False
    serial_numbers: np.ndarray | None = None
    feature_names: tuple[str, ...] | None = None
    target_name: str | None = None
    notes: tuple[str, ...] = ()
    source: str = ""
    table_options: TableOptions = TableOptions()
    schema: FrameSchema | None = None

    @property
    def largest_index(self) -> int:
        """The LIBSVM index of the file's last feature."""
        return int(self.X.shape[1]) - self.padding - 1 + self.first_index

    @property
    def default_gamma(self) -> float:
        """LIBSVM's default of 1 / largest index, which is 1/d unless the file counts from 0."""
        return 1 / max(self.largest_index, 1)

    @property
    def description(self) -> str:
        """The format, the size and the notes, in one line."""
        row_count, feature_count = self.X.shape
        facts = [self.format, _describe_count(row_count, "row")]
        if self.precomputed:
            facts.append("a precomputed kernel")
        else:
            facts.append(_describe_count(feature_count, "feature"))
        if is_sparse(self.X):
            facts.append("sparse")
        return "; ".join([", ".join(facts), *self.notes])

    @property
    def source_description(self) -> str:
        """The line of a report that says how the file was read."""
        if self.source:
            return f"{self.source}: {self.description}"
        return self.description


def _describe_count(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"
