"""The Python examples in the manual of each release run unchanged."""

import re

import pytest

from tests.support.manual import find_code_blocks, read_page, run_examples
from tests.support.released_samples import RELEASE_DIRECTORIES

PAGE_SECTION = re.compile(r"^## (\S+)\n(.*?)(?=^## |\Z)", re.MULTILINE | re.DOTALL)
RELEASED_PAGES = {
    f"{directory.name}/{page_name}": markdown
    for directory in RELEASE_DIRECTORIES
    for page_name, markdown in PAGE_SECTION.findall(read_page(directory / "examples.md"))
}


@pytest.mark.parametrize("page_name", RELEASED_PAGES)
def test_released_examples_run_unchanged(page_name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = find_code_blocks(RELEASED_PAGES[page_name], "python")
    assert examples

    run_examples(examples, page_name)
