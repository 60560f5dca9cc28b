"""The rules of docs/architecture.md that neither ruff nor import-linter checks."""

import ast
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SOURCE_TREES = {
    path.relative_to(ROOT).as_posix(): ast.parse(path.read_text("utf-8"))
    for path in ROOT.glob("svmqp/**/*.py")
}
PRIVATE_PACKAGES = ("numba.core.", "hypothesis.internal.")


def iter_imported_names(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def is_private_library_name(name):
    library, *components = name.split(".")
    if library not in ("sklearn", "numba", "hypothesis"):
        return False
    return name.startswith(PRIVATE_PACKAGES) or any(component.startswith("_") for component in components)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("sklearn.svm._base.BaseLibSVM", True), ("numba.core.compiler", True), ("sklearn.svm.SVC", False)],
)
def test_private_name_detection_distinguishes_public_names(name, expected):
    assert is_private_library_name(name) == expected


def test_private_library_imports_occur_only_in_compat():
    private_imports = [
        (path, name)
        for path, tree in SOURCE_TREES.items()
        if not path.startswith("svmqp/compat/")
        for name in iter_imported_names(tree)
        if is_private_library_name(name)
    ]

    assert private_imports == []


def test_source_never_imports_mock():
    paths = [
        path
        for path, tree in SOURCE_TREES.items()
        if any(name.startswith("unittest.mock") for name in iter_imported_names(tree))
    ]

    assert paths == []


def test_class_names_are_unique():
    counts = Counter(
        node.name.lstrip("_")
        for tree in SOURCE_TREES.values()
        for node in ast.walk(tree)
        if isinstance(node, ast.ClassDef)
    )

    assert [name for name, count in counts.items() if count > 1] == []
