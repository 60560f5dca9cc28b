"""`Mutation`: one way to break a fitted model."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Mutation:
    """An edit of one component of a model.

    `find_components(model)` returns the components that can be edited, and `edit(component)` changes one in
    place. `step_ids` are the ids that may stand for the edited step in `Report.not_checked`. Without any, a
    verdict must cover that step.
    """

    name: str
    find_components: Callable[[Any], list[Any]]
    edit: Callable[[Any], object]
    step_ids: tuple[str, ...] = ()

    def apply(self, model, generator):
        """Return a copy of `model` in which one random component is edited, or None if it has none."""
        if not self.find_components(model):
            return None
        mutant = copy.deepcopy(model)
        components = self.find_components(mutant)
        self.edit(components[generator.integers(len(components))])
        return mutant
