"""The data, models and options of `verify` and `compare`."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from svmqp.base.errors import InputError
from svmqp.cli.datasets import read_test_dataset, read_training_dataset
from svmqp.cli.options import (
    ProblemOptionGroup,
    TableOptionGroup,
    ToleranceOptionGroup,
    VerificationOptionGroup,
)

if TYPE_CHECKING:
    from svmqp.formats import Dataset


class ModelArguments(NamedTuple):
    """The arguments of `svmqp.verify_model` and `svmqp.compare`. A model is a path or is already loaded."""

    dataset: Dataset
    models: list[Any]
    keywords: dict[str, Any]


def load_model_arguments(
    data_source: str,
    model_paths: list[str],
    *,
    problem_group: ProblemOptionGroup,
    tolerance_group: ToleranceOptionGroup,
    verification_group: VerificationOptionGroup,
    table_group: TableOptionGroup,
) -> ModelArguments:
    """Read the models and then the data, whose targets and columns depend on them."""
    keywords = {
        **verification_group.to_keywords(),
        **problem_group.to_keywords(),
        **tolerance_group.to_keywords(),
    }
    from svmqp.core.problem_options import ProblemOptions
    from svmqp.models.input_schema import merge_schemas
    from svmqp.models.loading import LoadedModel, load_model
    from svmqp.models.saved_estimators import SavedEstimatorError

    options = ProblemOptions(**problem_group.to_keywords())
    models: list[Any] = []
    model_errors = []
    for path in model_paths:
        try:
            models.append(load_model(path, trust_pickle=verification_group.trust_pickle))
        except SavedEstimatorError:
            raise
        except InputError as error:
            # It is read again when it is verified, because DATA may be a problem that needs no bias.
            models.append(path)
            model_errors.append(error)
    task = None
    if isinstance(models[0], LoadedModel):
        with suppress(InputError):
            task = models[0].infer_task(options)
    schema = merge_schemas([model.build_schema() for model in models if isinstance(model, LoadedModel)])
    try:
        dataset = read_training_dataset(data_source, table_group, options, task=task, schema=schema)
    except InputError as error:
        if not model_errors:
            raise
        # The unreadable model may be the cause: only some models take a table with words.
        raise InputError(f"{error}. Also, {model_errors[0]}") from None
    if verification_group.test_path is not None:
        keywords["X_test"] = read_test_dataset(verification_group.test_path, dataset)
    return ModelArguments(dataset, models, keywords)
