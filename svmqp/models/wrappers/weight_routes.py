"""The ways in which sample weights can be passed to a wrapper's `fit`. A fitted wrapper records none."""

import inspect
import itertools
from typing import Any, NamedTuple

from svmqp.base.signatures import get_signature
from svmqp.compat.sklearn import list_weight_requests
from svmqp.models.wrappers.discovery import find_estimators

_WEIGHT_KEYWORD = "sample_weight"
# Each subset of the keywords is a route, and trying a route costs a fit of the wrapper.
_MAX_KEYWORD_COUNT = 4


class WeightRoute(NamedTuple):
    """The keywords of `fit` that receive the sample weights, and whether metadata routing is enabled."""

    keywords: tuple[str, ...] = ()
    uses_routing: bool = False


NO_WEIGHTS = WeightRoute()


def list_weight_routes(wrapper: Any) -> list[WeightRoute]:
    """Return the possible routes, the most likely first."""
    requests = [
        request for _, estimator in find_estimators(wrapper) for request in list_weight_requests(estimator)
    ]
    aliases = [request for request in reversed(requests) if isinstance(request, str)]
    routed_routes = _list_subset_routes([*aliases, _WEIGHT_KEYWORD], uses_routing=True)
    manual_routes = _list_subset_routes(_list_manual_keywords(wrapper), uses_routing=False)
    if requests:
        return routed_routes + manual_routes
    return [*manual_routes[:1], *routed_routes, *manual_routes[1:]]


def _list_subset_routes(keywords: list[str], *, uses_routing: bool) -> list[WeightRoute]:
    keywords = list(dict.fromkeys(keywords))[:_MAX_KEYWORD_COUNT]
    return [
        WeightRoute(subset, uses_routing)
        for size in range(1, len(keywords) + 1)
        for subset in itertools.combinations(keywords, size)
    ]


def _list_manual_keywords(estimator: Any) -> list[str]:
    """Return the keywords that `estimator.fit` may take weights by without routing, the last step's first."""
    if not hasattr(estimator, "fit"):  # "passthrough" or None in a pipeline
        return []
    if hasattr(estimator, "steps"):
        return [
            f"{step_name}__{keyword}"
            for step_name, step in reversed(estimator.steps)
            for keyword in _list_manual_keywords(step)
        ]
    parameters = get_signature(estimator.fit).parameters
    own_keywords = [_WEIGHT_KEYWORD] if _WEIGHT_KEYWORD in parameters else []
    if not any(parameter.kind is inspect.Parameter.VAR_KEYWORD for parameter in parameters.values()):
        return own_keywords
    for attribute in ("estimator", "regressor"):
        if attribute in vars(estimator):
            return _list_manual_keywords(getattr(estimator, attribute)) + own_keywords
    return [_WEIGHT_KEYWORD]
