"""The base class of the classifiers: classes, class weights and labels."""

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from svmqp.base import inputs
from svmqp.base.inputs import FloatArray, Matrix
from svmqp.core.decision_rule import classify_bounds, is_positive
from svmqp.core.multiclass import MulticlassSplit, split_multiclass
from svmqp.core.training_data import TrainingData
from svmqp.estimators.base import BaseSVM
from svmqp.estimators.type_aliases import ClassWeight, Features


class BaseClassifier(ClassifierMixin, BaseSVM):
    """With two classes, f > 0 means `classes_[1]`. With more, the first class with the best score wins.

    The default scores are those of one-vs-rest: the decision values themselves.
    """

    class_weight: ClassWeight

    def decision_function(self, X: Features) -> FloatArray:
        """Evaluate the decision function.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows to evaluate.

        Returns
        -------
        ndarray
            With two classes, one value for each row, positive for `classes_[1]`. With more, a column for
            each class, or for each pair of classes if `decision_function_shape` is "ovo".
        """
        values = self._evaluate_functions(X)
        if self._is_binary:
            return values[:, 0]
        return self._convert_to_decision_values(values)

    def predict(self, X: Features) -> np.ndarray:
        """Predict the class of each row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows to classify.

        Returns
        -------
        ndarray of shape (n_samples,)
            An element of `classes_` for each row.
        """
        values = self._evaluate_functions(X)
        if self._is_binary:
            return self.classes_[is_positive(values[:, 0], "classification").astype(int)]
        return self.classes_[self._compute_scores(values).argmax(axis=1)]

    def enclose(self, X: Features) -> tuple[FloatArray, FloatArray]:
        """Return proved bounds on every optimum's `decision_function(X)`.

        This needs the training data, which is not pickled. With more than two classes each call
        repeats the proof, so pass all rows at once.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows to evaluate.

        Returns
        -------
        low, high : ndarray
            The bounds, in the shape of `decision_function(X)`.
        """
        low, high = self._enclose_functions(X)
        if self._is_binary:
            return low[:, 0], high[:, 0]
        return self._bound_decision_values(low, high)

    def proved_labels(self, X: Features) -> np.ma.MaskedArray:
        """Return the label that every optimum gives each row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows to classify.

        Returns
        -------
        masked array of shape (n_samples,)
            The labels, masked where the bounds of `enclose` allow more than one.
        """
        low, high = self._enclose_functions(X)
        if self._is_binary:
            is_positive_class, is_undecided = classify_bounds(low[:, 0], high[:, 0], "classification")
            class_indices = is_positive_class.astype(int)
        else:
            class_indices, is_undecided = _find_proved_winners(*self._bound_scores(low, high))
        return np.ma.masked_array(self.classes_[class_indices], mask=is_undecided)

    @property
    def _is_binary(self) -> bool:
        return len(self.classes_) == 2

    def _compute_scores(self, values: FloatArray) -> FloatArray:
        """Return the score by which `predict` ranks each class, from the values of the functions."""
        return values

    def _bound_scores(self, low: FloatArray, high: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return bounds on `_compute_scores`, from bounds on the functions."""
        return low, high

    def _convert_to_decision_values(self, values: FloatArray) -> FloatArray:
        """Return the multiclass `decision_function`, from the values of the functions."""
        return values

    def _bound_decision_values(self, low: FloatArray, high: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return bounds on `_convert_to_decision_values`, from bounds on the functions."""
        return low, high

    def _split_classes(
        self, X: Matrix, y: np.ndarray, weights: FloatArray, scheme: str, *, balance_by_weight: bool
    ) -> MulticlassSplit:
        """Set `classes_` and `class_weight_`, and return the subproblems.

        class_weight="balanced" counts each class's rows or, with `balance_by_weight`, sums their weights.
        """
        check_classification_targets(y)
        classes, class_indices = np.unique(y, return_inverse=True)
        self.classes_: np.ndarray = classes
        training = TrainingData(X, y, weights, tuple(classes.tolist()), class_indices)
        self.class_weight_: FloatArray = self._compute_class_weights(training, balance_by_weight)
        return split_multiclass(
            training, self._get_problem_parameters(), scheme, self.class_weight_, first_is_positive=True
        )

    def _compute_class_weights(self, training: TrainingData, balance_by_weight: bool) -> FloatArray:
        """Return the class weights by scikit-learn's function, so that it accepts the same arguments."""
        if self.class_weight is None:
            return np.ones(len(self.classes_))
        with np.errstate(divide="ignore"):
            class_weights = compute_class_weight(
                self.class_weight,
                classes=self.classes_,
                y=training.y,
                sample_weight=training.weights if balance_by_weight else None,
            )
        # "balanced" divides by 0 for a class whose rows all have weight 0.
        has_no_weight = np.bincount(training.class_indices, training.weights) == 0
        class_weights[np.isinf(class_weights) & has_no_weight] = 0
        return inputs.validate_weights("class_weight", class_weights, len(self.classes_))


def _find_proved_winners(low_scores: FloatArray, high_scores: FloatArray) -> tuple[np.ndarray, np.ndarray]:
    """Return the class with the best lower score at each row, and whether another class could win instead."""
    rows = np.arange(len(low_scores))
    winners = low_scores.argmax(axis=1)
    # The winner must win with its lowest score against the highest score of every other class.
    worst_case_scores = high_scores.copy()
    worst_case_scores[rows, winners] = low_scores[rows, winners]
    return winners, worst_case_scores.argmax(axis=1) != winners
