"""The manual's examples run, and its links and commands refer to things that exist."""

import re

import pytest

from tests.support.manual import (
    ARCHITECTURE_PATH,
    DOCS_PATHS,
    MANUAL_PATHS,
    README_PATH,
    REPOSITORY_ROOT,
    find_code_blocks,
    read_page,
    run_examples,
)

RELATIVE_LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)")
# A path has a directory or a file extension. It may be followed by ":" and a name that the module defines.
PATH_SPAN = re.compile(r"(?:[\w.-]*/[\w./-]*|[\w.-]+\.(?:py|pyi|json|toml|md))(?::\w+)?")
LINKING_PATHS = [*MANUAL_PATHS, REPOSITORY_ROOT / "CHANGELOG.md", REPOSITORY_ROOT / "reports" / "README.md"]
EXAMPLE_PATHS = [path for path in MANUAL_PATHS if find_code_blocks(read_page(path), "python")]


def format_page_id(path):
    return path.relative_to(REPOSITORY_ROOT).as_posix()


def list_links(page_path):
    """Return the target file and the anchor, which may be empty, of each relative link in a page."""
    links = RELATIVE_LINK.findall(read_page(page_path))
    return [(page_path.parent / (target or page_path.name), anchor) for target, anchor in links]


def list_anchors(page_path):
    """Return the anchors that GitHub generates for the headings of a page."""
    headings = re.findall(r"^#+ (.*)", read_page(page_path), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def is_runnable_module(path):
    return path.with_suffix(".py").is_file() or (path / "__main__.py").is_file()


@pytest.mark.parametrize("page_path", EXAMPLE_PATHS, ids=format_page_id)
def test_page_examples_run(page_path, tmp_path, monkeypatch):
    if "skl2onnx import" in read_page(page_path):
        pytest.importorskip("skl2onnx")
    monkeypatch.chdir(tmp_path)

    run_examples(find_code_blocks(read_page(page_path), "python"), page_path.name)


@pytest.mark.parametrize("page_path", LINKING_PATHS, ids=format_page_id)
def test_link_targets_exist(page_path):
    assert [target for target, _ in list_links(page_path) if not target.exists()] == []


@pytest.mark.parametrize("page_path", LINKING_PATHS, ids=format_page_id)
def test_link_anchors_match_headings(page_path):
    anchored_links = [(target, anchor) for target, anchor in list_links(page_path) if anchor]

    assert [anchor for target, anchor in anchored_links if anchor not in list_anchors(target)] == []


@pytest.mark.parametrize("page_path", MANUAL_PATHS, ids=format_page_id)
def test_development_commands_name_existing_modules(page_path):
    module_names = re.findall(r"python -m ((?:properties|benchmarks|reports)[\w.]*)", read_page(page_path))
    paths = [REPOSITORY_ROOT / name.replace(".", "/") for name in module_names]

    assert [path for path in paths if not is_runnable_module(path)] == []


def list_architecture_code_spans():
    return re.findall(r"`([^`\n]+)`", read_page(ARCHITECTURE_PATH))


def resolve_architecture_path(path):
    """Return the file or directory at `path`, which is relative to svmqp/ or to the repository."""
    for base_directory in (REPOSITORY_ROOT / "svmqp", REPOSITORY_ROOT):
        if (base_directory / path).exists():
            return base_directory / path
    return None


def test_architecture_paths_exist():
    paths = [span.partition(":")[0] for span in list_architecture_code_spans() if PATH_SPAN.fullmatch(span)]
    assert "core/formulations.py" in paths

    assert [path for path in paths if resolve_architecture_path(path) is None] == []


def is_defined_in_module(path, name):
    source = read_page(resolve_architecture_path(path))
    return re.search(rf"^(?:def {name}\b|class {name}\b|{name}(?::| =))", source, re.MULTILINE) is not None


def test_architecture_definitions_exist():
    definitions = [span.split(":") for span in list_architecture_code_spans() if ".py:" in span]
    assert ["models/verification.py", "verify_model"] in definitions

    assert [(path, name) for path, name in definitions if not is_defined_in_module(path, name)] == []


def test_readme_links_to_every_page():
    readme = read_page(README_PATH)

    assert [path.name for path in DOCS_PATHS if f"docs/{path.name}" not in readme] == []
