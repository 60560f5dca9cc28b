"""What identifies the inputs of a verification: its files, its data and its model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple


class InputFile(NamedTuple):
    """A file that was read. `role` is the argument that named it, such as "data" or "model"."""

    role: str
    path: str
    sha256: str

    def to_dict(self) -> dict[str, str]:
        return {"role": self.role, "path": self.path, "sha256": self.sha256}


class PipelineStep(NamedTuple):
    """An estimator or a graph's node. `name` is its prefix in `get_params`, and "" for the whole model."""

    name: str
    class_name: str
    parameters: Mapping[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "class": self.class_name, "parameters": dict(self.parameters)}


@dataclass(frozen=True, kw_only=True)
class ModelEvidence:
    """The hashes of the data as it was passed, and the description of the model.

    Attributes
    ----------
    training_data_hash, test_data_hash : str or None
        Of X, y and the weights; and of X_test and y_test, or None without test data.
    steps : tuple of PipelineStep
        The model and the estimators inside it. Empty for a file of coefficients.
    library_versions, writer_versions : mapping
        The version of each library that runs the model, and of each that its file records as its writer.
    warnings : tuple of str
        The warnings of loading the model.
    """

    training_data_hash: str
    test_data_hash: str | None
    steps: tuple[PipelineStep, ...]
    library_versions: Mapping[str, str]
    writer_versions: Mapping[str, str]
    warnings: tuple[str, ...]
