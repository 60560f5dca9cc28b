"""The keys of an exported model: scikit-learn's attribute names, in the forms in which people write them."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from svmqp.base.errors import InputError
from svmqp.base.inputs import format_value

_FIELDS = (
    *("support_vectors", "dual_coef", "w", "intercept", "n_support", "classes", "functions", "multi_class"),
    *("positive", "negative", "tool", "formulation", "C", "epsilon", "nu", "loss", "penalty", "dual"),
    *("kernel", "gamma", "coef0", "degree", "class_weight", "fit_intercept", "intercept_scaling"),
    *("tol", "precision", "coef_step", "fit_status"),
    *("features", "target", "x_center", "x_scale", "y_center", "y_scale"),
)
_ALIASES = {
    "support_vectors": ("sv", "svs"),
    "dual_coef": ("dual_coefs", "dual_coefficients", "beta"),
    "intercept": ("intercepts", "bias", "b"),
    "classes": ("class_labels",),
    "C": ("cost",),
    "kernel": ("kernel_type",),
    "features": ("feature_names", "feature_names_in"),
    "x_center": ("mean", "scaler_mean"),
    "x_scale": ("scale", "std", "scaler_scale"),
}
# scikit-learn's `coef_` is w. Without the underscore, these names are also used for the multipliers.
_AMBIGUOUS_NAMES = ("coef", "coefs", "coefficients")
# The parameters and attributes of scikit-learn that affect neither the problem nor the decision functions.
_IRRELEVANT_NAMES = (
    *("cache_size", "decision_function_shape", "max_iter", "n_iter", "random_state", "shrinking", "verbose"),
    *("n_features_in", "shape_fit", "support", "offset"),
)


def _normalize_key(key: object) -> str:
    return re.sub(r"[\s_-]", "", str(key)).casefold()


_FIELDS_BY_KEY = {
    **{_normalize_key(field): field for field in _FIELDS},
    **{_normalize_key(alias): field for field, aliases in _ALIASES.items() for alias in aliases},
    **dict.fromkeys(_AMBIGUOUS_NAMES, "coef"),
}
_IRRELEVANT_KEYS = frozenset(map(_normalize_key, _IRRELEVANT_NAMES))


class ExportFields(NamedTuple):
    """The value of each field that a document has, and the keys that are not fields."""

    values: dict[str, Any]
    unknown_keys: tuple[str, ...]


def is_export(document: Mapping[Any, Any]) -> bool:
    """Return whether `document` is an exported model, and not the fields of one `Solution`."""
    values = {_FIELDS_BY_KEY.get(_normalize_key(key)): value for key, value in document.items()}
    if "coef_" in document or values.keys() & {"support_vectors", "functions", "classes"}:
        return True
    return has_several_rows(values.get("w", values.get("coef")), values.get("intercept"))


def has_several_rows(w: Any, intercept: Any) -> bool:
    """Return whether `w` is a matrix with a row for each of several functions, and not one column vector."""
    shape = _get_shape(w)
    if len(shape) != 2 or shape[0] < 2:
        return False
    return shape[1] > 1 or _get_shape(intercept)[:1] == shape[:1]


def _get_shape(value: Any) -> tuple[int, ...]:
    try:
        return np.shape(value)
    except ValueError:  # ragged lists, which the parser reports
        return ()


def map_export_fields(document: Mapping[Any, Any]) -> ExportFields:
    """Return the fields of `document`, in which `get_params()` may be nested under "params"."""
    items = dict(document)
    if isinstance(items.get("params"), Mapping):
        items = {**items.pop("params"), **items}
    _merge_fitted_attributes(items)
    values: dict[str, Any] = {}
    unknown_keys = []
    for key, value in items.items():
        field = "w" if key == "coef_" else _FIELDS_BY_KEY.get(_normalize_key(key))
        if field in values:
            raise InputError(f"gives {field} twice, the second time as {format_value(key)}; keep one")
        if field is not None:
            values[field] = value
        elif _normalize_key(key) not in _IRRELEVANT_KEYS:
            unknown_keys.append(str(key))
    if "coef" in values:
        is_dual = "support_vectors" in values and "dual_coef" not in values
        field = "dual_coef" if is_dual else "w"
        if field in values:
            raise InputError("gives both w and coef, but no support_vectors for coef; keep only w")
        values[field] = values.pop("coef")
    if "class_weight" in values and values["class_weight"] is None:
        values["class_weight"] = {}
    present_values = {field: value for field, value in values.items() if value is not None}
    return ExportFields(present_values, tuple(unknown_keys))


def _merge_fitted_attributes(items: dict[Any, Any]) -> None:
    """Leave one key for each value that `vars(estimator)` has twice.

    The other private attributes are removed: `_dual_coef_` and `_intercept_` may have the opposite signs.
    """
    if "_gamma" in items:
        items["gamma"] = items["_gamma"]
    if "_n_support" in items and not items.keys() & {"n_support", "n_support_"}:
        items["n_support"] = items["_n_support"]
    if "class_weight" in items:
        items.pop("class_weight_", None)
    for key in [key for key in items if str(key).startswith("_")]:
        del items[key]
