"""Load an estimator from a skops, joblib or pickle file. This is the only place that unpickles a file."""

import dataclasses
import io
import json
import sys
import warnings
import zipfile
from collections.abc import Mapping
from contextlib import redirect_stdout
from typing import Any

from svmqp.base.errors import InputError
from svmqp.base.inputs import format_value
from svmqp.formats.files import FilePath, enforce_decompression_limit, prefix_errors_with_path, read_bytes
from svmqp.formats.models.serialization import PICKLE_REFUSAL, Serialization, detect_serialization
from svmqp.models.wrappers.discovery import find_svms

_MAX_ERROR_LENGTH = 200


class SavedEstimatorError(InputError):
    """A saved estimator that was refused, or that cannot be loaded."""


@dataclasses.dataclass(frozen=True)
class SavedEstimator:
    """An estimator, the version of each library that wrote its file, and the warnings of loading it."""

    estimator: Any
    writer_versions: Mapping[str, str]
    warnings: tuple[str, ...]


def load_saved_estimator(path: FilePath, *, trust_pickle: bool) -> SavedEstimator | None:
    """Return the estimator in the file, or None if the file has another format."""
    with prefix_errors_with_path(path):
        content = read_bytes(path)
        serialization = detect_serialization(path, content)
        if serialization is None:
            return None
        # A truthy value such as "no" must not count as consent.
        if serialization == Serialization.PICKLE and trust_pickle is not True:
            raise SavedEstimatorError(PICKLE_REFUSAL)
        return _load_content(content, serialization)


def _load_content(content: bytes, serialization: Serialization) -> SavedEstimator:
    # The modules that a pickle imports may print, and standard output holds the report.
    with warnings.catch_warnings(record=True, action="always") as caught, redirect_stdout(sys.stderr):
        try:
            if serialization == Serialization.SKOPS:
                estimator, writer_versions = _load_skops(content)
            else:
                import joblib

                estimator = joblib.load(io.BytesIO(content))
                writer_versions = {}
        except InputError:
            raise
        except (Exception, SystemExit) as error:  # loading runs the code of the user's classes
            raise SavedEstimatorError(_describe_load_error(error, _find_other_versions(caught))) from None
    other_versions = _find_other_versions(caught)
    return SavedEstimator(
        estimator,
        {**_find_current_versions(estimator), **other_versions, **writer_versions},
        _describe_warnings(caught, other_versions),
    )


def _load_skops(content: bytes) -> tuple[Any, dict[str, str]]:
    import skops.io

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        enforce_decompression_limit(len(content), sum(member.file_size for member in archive.infolist()))
        skops_version = json.loads(archive.read("schema.json"))["_skops_version"]
    if untrusted_types := skops.io.get_untrusted_types(data=content):
        raise SavedEstimatorError(
            f"holds types that skops does not trust by default: {', '.join(untrusted_types)}. If you trust "
            "them, pass skops.io.load(path, trusted=[...]) to svmqp.verify_model, or save the model with "
            "joblib and pass --trust-pickle"
        )
    return skops.io.loads(content), {"skops": str(skops_version)}


def _describe_load_error(error: BaseException, other_versions: Mapping[str, str]) -> str:
    reason = f"cannot be loaded ({type(error).__name__}: {_shorten_message(error)})"
    if other_versions:
        return f"{reason}; it was saved with {_format_versions(other_versions)}, so save it with this version"
    if isinstance(error, ImportError | AttributeError):
        return (
            f"{reason}; each of its classes and functions must be importable, so install that package in the "
            "version that saved it, or move your own definitions to a module on PYTHONPATH"
        )
    return f"{reason}; it is truncated or corrupted, or was saved by another version of its library"


def _is_version_warning(warning: warnings.WarningMessage) -> bool:
    return hasattr(warning.message, "original_sklearn_version")


def _find_other_versions(caught: list[warnings.WarningMessage]) -> dict[str, str]:
    """Return the versions that wrote the file, for the libraries whose installed version differs."""
    versions = {}
    for warning in filter(_is_version_warning, caught):
        version = str(vars(warning.message)["original_sklearn_version"])
        # svmqp's estimators issue scikit-learn's warning too.
        library = "svmqp" if version.startswith("svmqp ") else "scikit-learn"
        versions[library] = version.removeprefix("svmqp ")
    return versions


def _find_current_versions(estimator: Any) -> dict[str, str]:
    """Return the installed version of each library whose classes in `estimator` record their version.

    Raise SavedEstimatorError unless `estimator` is or wraps a fitted SVM.
    """
    nested_svm = next(find_svms(estimator), None)
    if nested_svm is None:
        raise SavedEstimatorError(
            f"holds a {type(estimator).__name__} with no fitted SVM in it; save a fitted SVM or its pipeline"
        )
    if isinstance(estimator, list | tuple | dict):
        raise SavedEstimatorError(
            f"holds a {type(estimator).__name__} with an SVM at {format_value(nested_svm.path)}; "
            "save one estimator, such as a Pipeline of the preprocessing and the SVM"
        )
    packages = {type(value).__module__.partition(".")[0] for value in (estimator, nested_svm.svm)}
    libraries = {"sklearn": "scikit-learn", "svmqp": "svmqp"}
    return {
        name: sys.modules[package].__version__ for package, name in libraries.items() if package in packages
    }


def _describe_warnings(
    caught: list[warnings.WarningMessage], other_versions: Mapping[str, str]
) -> tuple[str, ...]:
    messages = []
    if other_versions:
        messages.append(
            f"the model was saved with {_format_versions(other_versions)}, and is verified as it runs under "
            "the installed version"
        )
    for warning in caught:
        if not (_is_version_warning(warning) or issubclass(warning.category, DeprecationWarning)):
            messages.append(f"{warning.category.__name__}: {_shorten_message(warning.message)}")
    return tuple(dict.fromkeys(messages))


def _format_versions(versions: Mapping[str, str]) -> str:
    return ", ".join(f"{library} {version}" for library, version in versions.items())


def _shorten_message(message: object) -> str:
    return " ".join(str(message).split())[:_MAX_ERROR_LENGTH]
