"""Copy an estimator so that fitting the copy has no effect that the user can observe."""

from typing import Any, Self

import numpy as np

from svmqp.compat.sklearn import get_bagging_seeds
from svmqp.models.wrappers.discovery import find_estimators

# The parameters with which a fit writes a cache or calls the user's code.
_SIDE_EFFECT_PARAMETERS = ("memory", "callback", "callbacks")


def clone_estimator(estimator: Any) -> Any:
    """Return an unfitted copy without callbacks, caches or verbose output.

    Each bagging ensemble in the copy will draw the samples that it drew before.
    """
    from sklearn.base import clone

    estimator_clone = clone(estimator, safe=False)
    # The clone of a frozen estimator is the user's own object, which must not be modified.
    original_ids = {id(component) for _, component in find_estimators(estimator)}
    for _, component in list(find_estimators(estimator_clone)):
        if id(component) not in original_ids:
            disable_side_effects(component)
    _replay_bagging_seeds(estimator, estimator_clone)
    return estimator_clone


def disable_side_effects(estimator: Any) -> None:
    """Remove the callbacks, the cache and the verbosity of one estimator, in place."""
    attributes = vars(estimator)
    if hasattr(estimator, "set_callbacks"):
        estimator.set_callbacks()  # `clone` shares scikit-learn's callbacks with the original
    for name in attributes.keys() & _SIDE_EFFECT_PARAMETERS:
        if isinstance(attributes[name], list | tuple):
            attributes[name] = []
        elif not isinstance(attributes[name], int | float):  # a number is a hyperparameter of that name
            attributes[name] = None
    if isinstance(attributes.get("verbose"), int):
        attributes["verbose"] = False


def _replay_bagging_seeds(estimator: Any, estimator_clone: Any) -> None:
    components = {"": estimator}
    if hasattr(estimator, "get_params"):
        components |= {f"{name}__": value for name, value in estimator.get_params().items()}
    clone_component_ids = {id(component) for _, component in find_estimators(estimator_clone)}
    for prefix, component in components.items():
        seeds = get_bagging_seeds(component)
        if seeds is not None and id(component) not in clone_component_ids:
            estimator_clone.set_params(**{f"{prefix}random_state": _SeedReplay(seeds)})


class _SeedReplay(np.random.RandomState):
    """A random state that gives a bagging ensemble the member seeds of its earlier fit."""

    def __init__(self, seeds: np.ndarray) -> None:
        super().__init__()
        self._member_seeds = seeds

    def randint(self, *args: Any, **kwargs: Any) -> Any:
        return self._member_seeds

    def __deepcopy__(self, memo: Any) -> Self:
        return self
