"""The `ModelRunner` of a graph, and the relation between its final outputs and those of its SVM node."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from svmqp.base import inputs
from svmqp.base.deadline import Deadline
from svmqp.base.errors import InputError
from svmqp.base.inputs import FloatArray
from svmqp.core.results.coverage import NotChecked
from svmqp.core.training_data import TrainingData
from svmqp.formats.models.onnx import OnnxModel
from svmqp.formats.models.onnx_runner import OnnxRunner
from svmqp.models.runner import ModelRunner

# A transformation of the targets is assumed if it reduces the SVM's error on y by this factor.
_MIN_ERROR_REDUCTION = 2


def build_graph_runner(model: OnnxModel, sample_rows: Any, deadline: Deadline | None) -> ModelRunner:
    """Return the runner of the whole graph. Its outputs at `sample_rows` show which kinds it has."""
    graph_runner = OnnxRunner(model.graph.model, deadline)
    compute_scores = model.graph.build_scorer(deadline)
    sample = graph_runner.run(sample_rows)

    def compute_svm_values(rows: Any) -> FloatArray:
        scores = inputs.to_dense(compute_scores(rows))
        # With two classes the node has one column for each, and the second is the decision function.
        return scores[:, 1:] if len(model.labels) == 2 else scores

    def predict(rows: Any) -> np.ndarray:
        if model.labels and sample.labels is None:
            return model.predict_from_values(compute_svm_values(rows))
        return graph_runner.run(rows).get_predictions(model.task)

    def compute_final_scores(rows: Any) -> FloatArray:
        outputs = graph_runner.run(rows)
        # Scores that sum to 1 may resemble probabilities on some rows and not on others.
        scores = outputs.probabilities if outputs.values is None else outputs.values
        assert scores is not None
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def compute_probabilities(rows: Any) -> FloatArray:
        probabilities = graph_runner.run(rows).probabilities
        return compute_final_scores(rows) if probabilities is None else probabilities

    # The only output of a one-class graph is its sign.
    has_values = sample.values is not None and (model.task != "one-class" or sample.labels is not None)
    has_probabilities = sample.probabilities is not None
    following_steps: tuple[NotChecked, ...] = ()
    if model.graph.derives_output_from_scores:
        following_steps = (NotChecked.PROBABILITIES if has_probabilities else NotChecked.POSTPROCESSING,)
    return ModelRunner(
        predict=predict,
        compute_values=compute_final_scores if has_values else None,
        compute_probabilities=compute_probabilities if has_probabilities else None,
        compute_svm_values=compute_svm_values,
        classes=sample.classes,
        following_steps=following_steps,
        precision="float32",
    )


def resolve_node_labels(
    node_labels: Sequence[Any],
    node_predictions: np.ndarray,
    final_predictions: np.ndarray,
    training: TrainingData,
    rows: np.ndarray,
) -> tuple[Any, ...]:
    """Return the label in y of each of the SVM node's labels, given both predictions at the training `rows`.

    They are the node's own labels, or y's in the same order, unless the graph's mapping agrees better with y.
    A wrong mapping is thus reported as a fault of the output, and not of the SVM.
    """
    if len(node_labels) != len(training.classes):
        return tuple(node_labels)
    final_indices = training.encode_labels(final_predictions)
    default_indices = training.encode_labels(np.array(node_labels))
    if default_indices.min() < 0:
        if final_indices.min() < 0:
            return tuple(node_labels)  # `bind_model` rejects them
        default_indices = np.argsort(np.argsort(node_labels))
    candidates = [default_indices]
    node_indices = np.array([node_labels.index(label) for label in node_predictions.tolist()])
    # The final class that each of the node's classes most often becomes.
    counts = np.zeros((len(node_labels), len(node_labels)))
    np.add.at(counts, (node_indices[final_indices >= 0], final_indices[final_indices >= 0]), 1)
    if len(set(counts.argmax(axis=1))) == len(node_labels):
        candidates.append(counts.argmax(axis=1))
    class_indices = max(
        candidates,
        key=lambda indices: np.count_nonzero(indices[node_indices] == training.class_indices[rows]),
    )
    return tuple(training.classes[index] for index in class_indices)


@np.errstate(all="ignore")
def reject_transformed_targets(svm_values: FloatArray, predictions: FloatArray, y: FloatArray) -> None:
    """Raise InputError if the nodes after a regressor convert its values to the units of y."""
    if _MIN_ERROR_REDUCTION * np.linalg.norm(predictions - y) < np.linalg.norm(svm_values - y):
        raise InputError(
            "the graph transforms the SVM's prediction, so the SVM was not trained on this y. "
            "Verify the estimator that was exported, and give this graph as deployed (--deployed)"
        )
