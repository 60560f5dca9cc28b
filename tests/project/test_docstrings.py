"""Each function and class that the manual shows has a numpydoc docstring that lists its parameters."""

import inspect
import re

import pytest

import svmqp
from svmqp.base.signatures import get_signature
from tests.support.manual import ARCHITECTURE_PATH, MANUAL_PATHS, read_page
from tests.support.released_names import read_released_names, resolve_path

# A call or an attribute that starts at the package, and is not the end of a file name or a URL.
DOTTED_PATH = re.compile(r"(?<![\w/.-])svmqp(?:\.(?!(?:md|html|git)\b)\w+)+")
SECTION = re.compile(r"^(\w[\w ]*)\n-{3,}\n(.*?)(?=^\w[\w ]*\n-{3,}\n|\Z)", re.MULTILINE | re.DOTALL)
# An entry is an unindented line: one or more names, and optionally " : type".
ENTRY_NAMES = re.compile(r"^([*\w][*\w, ]*?)(?: :.*)?$", re.MULTILINE)


def list_documented_paths():
    """Return the dotted paths of the public names, the released names, and those in the user's pages."""
    paths = {f"svmqp.{name}" for name in svmqp.__all__}
    paths.update(name.path for name in read_released_names())
    for page_path in MANUAL_PATHS:
        if page_path != ARCHITECTURE_PATH:
            paths.update(DOTTED_PATH.findall(read_page(page_path)))
    return sorted(paths)


def is_svmqp_callable(path, value):
    """Return whether `value` is a function, method or class of svmqp that is defined under the name `path`.

    A field that holds a function, such as a transform's `apply`, is documented by its class instead.
    """
    if not inspect.isroutine(value) and not inspect.isclass(value):
        return False
    return value.__module__.startswith("svmqp") and path.endswith(f".{value.__name__}")


def list_docstring_parameters(value):
    """Return the names under Parameters. The fields of a class may be under Attributes instead."""
    sections = dict(SECTION.findall(inspect.getdoc(value) or ""))
    entries = sections.get("Parameters", "")
    if inspect.isclass(value):
        entries += "\n" + sections.get("Attributes", "")
    return re.findall(r"\w+", " ".join(ENTRY_NAMES.findall(entries)))


def list_undocumented_parameters(value):
    if inspect.isclass(value) and issubclass(value, Exception):
        # The signature is that of the built-in exception.
        return []
    documented_names = set(list_docstring_parameters(value))
    parameters = get_signature(value).parameters
    if documented_names - parameters.keys():
        # The docstring lists the keywords that **options accepts, in place of that parameter.
        documented_names |= {name for name, entry in parameters.items() if entry.kind == entry.VAR_KEYWORD}
    public_names = [name for name in parameters if name != "self" and not name.startswith("_")]
    return [name for name in public_names if name not in documented_names]


@pytest.fixture(scope="module")
def documented_callables():
    """The functions, methods and classes of svmqp that the manual shows, by their dotted paths."""
    values = {path: resolve_path(path) for path in list_documented_paths()}
    return {path: value for path, value in values.items() if is_svmqp_callable(path, value)}


def test_documented_callables_include_functions_classes_and_methods(documented_callables):
    assert documented_callables.keys() >= {"svmqp.verify", "svmqp.kernels.RBF", "<optimum>.enclose"}


def test_documented_callables_have_docstrings(documented_callables):
    assert [path for path, value in documented_callables.items() if not inspect.getdoc(value)] == []


def test_documented_callables_list_every_parameter(documented_callables):
    missing = {path: list_undocumented_parameters(value) for path, value in documented_callables.items()}

    assert {path: names for path, names in missing.items() if names} == {}


def test_parameter_named_only_in_prose_or_returns_is_undocumented():
    def fit(X, y, tol, bias, **options):
        """Fit to within tol.

        Parameters
        ----------
        X, y : array-like
            The data, as for
            tol
        **options
            The other options.

        Returns
        -------
        bias : float
        """

    assert list_undocumented_parameters(fit) == ["tol", "bias"]
