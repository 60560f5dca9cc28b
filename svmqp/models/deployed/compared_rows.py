"""The rows on which a deployed model is compared."""

import dataclasses
from typing import Any

from svmqp.models.bound_model import BoundModel
from svmqp.models.wrappers.tracing import count_rows


@dataclasses.dataclass(frozen=True, eq=False)
class ComparedRows:
    """X or X_test: `user_rows` as they were given, and `model_rows` after the option `scale`."""

    is_test: bool
    user_rows: Any
    model_rows: Any

    @property
    def name(self) -> str:
        return "test" if self.is_test else "training"

    @property
    def row_count(self) -> int:
        return count_rows(self.user_rows)


def list_row_sets(model: BoundModel) -> list[ComparedRows]:
    """Return the training rows, and the test rows if there are any."""
    user_data = model.user_data
    raw_data = model.raw_data
    assert user_data is not None and raw_data is not None
    row_sets = [ComparedRows(False, user_data.X, raw_data.X)]
    if user_data.X_test is not None:
        row_sets.append(ComparedRows(True, user_data.X_test, raw_data.X_test))
    return row_sets
